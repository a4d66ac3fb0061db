/* SPDX-License-Identifier: GPL-2.0 */
/* Walks one CPU's ftrace ring-buffer pages, and merges several CPUs by time. */
#ifndef SOURCE_RING_H
#define SOURCE_RING_H

#include "source/source.h"

#define RING_MIN_PAGE 256
#define RING_MAX_PAGE (1U << 20)

/*
 * A page is a 64-bit timestamp, a long that holds the data's length and two
 * flags, and the data. Each entry starts with a word that holds a 5-bit type
 * and a 27-bit time delta.
 */
#define RING_COMMIT_LOST BIT(31)
#define RING_COMMIT_LOST_COUNTED BIT(30)
#define RING_DELTA_BITS 27

enum {
	ENTRY_LONG = 0, /* 1 to 28 give the payload's length in words */
	ENTRY_PADDING = 29,
	ENTRY_TIME_EXTEND = 30,
	ENTRY_TIME_STAMP = 31,
};

struct ring;

/* What a ring's fill function has for it. */
struct ring_pages {
	const u8 *data;
	size_t len; /* whole pages, except that the last one may be cut short */
	size_t lookahead; /* bytes of the next page that follow them */
	u64 offset; /* of @data, or of its compressed form, in the file */
	bool compressed;
	bool after_damage; /* pages before these, or all that remain, are missing */
};

struct ring {
	/* Set by the owner. */
	struct source *source;
	struct format_table *formats;
	s32 cpu;
	u32 page_size;
	u8 commit_size; /* the kernel's long */
	/* False if there are no more pages, for now. */
	bool (*fill)(struct ring *ring, struct ring_pages *pages);
	/* Maps a raw timestamp to the trace's time; may be NULL. */
	u64 (*convert)(const struct ring *ring, u64 raw);
	s64 complete_until; /* no later loss can begin before this time */

	struct event head; /* the next event */
	s64 first_ts; /* of any record, bound or not */
	s64 last_ts;
	bool started; /* those two are set */
	bool is_past_notes;

	struct ring_pages pages; /* those not yet entered */
	const u8 *pos;
	const u8 *end;
	u64 page_offset;
	u64 clock;
	bool broken; /* a gap is still to be reported */
};

/* The size of the commit field, from the text of tracefs's header_page; 0 if unclear. */
u8 ring_commit_size(struct span header_page);

/* A heap of the rings that have a head. */
struct ring_merge {
	struct ring **heap;
	size_t count;
	bool top_taken;
};

/* Advance @ring and queue it, unless it has nothing. The caller sizes the heap. */
void ring_merge_add(struct ring_merge *merge, struct ring *ring);

/* The earliest event no later than @limit, or NULL. */
const struct event *ring_merge_next(struct ring_merge *merge, s64 limit);

#endif
