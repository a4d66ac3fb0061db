// SPDX-License-Identifier: GPL-2.0
#include "source/perf/queue.h"

#include "util/span.h"

/* A key is a time and a kind. A loss thus follows the event at whose time it begins. */
enum queued_kind {
	ITEM_TASK, /* a struct task_change or a struct slice, as its size tells */
	ITEM_SAMPLE,
	ITEM_DUPLICATE,
	ITEM_LOSS,
};

#define KIND_BITS 2
#define KIND_MASK (BIT(KIND_BITS) - 1)

struct task_change {
	u32 type;
	s32 parent;
	char name[PERF_COMM_SIZE];
};

_Static_assert(sizeof(struct task_change) != sizeof(struct slice), "see ITEM_TASK");

struct queued_loss {
	s64 until;
	s64 count;
};

static inline void add(struct perf_queue *queue, enum queued_kind kind, s64 ts, s32 cpu, s32 tid,
		       struct span data)
{
	struct sort_item *item = sorter_add(&queue->sorter, (u64)ts << KIND_BITS | kind, data.len);

	item->cpu = (int16_t)cpu;
	item->tid = tid;
	memcpy(item->data, data.ptr, data.len);
}

void perf_queue_sample(struct perf_queue *queue, const struct event_type *type,
		       const struct perf_sample *sample)
{
	queue->source->events++;
	if (type->binding)
		add(queue, sample->duplicate ? ITEM_DUPLICATE : ITEM_SAMPLE, sample->ts,
		    sample->cpu, sample->tid,
		    (struct span){ (const char *)sample->raw, sample->raw_size });
}

void perf_queue_task(struct perf_queue *queue, const struct perf_record *rec, s64 ts)
{
	struct cursor cur = perf_record_body(rec, queue->formats.swap);
	struct task_change change = { .type = rec->type };
	s32 tid;

	/* The thread follows its process; in FORK and EXIT, each comes with its parent. */
	cursor_bytes(&cur, rec->type == PERF_RECORD_COMM ? 4 : 8);
	tid = (s32)cursor_number(&cur, 4);
	if (rec->type == PERF_RECORD_COMM)
		span_copy(change.name, sizeof(change.name), span_of(cursor_string(&cur)));
	else
		change.parent = (s32)cursor_number(&cur, 4);
	if (!cur.overrun)
		add(queue, ITEM_TASK, ts, -1, tid,
		    (struct span){ (char *)&change, sizeof(change) });
}

void perf_queue_slice(struct perf_queue *queue, s32 cpu, const struct slice *slice)
{
	add(queue, ITEM_TASK, slice->until, cpu, slice->pid,
	    (struct span){ (const char *)slice, sizeof(*slice) });
}

void perf_queue_loss(struct perf_queue *queue, s32 cpu, s64 from, s64 until, s64 count)
{
	struct queued_loss gap = { until, count };

	add(queue, ITEM_LOSS, MIN(from, until), cpu, -1,
	    (struct span){ (char *)&gap, sizeof(gap) });
}

static void change_task(struct perf_tasks *tasks, const struct sort_item *item)
{
	struct task_change change;

	memcpy(&change, item->data, sizeof(change));
	if (change.type == PERF_RECORD_COMM)
		perf_task_rename(tasks, item->tid, span_of(change.name));
	else if (change.type == PERF_RECORD_FORK)
		perf_task_fork(tasks, item->tid, change.parent);
	else
		perf_task_exit(tasks, item->tid);
}

static inline const struct event *yield_sample(struct perf_queue *queue,
					       const struct sort_item *item)
{
	bool swap = queue->formats.swap;
	struct event *ev = &queue->event;

	ev->kind = EVENT_RECORD;
	ev->cpu = item->cpu;
	ev->ts = (s64)(item->key >> KIND_BITS);
	ev->type = queue->formats.ready[load16(item->data, swap)];
	ev->data = item->data;
	ev->size = item->size;
	ev->pid = (s32)load32(item->data + 4, swap);
	ev->duplicate = (item->key & KIND_MASK) == ITEM_DUPLICATE;
	queue->tid = item->tid;
	queue->now = MAX(queue->now, ev->ts);
	return ev;
}

static const struct event *yield_slice(struct perf_queue *queue, const struct sort_item *item)
{
	struct slice *slice = &queue->slice;
	const char *comm = item->tid ? perf_task_name(&queue->tasks, item->tid) : PERF_IDLE_COMM;

	memcpy(slice, item->data, sizeof(*slice));
	span_copy(slice->comm, sizeof(slice->comm), span_of(comm ? comm : ""));
	queue->event = (struct event){
		.kind = EVENT_SLICE, .cpu = item->cpu, .ts = slice->until, .slice = slice
	};
	queue->now = MAX(queue->now, slice->until);
	return &queue->event;
}

static const struct event *yield_loss(struct perf_queue *queue, s32 cpu, s64 from,
				      struct queued_loss gap)
{
	struct source *src = queue->source;

	if (from < queue->now)
		error_set(&src->notice,
			  "%s: a loss was reported after later events had been shown, so requests "
			  "just before it may lack events too",
			  src->name);
	from = MAX(from, MAX(queue->now, src->info.base_ns));
	queue->event = (struct event){
		.kind = EVENT_LOSS,
		.cpu = cpu,
		.ts = from,
		.until = MAX(gap.until, from),
		.lost = gap.count,
	};
	return &queue->event;
}

static const struct event *give_up(struct perf_queue *queue)
{
	struct source *src = queue->source;

	src->damage = (struct error){ 0 };
	error_set(&src->damage, "%s: cannot sort its events in a temporary file: %s; set TMPDIR",
		  src->name, strerror(queue->sorter.error));
	queue->failed = true;
	return yield_loss(queue, -1, queue->now, (struct queued_loss){ TIME_MAX, NONE });
}

const struct event *perf_queue_next(struct perf_queue *queue, s64 limit)
{
	const struct sort_item *item;

	while ((item = sorter_next(&queue->sorter, (u64)limit << KIND_BITS | KIND_MASK))) {
		enum queued_kind kind = item->key & KIND_MASK;
		struct queued_loss gap;

		if (likely(kind == ITEM_SAMPLE || kind == ITEM_DUPLICATE))
			return yield_sample(queue, item);
		if (kind == ITEM_LOSS) {
			memcpy(&gap, item->data, sizeof(gap));
			return yield_loss(queue, item->cpu, (s64)(item->key >> KIND_BITS), gap);
		}
		if (item->size == sizeof(struct slice))
			return yield_slice(queue, item);
		change_task(&queue->tasks, item);
	}
	return queue->sorter.error && !queue->failed ? give_up(queue) : NULL;
}

const struct event *perf_queue_quiet(struct perf_queue *queue, s64 ts)
{
	queue->event = (struct event){ .kind = EVENT_QUIET, .cpu = -1, .ts = MAX(ts, queue->now) };
	return &queue->event;
}

const char *perf_queue_comm(const struct perf_queue *queue)
{
	/* A task that is exiting has no tid any more, but its record still has the pid. */
	return perf_task_name(&queue->tasks, queue->tid < 0 ? queue->event.pid : queue->tid);
}

void perf_queue_clear(struct perf_queue *queue)
{
	sorter_clear(&queue->sorter);
	perf_tasks_clear(&queue->tasks);
	format_table_clear(&queue->formats);
}
