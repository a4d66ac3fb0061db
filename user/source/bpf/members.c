// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/members.h"

#include <bpf/btf.h>

#include "util/span.h"

struct member_row {
	enum xprt_bpf_member_id id;
	const char *structure;
	const char *path;
	bool is_value;
	struct xprt_bpf_member without_btf;
};

/* clang-format off */
#define VALUE(structure, name, path) { XPRT_BPF_MEMBER(structure, name), #structure, #path, true, { 0 } },
#define PART(structure, name, path) { XPRT_BPF_MEMBER(structure, name), #structure, #path, false, { 0 } },
#define RDMA(structure, name, path, offset, size) \
	{ XPRT_BPF_MEMBER(structure, name), #structure, #path, true, { offset, size } },

static const struct member_row sunrpc_rows[] = { XPRT_BPF_SUNRPC_MEMBERS(VALUE, PART) };
static const struct member_row rdma_rows[] = { XPRT_BPF_RDMA_MEMBERS(RDMA) };
/* clang-format on */

/* From the last type back, because a module's own types follow the kernel's. 0 if there is none. */
static u32 find_struct(const struct btf *btf, const char *name)
{
	u32 id = btf__type_cnt(btf);

	while (--id) {
		const struct btf_type *type = btf__type_by_id(btf, id);

		if (btf_is_struct(type) && !strcmp(btf__name_by_offset(btf, type->name_off), name))
			break;
	}
	return id;
}

/* The type of the member @name, whose offset is added to @offset. 0 if there is none. */
/* NOLINTNEXTLINE(misc-no-recursion): only into unnamed structures and unions */
static u32 find_member(const struct btf *btf, u32 id, struct span name, u32 *offset)
{
	const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

	for (u32 i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		u32 found = 0;

		if (!member->name_off)
			found = find_member(btf, member->type, name, offset);
		else if (span_is(name, btf__name_by_offset(btf, member->name_off)))
			found = btf_member_bitfield_size(type, i) ? 0 : member->type;
		if (found) {
			*offset += btf_member_bit_offset(type, i) / 8;
			return found;
		}
	}
	return 0;
}

/* False if the member is missing, or is no longer a value that the programs can read. */
static bool locate(const struct btf *btf, u32 id, const struct member_row *row,
		   struct xprt_bpf_member *member)
{
	s64 size;

	member->offset = 0;
	for (struct span path = span_of(row->path); id && path.len;)
		id = find_member(btf, id, span_take(&path, '.'), &member->offset);
	size = id ? btf__resolve_size(btf, id) : 0;
	member->size = size;
	return size > 0 && (!row->is_value || size <= (s64)sizeof(u64));
}

/* Returns the first row that cannot be located, or NULL. */
static const struct member_row *locate_all(const struct btf *btf, const struct member_row *rows,
					   size_t count, struct xprt_bpf_member *members)
{
	u32 id = 0;

	for (size_t i = 0; i < count; i++) {
		if (!i || strcmp(rows[i].structure, rows[i - 1].structure) != 0)
			id = find_struct(btf, rows[i].structure);
		if (!locate(btf, id, &rows[i], &members[rows[i].id]))
			return &rows[i];
	}
	return NULL;
}

int members_find_sunrpc(struct xprt_bpf_member *members, const struct btf *btf, struct error *err)
{
	const struct member_row *row = locate_all(btf, sunrpc_rows, ARRAY_SIZE(sunrpc_rows),
						  members);

	if (row)
		return fail(err,
			    "bpf: this sunrpc's struct %s has no usable member %s; "
			    "the programs need that of Linux 5.14 or later; use --source ftrace",
			    row->structure, row->path);

	/* rpcrdma's own part of a transport begins with this member. */
	members[XPRT_BPF_MEMBER(rpcrdma_xprt, ep)] = (struct xprt_bpf_member){
		btf__type_by_id(btf, find_struct(btf, "rpc_xprt"))->size, sizeof(u64)
	};
	return 0;
}

int members_find_rdma(struct xprt_bpf_member *members, const struct btf *btf, struct error *err)
{
	const struct member_row *row;

	if (!btf) {
		for (row = rdma_rows; row < rdma_rows + ARRAY_SIZE(rdma_rows); row++)
			if (row->without_btf.offset != XPRT_BPF_AFTER_XPRT)
				members[row->id] = row->without_btf;
		return 0;
	}
	row = locate_all(btf, rdma_rows, ARRAY_SIZE(rdma_rows), members);
	if (row)
		return fail(err,
			    "bpf: this rpcrdma's struct %s has no usable member %s, "
			    "so its connections lack events",
			    row->structure, row->path);
	return 0;
}
