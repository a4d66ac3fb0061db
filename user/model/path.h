/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An operation's phases in order. Each mark lasts until the next one, and the
 * last until @end, so the phases cannot overlap, leave a hole or be negative.
 */
#ifndef MODEL_PATH_H
#define MODEL_PATH_H

#include "util/base.h"

enum phase {
	PHASE_SESSION,
	PHASE_BACKLOG,
	PHASE_CONNECT,
	PHASE_CREDIT,
	PHASE_SEND,
	PHASE_RTT,
	PHASE_WIRE,
	PHASE_SERVER_QUEUE,
	PHASE_SERVER,
	PHASE_REPLY,
	PHASE_RETRY,
	PHASE_SCHED,
	PHASE_CLIENT,
	PHASE_QUEUE,
	PHASE_UNKNOWN,
	NR_REQUEST_PHASES,

	/* A connection has these, and PHASE_UNKNOWN. */
	PHASE_SCHEDULED = NR_REQUEST_PHASES,
	PHASE_CONNECTING,
	PHASE_CONNECTED,
	PHASE_CLOSING,

	/* A call has these, PHASE_CLIENT and PHASE_UNKNOWN. */
	PHASE_RPC,
	PHASE_BACKOFF,
	PHASE_LOCK,
	PHASE_RECOVERY,
	PHASE_THROTTLE,
	PHASE_WRITEBACK,
	PHASE_UPCALL,
	NR_PHASES,
};

/* A longer path has its middle folded into one mark for each phase. */
#define PATH_MAX_MARKS 64

struct mark {
	s64 start;
	enum phase phase;
};

struct path {
	struct mark *marks;
	u32 count;
	u32 capacity;
	s64 end;
	bool folded;
};

const char *phase_name(enum phase phase);

/* Begin anew. @path is zeroed, or keeps the memory of its last use. */
void path_start(struct path *path, enum phase phase, s64 ts);
void path_free(struct path *path);

void path_append(struct path *path, enum phase phase, s64 ts);

/* Give [@from, @to) to @phase, whatever was there. A @to of TIME_MAX leaves it the last. */
void path_paint(struct path *path, s64 from, s64 to, enum phase phase);

/* Move the start back to @ts, in @phase. */
void path_extend(struct path *path, enum phase phase, s64 ts);
void path_rename(struct path *path, enum phase from, enum phase to);

/* The start of the first mark after @ts, or TIME_MAX. */
s64 path_next_mark(const struct path *path, s64 ts);

/* End at @ts, dropping what lies beyond. */
void path_finish(struct path *path, s64 ts);

/* Add up a finished path. Returns a bit for each phase that it has. */
u32 path_totals(const struct path *path, s64 totals[NR_PHASES]);

static inline enum phase path_phase(const struct path *path)
{
	return path->marks[path->count - 1].phase;
}

static inline void path_enter(struct path *path, enum phase phase, s64 ts)
{
	if (path_phase(path) != phase)
		path_append(path, phase, ts);
}

static inline s64 path_begin(const struct path *path)
{
	return path->marks[0].start;
}

static inline s64 path_length(const struct path *path)
{
	return path->end - path_begin(path);
}

static inline s64 mark_length(const struct path *path, u32 i)
{
	return (i + 1 < path->count ? path->marks[i + 1].start : path->end) - path->marks[i].start;
}

#endif
