/* SPDX-License-Identifier: GPL-2.0 */
/* Finding where the running kernel has the members in kmod/shared/bpf_members.h. */
#ifndef SOURCE_BPF_MEMBERS_H
#define SOURCE_BPF_MEMBERS_H

#include "kmod/shared/bpf_members.h"
#include "util/error.h"

struct btf;

/*
 * Each fills in its part of @members, or names the first member that cannot be read. @btf is the
 * module's, on top of the kernel's. It is NULL for a module without BTF. sunrpc comes first.
 */
int members_find_sunrpc(struct xprt_bpf_member *members, const struct btf *btf, struct error *err);
int members_find_kernel(struct xprt_bpf_member *members, const struct btf *btf, struct error *err);
int members_find_nfs(struct xprt_bpf_member *members, const struct btf *btf, struct error *err);
int members_find_nfsd(struct xprt_bpf_member *members, const struct btf *btf, struct error *err);
int members_find_rdma(struct xprt_bpf_member *members, const struct btf *btf, struct error *err);

#endif
