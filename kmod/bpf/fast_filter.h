/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The filter for fast requests. A request's records are held from its begin,
 * and discarded together if it ends in time. In any doubt they are released to
 * the reader. That is never wrong, because the reader filters again.
 */
#ifndef XPRT_BPF_FAST_FILTER_H
#define XPRT_BPF_FAST_FILTER_H

#include "output.h"

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__uint(max_entries, XPRT_BPF_NR_HELD);
	__type(key, u32);
	__type(value, struct xprt_bpf_held);
} held_requests SEC(".maps");

static __always_inline struct xprt_bpf_held *entry_for(u64 task)
{
	u32 index = task * GOLDEN_RATIO_64 >> (64 - XPRT_BPF_HELD_BITS);

	return bpf_map_lookup_elem(&held_requests, &index);
}

static __always_inline struct xprt_bpf_held *held_by(const struct rpc_task *task)
{
	struct xprt_bpf_held *held;

	if (!shared.hold_ns)
		return NULL;
	held = entry_for(task->address);
	return held && READ_ONCE(held->task) == task->address ? held : NULL;
}

static __noinline int release(const struct run *run, struct xprt_bpf_held *held)
{
	u64 state;

	if (READ_ONCE(held->state) & XPRT_BPF_RELEASED)
		return 0;
	WRITE_ONCE(run->cpu->busy, held->begin.head.ts);
	state = __sync_fetch_and_or(&held->state, XPRT_BPF_RELEASED);
	if (state & XPRT_BPF_RELEASED)
		return 0;
	output_record(&held->begin.head, sizeof(held->begin));
	if (state & BIT(XPRT_BPF_ALLOCATE))
		output_record(&held->allocate.head, sizeof(held->allocate));
	if (state & BIT(XPRT_BPF_SEND))
		output_record(&held->send.head, sizeof(held->send));
	if (state & BIT(XPRT_BPF_REPLY))
		output_record(&held->reply.head, sizeof(held->reply));
	return 0;
}

static __always_inline void hold_begin(const struct run *run, const struct rpc_task *task,
				       struct xprt_bpf_begin *record)
{
	u64 address = task->address;
	struct xprt_bpf_held *held = shared.hold_ns ? entry_for(address) : NULL;

	/* The end of the last task at this address was missed. */
	if (held && READ_ONCE(held->task) == address)
		release(run, held);
	else if (held && !__sync_bool_compare_and_swap(&held->task, 0, address))
		held = NULL;
	if (!held) {
		output_record(&record->head, sizeof(*record));
		return;
	}
	held->begin = *record;
	__sync_lock_test_and_set(&held->state,
				 (u64)run->head.ts << XPRT_BPF_SERIAL_SHIFT | BIT(XPRT_BPF_BEGIN));
}

/* A held request has room at @offset for one record of this type. */
static __always_inline void hold_at(const struct run *run, const struct rpc_task *task,
				    struct xprt_bpf_head *record, u32 size, u32 offset,
				    bool matters)
{
	struct xprt_bpf_held *held = held_by(task);
	u64 bit = BIT(record->type);

	if (held && (matters || READ_ONCE(held->state) & (bit | XPRT_BPF_RELEASED))) {
		release(run, held);
	} else if (held) {
		__builtin_memcpy((struct xprt_bpf_head *)((char *)held + offset), record, size);
		if (!(__sync_fetch_and_or(&held->state, bit) & XPRT_BPF_RELEASED))
			return;
	}
	output_record(record, size);
}

/* Hold @record as @member. If it @matters to other requests, release all instead. */
#define hold(run, task, member, record, matters)               \
	hold_at(run, task, &(record)->head, sizeof(*(record)), \
		__builtin_offsetof(struct xprt_bpf_held, member), matters)

static __always_inline bool discard(const struct run *run, struct xprt_bpf_held *held,
				    bool is_request)
{
	u64 state = __sync_fetch_and_or(&held->state, XPRT_BPF_RELEASED);
	u64 events = 2; /* its begin and its end */

	if (state & XPRT_BPF_RELEASED)
		return false;
	for (int type = XPRT_BPF_ALLOCATE; type <= XPRT_BPF_REPLY; type++)
		events += state >> type & 1;
	__sync_fetch_and_add(&run->cpu->discarded_events, events);
	__sync_fetch_and_add(&run->cpu->discarded_requests, is_request);
	return true;
}

/* A fast request is kept if a connection changed meanwhile: that counts the requests it delays. */
static __always_inline void hold_free(const struct run *run, const struct rpc_task *task,
				      struct xprt_bpf_free *record, bool connected)
{
	struct xprt_bpf_held *held = held_by(task);
	s64 began = held ? held->begin.head.ts : 0;
	bool is_fast = held && record->final && run->head.ts - began <= shared.hold_ns;

	if (!is_fast || !connected || READ_ONCE(shared.reported_at) >= began ||
	    !discard(run, held, record->xid || record->status < 0)) {
		if (held)
			release(run, held);
		output_record(&record->head, sizeof(*record));
	}
	if (held && record->final)
		__sync_lock_test_and_set(&held->task, 0);
}

#endif
