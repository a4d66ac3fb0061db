// SPDX-License-Identifier: GPL-2.0
/* The BPF source without a kernel: members in made-up BTF, and the words for losses. */
#include <bpf/btf.h>
#include <stdio.h>

#include "source/bpf/losses.h"
#include "source/bpf/members.h"
#include "unit.h"
#include "util/span.h"

#define STRUCT_SIZE 4096
#define STEP 64 /* between members */
#define INNER_OFFSET 16 /* of a member within a member */

struct row {
	const char *structure;
	const char *path;
};

#define ROW(structure, name, path) { #structure, path },
static const struct row rows[] = { XPRT_BPF_SUNRPC_MEMBERS(ROW, ROW) };

/* How a sunrpc differs from the plainest one, in which every value has 4 bytes. */
struct variant {
	u32 shift;
	const char *path; /* of the member that has @size, or is missing if that is 0 */
	u32 size;
};

static u32 offset_of_row(size_t row, const struct variant *variant)
{
	return variant->shift + row * STEP + (strchr(rows[row].path, '.') ? INNER_OFFSET : 0);
}

/* A member for one row. That of "a.b" is an unnamed union with a structure a, which has b. */
static int add_member_type(struct btf *btf, const char *path, u32 size)
{
	int id = btf__add_array(btf, 1, 1, size);
	const char *dot = strchr(path, '.');
	char outer[32], inner[32];

	if (!dot)
		return id;
	span_copy(outer, sizeof(outer), (struct span){ path, dot - path });
	span_copy(inner, sizeof(inner), (struct span){ dot + 1, strcspn(dot + 1, "|") });
	btf__add_struct(btf, NULL, STEP);
	btf__add_field(btf, inner, id, INNER_OFFSET * 8, 0);
	btf__add_union(btf, NULL, STEP);
	btf__add_field(btf, outer, id + 1, 0, 0);
	return id + 2;
}

/* stat.connect_count and stat.sends share a structure, which add_member_type() cannot make. */
static int add_stat_type(struct btf *btf)
{
	int number = btf__add_array(btf, 1, 1, 4);

	btf__add_struct(btf, NULL, 2 * STEP);
	btf__add_field(btf, "connect_count", number, INNER_OFFSET * 8, 0);
	btf__add_field(btf, "sends", number, (STEP + INNER_OFFSET) * 8, 0);
	return number + 1;
}

static void add_sunrpc(struct btf *btf, struct variant variant)
{
	int stat = add_stat_type(btf);
	int types[ARRAY_SIZE(rows)];

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		u32 size = variant.path && !strcmp(variant.path, rows[i].path) ? variant.size : 4;

		types[i] = size ? add_member_type(btf, rows[i].path, size) : 0;
	}
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const char *path = rows[i].path;
		u32 bits = (variant.shift + i * STEP) * 8;

		if (!i || strcmp(rows[i].structure, rows[i - 1].structure) != 0)
			btf__add_struct(btf, rows[i].structure, STRUCT_SIZE + variant.shift);
		if (!strcmp(path, "stat.connect_count"))
			btf__add_field(btf, "stat", stat, bits, 0);
		else if (types[i] && strcmp(path, "stat.sends") != 0)
			btf__add_field(btf, strchr(path, '.') ? NULL : path, types[i], bits, 0);
	}
}

/* The kernel's BTF has the stock structures too, as where a built-in file uses their headers. */
static int find(struct variant variant, struct xprt_bpf_member *members, struct error *err)
{
	struct btf *kernel = btf__new_empty();
	struct btf *module;
	int result;

	btf__add_int(kernel, "char", 1, 0);
	add_sunrpc(kernel, (struct variant){ 0 });
	module = btf__new_empty_split(kernel);
	add_sunrpc(module, variant);
	result = members_find_sunrpc(members, module, err);
	btf__free(module);
	btf__free(kernel);
	return result;
}

TEST(a_vendor_s_layout_wins_over_the_kernel_s)
{
	struct variant vendor = { .shift = 8, .path = "tk_pid", .size = 8 };
	struct xprt_bpf_member members[XPRT_BPF_NR_MEMBERS];
	struct error err = { 0 };

	assert_int_equal(find(vendor, members, &err), 0);
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		assert_int_equal(members[i].offset, offset_of_row(i, &vendor));
		assert_int_equal(members[i].size, i == XPRT_BPF_MEMBER(rpc_task, pid) ? 8 : 4);
	}
}

TEST(each_missing_member_is_named)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		struct xprt_bpf_member members[XPRT_BPF_NR_MEMBERS];
		struct error err = { 0 };
		char expected[128];

		if (span_starts(span_of(rows[i].path), "stat.") || strchr(rows[i].path, '|'))
			continue;
		assert_int_equal(find((struct variant){ .path = rows[i].path }, members, &err), -1);
		snprintf(expected, sizeof(expected), "struct %s has no usable member %s;",
			 rows[i].structure, rows[i].path);
		assert_non_null(strstr(err.text, expected));
	}
}

TEST(an_optional_member_that_is_missing_has_no_size)
{
	struct xprt_bpf_member members[XPRT_BPF_NR_MEMBERS];
	struct error err = { 0 };

	assert_int_equal(find((struct variant){ .path = "xprtsec.policy|" }, members, &err), 0);
	assert_int_equal(members[XPRT_BPF_MEMBER(rpc_xprt, security)].size, 0);
}

TEST(a_value_that_has_grown_past_8_bytes_is_refused)
{
	struct xprt_bpf_member members[XPRT_BPF_NR_MEMBERS];
	struct error err = { 0 };

	assert_int_equal(find((struct variant){ .path = "tk_pid", .size = 16 }, members, &err), -1);
	assert_non_null(strstr(err.text, "tk_pid"));
}

TEST(without_btf_rpcrdma_s_part_follows_this_sunrpc_s_transport)
{
	struct xprt_bpf_member members[XPRT_BPF_NR_MEMBERS];
	struct error err = { 0 };

	assert_int_equal(find((struct variant){ .shift = 24 }, members, &err), 0);
	assert_int_equal(members_find_rdma(members, NULL, &err), 0);
	assert_int_equal(members[XPRT_BPF_MEMBER(rpcrdma_xprt, ep)].offset, STRUCT_SIZE + 24);
}

TEST(only_a_full_ring_of_requests_gets_the_advice_to_raise_the_buffer)
{
	struct loss_counts lost = { .skipped = 3, .no_room[XPRT_BPF_TABLES] = 5 };
	struct error why = { 0 };

	losses_explain(&lost, &why);
	assert_non_null(strstr(why.text, "3 lost because the kernel skipped"));
	assert_non_null(strstr(why.text, "5 lost because a table"));
	assert_null(strstr(why.text, "--buffer-size"));

	lost = (struct loss_counts){ .no_room[XPRT_BPF_REQUEST_RING] = 7 };
	losses_explain(&lost, &why);
	assert_non_null(strstr(why.text, "7 lost because a CPU's ring"));
	assert_non_null(strstr(why.text, "raise --buffer-size"));
	assert_null(strstr(why.text, "skipped"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_vendor_s_layout_wins_over_the_kernel_s),
		cmocka_unit_test(each_missing_member_is_named),
		cmocka_unit_test(an_optional_member_that_is_missing_has_no_size),
		cmocka_unit_test(a_value_that_has_grown_past_8_bytes_is_refused),
		cmocka_unit_test(without_btf_rpcrdma_s_part_follows_this_sunrpc_s_transport),
		cmocka_unit_test(only_a_full_ring_of_requests_gets_the_advice_to_raise_the_buffer),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
