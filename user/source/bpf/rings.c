// SPDX-License-Identifier: GPL-2.0
/*
 * A CPU's ring is in time order, except for records that the filter for fast
 * requests has held back. So each ring is cut into ascending runs, and a heap
 * merges the runs. libbpf's ring reader is of no use here: it frees each record
 * as soon as it has shown it.
 */
#include "source/bpf/rings.h"

#include <linux/bpf.h>
#include <sys/mman.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/heap.h"

#define FLAG_BITS (BPF_RINGBUF_BUSY_BIT | BPF_RINGBUF_DISCARD_BIT)

struct ring_run {
	u64 key; /* of its first record */
	u64 order; /* breaks ties */
	struct bpf_ring *ring; /* NULL for a run of one copy */
	struct xprt_bpf_head *copy;
	u64 pos;
	u64 end; /* for a copy, its size */
};

static inline bool before(struct ring_run a, struct ring_run b)
{
	return a.key < b.key || (a.key == b.key && a.order < b.order);
}

DEFINE_HEAP(runs, struct ring_run, before)

static u64 key_of(const struct xprt_bpf_head *record)
{
	return (u64)record->ts << 1 | (record->type != XPRT_BPF_CONN_REPORT);
}

static const u32 *length_at(const struct bpf_ring *ring, u64 pos)
{
	return (const u32 *)(ring->data + (pos & (ring->size - 1)));
}

static const struct xprt_bpf_head *record_at(const struct bpf_ring *ring, u64 pos)
{
	return (const void *)((const u8 *)length_at(ring, pos) + BPF_RINGBUF_HDR_SZ);
}

static u64 space_for(u32 length)
{
	return ((length & ~FLAG_BITS) + BPF_RINGBUF_HDR_SZ + 7) & ~7ULL;
}

static void add_run(struct rings *rings, struct ring_run run)
{
	if (rings->nr_runs == rings->capacity) {
		rings->capacity = 2 * rings->capacity + 16;
		rings->runs = xrealloc(rings->runs, rings->capacity, sizeof(*rings->runs));
	}
	run.order = rings->runs_made++;
	runs_push(rings->runs, &rings->nr_runs, run);
}

/* Step over the record that was handed out last. */
static void advance(struct rings *rings)
{
	struct ring_run run;

	if (!rings->top_taken)
		return;
	rings->top_taken = false;
	run = rings->runs[0];
	if (run.ring)
		run.pos += space_for(*length_at(run.ring, run.pos));
	if (run.ring && run.pos < run.end) {
		run.key = key_of(record_at(run.ring, run.pos));
		runs_replace_top(rings->runs, rings->nr_runs, run);
	} else {
		free(runs_pop(rings->runs, &rings->nr_runs).copy);
	}
}

/* A record that is still being written ends the scan. The programs discard none. */
static void scan_ring(struct rings *rings, struct bpf_ring *ring)
{
	u64 produced = __atomic_load_n(ring->producer, __ATOMIC_ACQUIRE);
	struct ring_run run = { .ring = ring, .pos = ring->scanned, .end = ring->scanned };
	u64 last_key = 0;

	while (run.end < produced) {
		u32 length = __atomic_load_n(length_at(ring, run.end), __ATOMIC_ACQUIRE);
		u64 key;

		if (length & BPF_RINGBUF_BUSY_BIT)
			break;
		key = key_of(record_at(ring, run.end));
		if (key < last_key) {
			add_run(rings, run);
			run.pos = run.end;
		}
		if (run.pos == run.end)
			run.key = key;
		last_key = key;
		run.end += space_for(length);
	}
	if (run.pos < run.end)
		add_run(rings, run);
	ring->scanned = run.end;
}

static void give_back_room(struct rings *rings)
{
	for (size_t i = 0; i < rings->count; i++)
		rings->at[i].needed = rings->at[i].scanned;
	for (size_t i = 0; i < rings->nr_runs; i++) {
		const struct ring_run *run = &rings->runs[i];

		if (run->ring)
			run->ring->needed = MIN(run->ring->needed, run->pos);
	}
	for (size_t i = 0; i < rings->count; i++)
		__atomic_store_n(rings->at[i].consumer, rings->at[i].needed, __ATOMIC_RELEASE);
}

void rings_scan(struct rings *rings)
{
	advance(rings);
	for (size_t i = 0; i < rings->count; i++)
		scan_ring(rings, &rings->at[i]);
}

void rings_insert(struct rings *rings, const struct xprt_bpf_head *record, u32 size)
{
	struct xprt_bpf_head *copy = (void *)xmemdup0(record, size);

	advance(rings);
	add_run(rings, (struct ring_run){ .key = key_of(record), .copy = copy, .end = size });
}

const struct xprt_bpf_head *rings_next(struct rings *rings, s64 limit, u32 *size)
{
	const struct ring_run *run = rings->runs;

	advance(rings);
	if (!rings->nr_runs || (s64)(run->key >> 1) > limit) {
		give_back_room(rings);
		return NULL;
	}
	rings->top_taken = true;
	*size = run->ring ? *length_at(run->ring, run->pos) : run->end;
	return run->ring ? record_at(run->ring, run->pos) : run->copy;
}

/* The first page has the consumer's position. The second has the producer's, and data follows. */
int rings_add(struct rings *rings, int fd, size_t size)
{
	size_t page = sysconf(_SC_PAGESIZE);
	void *consumer = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	void *producer;

	if (consumer == MAP_FAILED)
		return -1;
	producer = mmap(NULL, page + 2 * size, PROT_READ, MAP_SHARED, fd, (off_t)page);
	if (producer == MAP_FAILED) {
		munmap(consumer, page);
		return -1;
	}
	*APPEND(rings->at, rings->count) = (struct bpf_ring){
		.consumer = consumer, .producer = producer, .data = producer + page, .size = size
	};
	return 0;
}

void rings_clear(struct rings *rings)
{
	size_t page = sysconf(_SC_PAGESIZE);

	for (size_t i = 0; i < rings->nr_runs; i++)
		free(rings->runs[i].copy);
	for (size_t i = 0; i < rings->count; i++) {
		munmap(rings->at[i].consumer, page);
		munmap((void *)rings->at[i].producer, page + 2 * rings->at[i].size);
	}
	free(rings->runs);
	free(rings->at);
	*rings = (struct rings){ 0 };
}
