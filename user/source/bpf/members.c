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
#define VALUE(structure, name, path) { XPRT_BPF_MEMBER(structure, name), #structure, path, true, { 0 } },
#define PART(structure, name, path) { XPRT_BPF_MEMBER(structure, name), #structure, path, false, { 0 } },
#define RDMA(structure, name, path, offset, size) \
	{ XPRT_BPF_MEMBER(structure, name), #structure, path, true, { offset, size } },

static const struct member_row sunrpc_rows[] = { XPRT_BPF_SUNRPC_MEMBERS(VALUE, PART) };
static const struct member_row kernel_rows[] = { XPRT_BPF_KERNEL_MEMBERS(VALUE, PART) };
static const struct member_row nfs_rows[] = { XPRT_BPF_NFS_MEMBERS(VALUE, PART) };
static const struct member_row nfsd_rows[] = { XPRT_BPF_NFSD_MEMBERS(VALUE) };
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

/* The type of the member @name, whose offset in bits is added to @offset. 0 if there is none. */
/* NOLINTNEXTLINE(misc-no-recursion): only into unnamed structures and unions */
static u32 find_member(const struct btf *btf, u32 id, struct span name, u32 width, u32 *offset)
{
	const struct btf_type *type = btf__type_by_id(btf, btf__resolve_type(btf, id));

	for (u32 i = 0; type && btf_is_composite(type) && i < btf_vlen(type); i++) {
		const struct btf_member *member = btf_members(type) + i;
		u32 found = 0;

		if (!member->name_off)
			found = find_member(btf, member->type, name, width, offset);
		else if (span_is(name, btf__name_by_offset(btf, member->name_off)))
			found = btf_member_bitfield_size(type, i) == width ? member->type : 0;
		if (found) {
			*offset += btf_member_bit_offset(type, i);
			return found;
		}
	}
	return 0;
}

/* The size is 0 if there is no such member. */
static struct xprt_bpf_member follow_path(const struct btf *btf, u32 id, struct span path)
{
	struct span names = span_take(&path, ':');
	u32 width = path.len ? span_number(path) : 0;
	u32 bits = 0;

	while (id && names.len) {
		struct span name = span_take(&names, '.');

		id = find_member(btf, id, name, names.len ? 0 : width, &bits);
	}
	return (struct xprt_bpf_member){ width ? bits : bits / 8,
					 id ? MAX(btf__resolve_size(btf, id), 0) : 0 };
}

/* False if the member is missing, or is no longer a value that the programs can read. */
static bool locate(const struct btf *btf, u32 id, const struct member_row *row,
		   struct xprt_bpf_member *member)
{
	struct span paths = span_of(row->path);
	bool is_optional = paths.ptr[paths.len - 1] == '|';

	do {
		*member = follow_path(btf, id, span_take(&paths, '|'));
	} while (!member->size && paths.len);
	return member->size ? !row->is_value || member->size <= sizeof(u64) : is_optional;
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

/* @owner is what the BTF is of. Without the members there are no events of these @groups. */
static int find_for_groups(const struct btf *btf, const struct member_row *rows, size_t count,
			   struct xprt_bpf_member *members, const char *owner, const char *groups,
			   struct error *err)
{
	const struct member_row *row = btf ? locate_all(btf, rows, count, members) : NULL;

	if (!btf)
		return fail(err, "bpf: this %s has no BTF, so %s events are missing", owner,
			    groups);
	if (row)
		return fail(err,
			    "bpf: this %s's struct %s has no usable member %s, so %s events are "
			    "missing",
			    owner, row->structure, row->path, groups);
	return 0;
}

int members_find_kernel(struct xprt_bpf_member *members, const struct btf *btf, struct error *err)
{
	return find_for_groups(btf, kernel_rows, ARRAY_SIZE(kernel_rows), members, "kernel",
			       "the app and wait", err);
}

int members_find_nfs(struct xprt_bpf_member *members, const struct btf *btf, struct error *err)
{
	return find_for_groups(btf, nfs_rows, ARRAY_SIZE(nfs_rows), members, "nfs module",
			       "the app", err);
}

int members_find_nfsd(struct xprt_bpf_member *members, const struct btf *btf, struct error *err)
{
	return find_for_groups(btf, nfsd_rows, ARRAY_SIZE(nfsd_rows), members, "nfsd module",
			       "the xprt_wait_served", err);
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
