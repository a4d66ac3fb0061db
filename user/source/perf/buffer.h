/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's perf events, and the ring buffer that they share. */
#ifndef SOURCE_PERF_BUFFER_H
#define SOURCE_PERF_BUFFER_H

#include "source/perf/record.h"

struct perf_buffer {
	s32 cpu;
	int *fds; /* the first owns the ring, and reports task names */
	size_t nr_fds;
	struct perf_event_mmap_page *control;
	const u8 *data;
	size_t size; /* of @data; a power of two */
	u64 head;
	u64 tail;
	bool counts_losses; /* the kernel can tell them at any time, as it can since 6.0 */
};

/* What every event is opened with, so that all records have one layout. */
struct perf_event_attr perf_buffer_attr(void);

/* Returns 1 if the CPU is offline. Events start disabled. Close it also after a failure. */
int perf_buffer_open(struct perf_buffer *buffer, s32 cpu, size_t size, struct error *err);
int perf_buffer_add(struct perf_buffer *buffer, const struct event_type *type, struct error *err);
void perf_buffer_close(struct perf_buffer *buffer);

/* Open @type once more, and close it: the kernel tells its owner of a new listener. */
int perf_buffer_renew(struct perf_buffer *buffer, const struct event_type *type, struct error *err);

/*
 * Take what has been written so far: begin, next until false, and end.
 * @scratch has room for any record, and holds one that wraps around the ring.
 * perf_buffer_end() returns true if the ring was so full that it may have dropped some.
 */
void perf_buffer_begin(struct perf_buffer *buffer);
bool perf_buffer_next(struct perf_buffer *buffer, u8 *scratch, struct perf_record *rec);
bool perf_buffer_end(struct perf_buffer *buffer);

/* How many records the ring has ever dropped; NONE if the kernel cannot say. */
s64 perf_buffer_lost(const struct perf_buffer *buffer);

#endif
