/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which transport a thread is connecting, from the start of an attempt to its
 * result. The module asks current_work() for that.
 */
#ifndef XPRT_BPF_CONNECT_WORKER_H
#define XPRT_BPF_CONNECT_WORKER_H

#include "output.h"

#define NR_CONNECT_WORKERS 4096

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, NR_CONNECT_WORKERS);
	__type(key, u32);
	__type(value, u64);
} connect_workers SEC(".maps");

static __always_inline void begin_connecting(const struct rpc_xprt *xprt)
{
	u32 thread = bpf_get_current_pid_tgid();
	u64 address = (u64)xprt;

	if (bpf_map_update_elem(&connect_workers, &thread, &address, BPF_ANY))
		count_drop(&shared.drops[XPRT_BPF_TABLES], (s64)bpf_ktime_get_ns());
}

/* NULL if this thread is connecting none. */
static __always_inline const struct rpc_xprt *being_connected(void)
{
	u32 thread = bpf_get_current_pid_tgid();
	const u64 *address = bpf_map_lookup_elem(&connect_workers, &thread);

	return address ? (const void *)*address : NULL;
}

static __always_inline void end_connecting(void)
{
	u32 thread = bpf_get_current_pid_tgid();

	bpf_map_delete_elem(&connect_workers, &thread);
}

#endif
