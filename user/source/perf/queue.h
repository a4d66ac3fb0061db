/* SPDX-License-Identifier: GPL-2.0 */
/* Takes perf's records in the order they are read, and yields events in the order they happened. */
#ifndef SOURCE_PERF_QUEUE_H
#define SOURCE_PERF_QUEUE_H

#include "source/perf/record.h"
#include "source/perf/sorter.h"
#include "source/perf/task_names.h"

struct perf_queue {
	struct source *source;
	struct format_table formats;
	struct sorter sorter;
	struct perf_tasks tasks;
	struct event event; /* the last one yielded */
	struct slice slice; /* of @event */
	s32 tid; /* behind @event, as the recorder's pid namespace knows it */
	s64 now; /* the latest time yielded */
	bool failed; /* the sorter did, which ends the trace */
};

/* Count a tracepoint's sample, and queue it if it is bound. */
void perf_queue_sample(struct perf_queue *queue, const struct event_type *type,
		       const struct perf_sample *sample);

/* Queue what a COMM, FORK or EXIT record says. */
void perf_queue_task(struct perf_queue *queue, const struct perf_record *rec, s64 ts);
void perf_queue_slice(struct perf_queue *queue, s32 cpu, const struct slice *slice);
void perf_queue_loss(struct perf_queue *queue, s32 cpu, s64 from, s64 until, s64 count);

/* The earliest event no later than @limit, or NULL. */
const struct event *perf_queue_next(struct perf_queue *queue, s64 limit);
const struct event *perf_queue_quiet(struct perf_queue *queue, s64 ts);

/* The name of the task behind the event just yielded; NULL if not known. */
const char *perf_queue_comm(const struct perf_queue *queue);
void perf_queue_clear(struct perf_queue *queue);

#endif
