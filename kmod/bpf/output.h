/* SPDX-License-Identifier: GPL-2.0 */
/* Stamping records, and putting them into the rings. */
#ifndef XPRT_BPF_OUTPUT_H
#define XPRT_BPF_OUTPUT_H

#include "kernel.h"

#define MAX_TRIES 4

/* The loader sizes these three. It also makes the CPUs' rings. */
struct {
	__uint(type, BPF_MAP_TYPE_ARRAY_OF_MAPS);
	__type(key, u32);
	__array(values, struct {
		__uint(type, BPF_MAP_TYPE_RINGBUF);
		__uint(max_entries, 1 << 16);
	});
} cpu_rings SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_RINGBUF);
} conn_reports SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(map_flags, BPF_F_MMAPABLE);
	__type(key, u32);
	__type(value, struct xprt_bpf_cpu);
} cpus SEC(".maps");

/* One run of a program. Its records share a head, except for the type. */
struct run {
	struct xprt_bpf_head head;
	struct xprt_bpf_cpu *cpu;
};

/* False if nothing is to be recorded. Otherwise run_end() must follow. */
static __always_inline bool run_begin_unnamed(struct run *run)
{
	u32 cpu = bpf_get_smp_processor_id();

	run->cpu = bpf_map_lookup_elem(&cpus, &cpu);
	if (!run->cpu || !READ_ONCE(shared.on))
		return false;

	/* Set before the clock is read, because the CPU can be delayed just after that. */
	WRITE_ONCE(run->cpu->busy, 1);
	run->head.ts = (s64)bpf_ktime_get_ns();
	WRITE_ONCE(run->cpu->busy, run->head.ts);

	run->head.type = XPRT_BPF_CONN_REPORT;
	run->head.id_high = XPRT_BPF_ID_HIGH;
	run->head.flags = 0;
	run->head.cpu = cpu;
	run->head.unused = 0;
	return true;
}

/* The same, with the thread's id and name. */
static __always_inline bool run_begin(struct run *run)
{
	if (!run_begin_unnamed(run))
		return false;
	run->head.pid = (s32)bpf_get_current_pid_tgid();
	bpf_get_current_comm(run->head.comm, sizeof(run->head.comm));
	return true;
}

static __always_inline int run_end(struct run *run)
{
	WRITE_ONCE(run->cpu->busy, 0);
	return 0;
}

/* Nanoseconds from @stamp to the run, or -1 if a racing update put it in the future. */
static __always_inline s64 since(const struct run *run, s64 stamp)
{
	return run->head.ts >= stamp ? run->head.ts - stamp : -1;
}

/* The time is stored before the count, so that the reader has it when it sees the count. */
static __noinline int count_drop(struct xprt_bpf_drops *drops, s64 ts)
{
	for (int i = 0; i < MAX_TRIES; i++) {
		s64 earliest = READ_ONCE(drops->earliest);

		if ((earliest && earliest <= ts) ||
		    __sync_bool_compare_and_swap(&drops->earliest, earliest, ts))
			break;
	}
	__sync_fetch_and_add(&drops->count, 1);
	return 0;
}

/* The reader polls, so it is never woken. */
static __always_inline void output_record(struct xprt_bpf_head *record, u32 size)
{
	u32 index = bpf_get_smp_processor_id() % XPRT_BPF_MAX_RINGS;
	void *ring;

	if (!(shared.types & BIT(record->type)))
		return;
	ring = bpf_map_lookup_elem(&cpu_rings, &index);
	if (!ring || bpf_ringbuf_output(ring, record, size, BPF_RB_NO_WAKEUP))
		count_drop(&shared.drops[XPRT_BPF_REQUEST_RING], record->ts);
}

#endif
