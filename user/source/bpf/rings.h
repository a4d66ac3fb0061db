/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The records of several BPF rings, in time order. They are read where they
 * lie, so the rings are all the memory that a backlog takes.
 */
#ifndef SOURCE_BPF_RINGS_H
#define SOURCE_BPF_RINGS_H

#include "kmod/shared/bpf_records.h"
#include "util/base.h"

/* The kernel maps the data twice in a row, so a record that wraps around is in one piece. */
struct bpf_ring {
	u64 *consumer;
	const u64 *producer;
	const u8 *data;
	size_t size; /* a power of two */
	u64 scanned; /* the records before this position are in runs */
	u64 needed; /* the first position that is still in a run */
};

/* Zeroed, it holds nothing. */
struct rings {
	struct bpf_ring *at;
	size_t count;
	struct ring_run *runs; /* a heap */
	size_t nr_runs;
	size_t capacity;
	u64 runs_made;
	bool top_taken; /* the first record of the first run has been handed out */
};

/* Map the ring that @fd stands for. Fails with errno set. Add all rings before the first scan. */
int rings_add(struct rings *rings, int fd, size_t size);
void rings_clear(struct rings *rings);

/* Take in the records that are new in the rings. */
void rings_scan(struct rings *rings);

/* Take in a copy of a record that is in no ring. */
void rings_insert(struct rings *rings, const struct xprt_bpf_head *record, u32 size);

/*
 * The earliest record, unless it is later than @limit. It lasts until the next call of any
 * function. At equal times, a transport's report comes first. With NULL, the room of all that
 * was read goes back to the kernel.
 */
const struct xprt_bpf_head *rings_next(struct rings *rings, s64 limit, u32 *size);

#endif
