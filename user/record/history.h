/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The flight recorder's ring: the newest events, in blocks. When the oldest block
 * is dropped, the events of the requests that outlast it are rescued from it. So
 * every request that reaches into the ring has its whole story, however long it took.
 */
#ifndef RECORD_HISTORY_H
#define RECORD_HISTORY_H

#include "decode/step.h"
#include "model/call.h"
#include "model/request.h"
#include "record/tracedat/capture.h"
#include "util/map.h"

#define HISTORY_BLOCKS 16

struct history_block {
	u8 *data;
	size_t len;
	size_t size;
	s64 last_ts;
};

struct history {
	struct history_block
		blocks[HISTORY_BLOCKS]; /* the oldest first; the last in use is filling */
	size_t nr_blocks;
	size_t block_size;
	struct history_entry *latest;
	struct history_block rescued; /* older than the blocks */
	size_t max_rescued;
	struct map stories; /* struct story, of the requests that span the end of a block */
	s64 whole_from; /* all events from this time on are here */
	s64 overflowed_at; /* the last needed event that did not fit in @rescued; or NONE */
};

/* It begins at @ts, and never takes much more than @max_bytes. */
void history_init(struct history *history, size_t max_bytes, s64 ts);
void history_free(struct history *history);

/* Add a record or a loss, and then say what the decoder made of it. @step may be NULL. */
void history_add(struct history *history, const struct event *ev);
void history_label(struct history *history, const struct step *step);
void history_label_task(struct history *history, s64 client, s64 task);

/* If so, drop the oldest block before adding another event. */
static inline bool history_is_full(const struct history *history)
{
	return history->nr_blocks == HISTORY_BLOCKS;
}

/* Call this for each operation as it ends, and for each open one before dropping any events. */
void history_note(struct history *history, const struct operation *op);
void history_drop_oldest(struct history *history);

/* Drop all up to @now, which a snapshot has taken. */
void history_drop_all(struct history *history, s64 now);

/* The time of the first event that history_write() would write. */
s64 history_start(const struct history *history);
void history_write(const struct history *history, struct capture *capture);

#endif
