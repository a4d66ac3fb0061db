// SPDX-License-Identifier: GPL-2.0
/*
 * Counting requests in the kernel, for --light. One program runs for each
 * request, where the kernel adds it to the mount's statistics.
 *
 * Each CPU has a small table of sums. An entry adds up requests that are alike,
 * took about as long, and ended in the same slice of time. The reader takes the
 * entries of the slices that are over. An entry whose place is needed before
 * that goes through the ring.
 */
#include "conn_report.h"
#include "program.h"

#define STEP_BITS 3 /* each power of two is cut into 8 buckets */

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, struct xprt_bpf_sum);
} sums SEC(".maps");

/* Without branches, which would multiply the verifier's work. @ns is below 2^32. */
static __always_inline u32 bucket_of(u64 ns)
{
	u64 shift = 0;

#pragma unroll
	for (u64 step = 16; step; step /= 2) {
		u64 is_larger = (BIT(STEP_BITS + step) - 1 - (ns >> shift)) >> 63;

		barrier_var(is_larger);
		shift += is_larger * step;
	}
	return (shift << STEP_BITS) + (ns >> shift);
}

/* Each key has two places. The buckets of one kind of request lie side by side. */
static __always_inline struct xprt_bpf_sum *place_of(const struct run *run,
						     const struct xprt_bpf_sum_key *key, u32 nth)
{
	u64 hash = (key->xprt + key->proc * 31 + key->owner + key->status) * GOLDEN_RATIO_64;
	u32 index = (hash >> (32 + 16 * nth)) + key->bucket;

	index = run->head.cpu * XPRT_BPF_NR_SUMS + index % XPRT_BPF_NR_SUMS;
	return bpf_map_lookup_elem(&sums, &index);
}

static __always_inline bool has_key(const struct xprt_bpf_sum *sum,
				    const struct xprt_bpf_sum_key *key, s64 slice)
{
	return READ_ONCE(sum->slice) == slice && sum->key.xprt == key->xprt &&
	       sum->key.proc == key->proc && sum->key.client == key->client &&
	       sum->key.owner == key->owner && sum->key.status == key->status &&
	       sum->key.bucket == key->bucket;
}

/* Whoever clears an entry's slice, this or the reader, must pass the entry on. */
static __noinline int evict(const struct run *run, struct xprt_bpf_sum *sum)
{
	if (!READ_ONCE(sum->slice))
		return 0;
	WRITE_ONCE(run->cpu->busy, sum->head.ts);
	if (__sync_lock_test_and_set(&sum->slice, 0))
		output_record(&sum->head, sizeof(*sum));
	return 0;
}

/* All that is read only once for each entry. */
static __noinline int start_sum(const struct run *run, struct xprt_bpf_sum *sum,
				const struct xprt_bpf_sum_key *key, const void *from)
{
	const struct rpc_xprt *xprt = (const void *)key->xprt;
	u64 transport = announce(run, xprt);
	struct rpc_task task;
	struct rpc_rqst req;

	copy_task(&task, &req, from);
	__builtin_memset(sum, 0, __builtin_offsetof(struct xprt_bpf_sum, addr));
	sum->head = run->head;
	sum->head.type = XPRT_BPF_SUM;
	bpf_get_current_comm(sum->head.comm, sizeof(sum->head.comm));
	sum->head.pid = (s32)(bpf_get_current_pid_tgid() >> 32);
	sum->key = *key;
	sum->xprt_id = (s32)(transport >> 32);
	sum->generation = transport;
	sum->transport = xprt_kind(xprt);
	sum->client_id = client_id(&task);
	sum->task_id = task.tk_pid;
	sum->xid = bpf_ntohl(req.rq_xid);
	sum->version = read_names(&task, sum->program, sum->proc);
	read_address(sum->addr, xprt);
	return 0;
}

static __always_inline void add_to(struct xprt_bpf_sum *sum, const struct xprt_bpf_amounts *one)
{
	sum->count++;
	sum->all.total_ns += one->total_ns;
	sum->all.queue_ns += one->queue_ns;
	sum->all.rtt_ns += one->rtt_ns;
	sum->all.bytes_sent += one->bytes_sent;
	sum->all.bytes_received += one->bytes_received;
	if (one->total_ns >= sum->slowest.total_ns)
		sum->slowest = *one;
}

static __always_inline void count(const struct run *run, const struct xprt_bpf_sum_key *key,
				  const struct xprt_bpf_amounts *one, const void *task)
{
	s64 slice = (u64)(run->head.ts - shared.started_at) / XPRT_BPF_SLICE_NS + 1;
	struct xprt_bpf_sum *sum = place_of(run, key, 0);

	if (sum && !has_key(sum, key, slice) && READ_ONCE(sum->slice) == slice)
		sum = place_of(run, key, 1);
	if (!sum)
		return;
	if (!has_key(sum, key, slice)) {
		evict(run, sum);
		start_sum(run, sum, key, task);
	}
	add_to(sum, one);
	sum->head.ts = run->head.ts;
	WRITE_ONCE(sum->slice, slice);

	/* A slow request has an entry to itself. */
	if (!key->bucket)
		evict(run, sum);
}

/* The arguments are the task, and its times in the backlog, on the wire and in all. */
TRACEPOINT(light_count, "rpc_stats_latency")
{
	const void *task = POINTER(0);
	const void *req = READ_POINTER(task, rpc_task, rqstp);
	struct xprt_bpf_amounts one = {
		.total_ns = (s64)args[3],
		.queue_ns = (s64)args[1],
		.rtt_ns = (s64)args[2],
		.bytes_sent = (s64)READ(req, rpc_rqst, xmit_bytes_sent),
		.bytes_received = (s64)READ(req, rpc_rqst, reply_bytes_recvd),
	};
	struct xprt_bpf_sum_key key = {
		.xprt = READ(req, rpc_rqst, xprt),
		.proc = READ(task, rpc_task, proc),
		.client = READ(task, rpc_task, client),
		.owner = (s32)READ(task, rpc_task, owner),
		.status = (s32)READ(task, rpc_task, status),
		.bucket = one.total_ns > shared.slow_ns ? 0 : bucket_of(one.total_ns) + 1,
	};
	struct run run = { 0 };

	/* A READ or WRITE ends with its byte count. */
	if (key.status > 0)
		key.status = 0;
	if (!run_begin_unnamed(&run))
		return 0;
	count(&run, &key, &one, task);
	return run_end(&run);
}
