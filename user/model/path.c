// SPDX-License-Identifier: GPL-2.0
#include "model/path.h"

#include <string.h>

#include "util/alloc.h"

/* Folding leaves the first attempt and the latest ones as they were. */
#define FOLD_KEEPS_FIRST 8
#define FOLD_KEEPS_LAST 16

const char *phase_name(enum phase phase)
{
	static const char *const names[NR_PHASES] = {
		[PHASE_SESSION] = "session",
		[PHASE_BACKLOG] = "backlog",
		[PHASE_CONNECT] = "connect",
		[PHASE_CREDIT] = "credit",
		[PHASE_SEND] = "send",
		[PHASE_RTT] = "rtt",
		[PHASE_WIRE] = "wire",
		[PHASE_SERVER_QUEUE] = "server_queue",
		[PHASE_SERVER] = "server",
		[PHASE_REPLY] = "reply",
		[PHASE_RETRY] = "retry",
		[PHASE_SCHED] = "sched",
		[PHASE_CLIENT] = "client",
		[PHASE_QUEUE] = "queue",
		[PHASE_UNKNOWN] = "unknown",
		[PHASE_SCHEDULED] = "scheduled",
		[PHASE_CONNECTING] = "connecting",
		[PHASE_CONNECTED] = "connected",
		[PHASE_CLOSING] = "closing",
		[PHASE_RPC] = "rpc",
		[PHASE_BACKOFF] = "backoff",
		[PHASE_LOCK] = "lock",
		[PHASE_RECOVERY] = "recovery",
		[PHASE_THROTTLE] = "throttle",
		[PHASE_WRITEBACK] = "writeback",
		[PHASE_UPCALL] = "upcall",
	};

	return names[phase];
}

/* Drop the marks that last no time or repeat their predecessor. */
static void tidy(struct path *path)
{
	u32 kept = 0;

	for (u32 i = 0; i < path->count; i++) {
		struct mark mark = path->marks[i];

		if (i + 1 < path->count && path->marks[i + 1].start == mark.start)
			continue;
		if (!kept || path->marks[kept - 1].phase != mark.phase)
			path->marks[kept++] = mark;
	}
	path->count = kept;
}

static void fold(struct path *path)
{
	u32 tail = path->count - FOLD_KEEPS_LAST;
	s64 at = path->marks[FOLD_KEEPS_FIRST].start;
	s64 totals[NR_PHASES] = { 0 };
	u32 count = FOLD_KEEPS_FIRST;

	for (u32 i = count; i < tail; i++)
		totals[path->marks[i].phase] += mark_length(path, i);
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		if (totals[phase])
			path->marks[count++] = (struct mark){ at, phase };
		at += totals[phase];
	}
	memmove(path->marks + count, path->marks + tail, FOLD_KEEPS_LAST * sizeof(struct mark));
	path->count = count + FOLD_KEEPS_LAST;
	path->folded = true;
	tidy(path);
}

/* For two more marks. */
static inline void make_room(struct path *path)
{
	if (likely(path->count + 2 <= path->capacity))
		return;
	if (path->capacity == PATH_MAX_MARKS) {
		fold(path);
		return;
	}
	path->capacity = path->capacity ? path->capacity * 2 : PATH_MAX_MARKS / 8;
	path->marks = xrealloc(path->marks, path->capacity, sizeof(struct mark));
}

void path_start(struct path *path, enum phase phase, s64 ts)
{
	path->count = 0;
	path->folded = false;
	make_room(path);
	path->marks[path->count++] = (struct mark){ ts, phase };
	path->end = ts;
}

void path_free(struct path *path)
{
	free(path->marks);
	*path = (struct path){ 0 };
}

void path_append(struct path *path, enum phase phase, s64 ts)
{
	s64 last;

	make_room(path);
	last = path->marks[path->count - 1].start;
	path->marks[path->count++] = (struct mark){ MAX(ts, last), phase };
	if (unlikely(ts <= last))
		tidy(path);
}

void path_paint(struct path *path, s64 from, s64 to, enum phase phase)
{
	u32 added = to == TIME_MAX ? 1 : 2;
	u32 first, after;
	struct mark resume;

	from = MAX(from, path_begin(path));
	if (from >= to)
		return;
	make_room(path);
	for (after = path->count; path->marks[after - 1].start > to;)
		after--;
	for (first = after; first && path->marks[first - 1].start >= from;)
		first--;
	resume = (struct mark){ to, path->marks[after - 1].phase };

	memmove(path->marks + first + added, path->marks + after,
		(path->count - after) * sizeof(struct mark));
	path->marks[first + added - 1] = resume;
	path->marks[first] = (struct mark){ from, phase };
	path->count += added - (after - first);
	tidy(path);
}

void path_extend(struct path *path, enum phase phase, s64 ts)
{
	s64 begin = path_begin(path);

	if (ts >= begin)
		return;
	path->marks[0].start = ts;
	path_paint(path, ts, begin, phase);
}

void path_rename(struct path *path, enum phase from, enum phase to)
{
	for (u32 i = 0; i < path->count; i++)
		if (path->marks[i].phase == from)
			path->marks[i].phase = to;
	tidy(path);
}

s64 path_next_mark(const struct path *path, s64 ts)
{
	for (u32 i = 0; i < path->count; i++)
		if (path->marks[i].start > ts)
			return path->marks[i].start;
	return TIME_MAX;
}

void path_finish(struct path *path, s64 ts)
{
	path->end = MAX(ts, path_begin(path));
	while (path->count > 1 && path->marks[path->count - 1].start >= path->end)
		path->count--;
}

u32 path_totals(const struct path *path, s64 totals[NR_PHASES])
{
	u32 present = 0;

	memset(totals, 0, NR_PHASES * sizeof(*totals));
	for (u32 i = 0; i < path->count; i++) {
		totals[path->marks[i].phase] += mark_length(path, i);
		present |= BIT(path->marks[i].phase);
	}
	return present;
}
