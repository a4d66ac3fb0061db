// SPDX-License-Identifier: GPL-2.0
#include "record/cut/selection.h"

#include "engine/engine.h"
#include "util/alloc.h"

/* Requests wait for their call to end, since it decides whether they are kept. */
#define MAX_WAITING (1 << 20)

/* A record's mark is only ever raised. */
enum relevance {
	MARK_UNRELATED, /* it means nothing to the timelines */
	MARK_CONTEXT, /* it does, but no operation lists it */
	MARK_OUTSIDE, /* its operation does not reach into the window */
	MARK_INSIDE,
};

struct waiting {
	u64 *numbers;
	size_t count;
};

struct chooser {
	struct engine engine;
	struct reading reading;
	struct sink sink;
	struct binder decoder;
	struct selection *selection;
	struct recoder *recoder;
	struct filter window;
	struct error *err;
	struct event event; /* the current one, with its number in @lost */
	u64 nr_records;
	struct map waiting; /* by the call's id */
	size_t nr_waiting;

	/* The numbers of events that announce a thread's next request, each in a u64 of its own. */
	struct map announced; /* by thread */
	struct map announcements; /* by the number of the request's first event */
};

static enum relevance mark_of(const struct selection *selection, u64 number)
{
	if (number / 4 >= selection->nr_mark_bytes)
		return MARK_UNRELATED;
	return selection->marks[number / 4] >> number % 4 * 2 & 3;
}

static void raise_mark(struct selection *selection, u64 number, enum relevance mark)
{
	enum relevance old = mark_of(selection, number);

	while (number / 4 >= selection->nr_mark_bytes)
		*APPEND(selection->marks, selection->nr_mark_bytes) = 0;
	selection->marks[number / 4] += (MAX(mark, old) - old) << number % 4 * 2;
}

bool selection_keeps(const struct selection *selection, u64 number, s64 ts)
{
	enum relevance mark = mark_of(selection, number);

	if (ts >= selection->since && ts <= selection->until)
		return true;
	return ts <= selection->to &&
	       (mark == MARK_INSIDE || (mark == MARK_CONTEXT && ts >= selection->from));
}

static void take_header(struct sink *sink, const struct trace_info *info)
{
	struct chooser *chooser = container_of(sink, struct chooser, sink);
	struct selection *selection = chooser->selection;

	if (filter_needs_wall(&chooser->window) && !info->has_wall)
		error_set(chooser->err,
			  "%s: it does not say its time of day; give --since and "
			  "--until in seconds",
			  chooser->reading.source->name);
	if (filter_uses_time(&chooser->window) && !info->timed)
		error_set(chooser->err, "%s: --since and --until need times",
			  chooser->reading.source->name);
	filter_resolve_times(&chooser->window, info);
	selection->since = MAX(chooser->window.since, 0);
	selection->until = chooser->window.until == NONE ? TIME_MAX : chooser->window.until;
	selection->from = selection->since;
	selection->to = selection->until;
}

static void wait_for_call(struct chooser *chooser, const struct operation *op)
{
	struct waiting *waiting = map_get(&chooser->waiting, op->parent);

	if (!waiting)
		map_put(&chooser->waiting, op->parent, waiting = xcalloc(1, sizeof(*waiting)));
	for (size_t i = 0; i < op->nr_logged; i++)
		*APPEND(waiting->numbers, waiting->count) = op->log[i].event.lost;
	chooser->nr_waiting += op->nr_logged;
}

static void waiting_free(void *waiting)
{
	free(((struct waiting *)waiting)->numbers);
	free(waiting);
}

static void release_requests(struct chooser *chooser, const struct operation *call,
			     enum relevance mark)
{
	struct waiting *waiting = map_remove(&chooser->waiting, call->id);

	if (!waiting)
		return;
	for (size_t i = 0; i < waiting->count; i++)
		raise_mark(chooser->selection, waiting->numbers[i], mark);
	chooser->nr_waiting -= waiting->count;
	waiting_free(waiting);
}

static void mark_events(struct chooser *chooser, const struct operation *op, enum relevance mark)
{
	for (size_t i = 0; i < op->nr_logged; i++) {
		u64 *announcement = map_remove(&chooser->announcements, op->log[i].event.lost);

		raise_mark(chooser->selection, op->log[i].event.lost, mark);
		if (announcement)
			raise_mark(chooser->selection, *announcement, mark);
		free(announcement);
	}
	release_requests(chooser, op, mark);
}

static void take_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct chooser *chooser = container_of(sink, struct chooser, sink);
	struct selection *selection = chooser->selection;
	s64 begin = path_begin(&op->path), end = begin + path_length(&op->path);
	bool is_inside;

	if (flags & OP_EARLY)
		return;

	/* Its last events can follow its end. */
	if (op->nr_logged) {
		begin = MIN(begin, op->log[0].event.ts);
		end = MAX(end, op->log[op->nr_logged - 1].event.ts);
	}
	is_inside = end >= selection->since && begin <= selection->until;
	mark_events(chooser, op, is_inside ? MARK_INSIDE : MARK_OUTSIDE);
	if (!is_inside && op->parent && chooser->nr_waiting < MAX_WAITING)
		wait_for_call(chooser, op);
	if (!is_inside || op->kind == OPERATION_CONNECTION)
		return;
	selection->from = MIN(selection->from, begin);
	selection->to = MAX(selection->to, end);
}

/* Later requests need these for the names of their transport and their program. */
static bool introduces(const struct step *step)
{
	return step->kind == STEP_SEEN || step->kind == STEP_CREATE ||
	       step->kind == STEP_CLIENT_NEW;
}

/* nfs_initiate_* gives a request its file, but comes before the request exists. */
static void follow_announcement(struct chooser *chooser, const struct step *step, u64 number)
{
	u32 pid = step->event->pid;

	if (step->kind == STEP_FILE_IO)
		free(map_put(&chooser->announced, pid, xmemdup0(&number, sizeof(number))));
	else if (step->kind == STEP_BEGIN)
		map_put(&chooser->announcements, number, map_remove(&chooser->announced, pid));
}

static void take_record(struct chooser *chooser, const struct event *ev)
{
	struct selection *selection = chooser->selection;
	u64 number = chooser->nr_records++;
	const struct step *step;

	selection->nr_cpus = MAX(selection->nr_cpus, ev->cpu + 1);
	recoder_use(chooser->recoder, ev->type);
	if (ev->type->binding == chooser || !filter_uses_time(&chooser->window))
		return;
	chooser->event = *ev;
	chooser->event.lost = (s64)number;
	step = reading_decode(&chooser->reading, &chooser->event);
	if (!step)
		return;
	raise_mark(selection, number, introduces(step) ? MARK_INSIDE : MARK_CONTEXT);
	follow_announcement(chooser, step, number);
}

static void take_event(struct reading *reading, const struct event *ev)
{
	struct chooser *chooser = container_of(reading, struct chooser, reading);

	if (ev->kind == EVENT_RECORD)
		take_record(chooser, ev);
	else
		reading_decode(reading, ev);
	if (ev->kind != EVENT_LOSS)
		chooser->selection->last_ts = MAX(chooser->selection->last_ts, ev->ts);
}

static void *bind_all(void *context, const struct event_type *type)
{
	struct chooser *chooser = context;
	void *binding = chooser->decoder.bind(chooser->decoder.context, type);

	recoder_bind(chooser->recoder, type);
	return binding ? binding : chooser;
}

static struct sink *make_sink(struct engine *engine, struct error *err UNUSED)
{
	return &container_of(engine, struct chooser, engine)->sink;
}

static void finished(struct engine *engine, const struct reading *reading)
{
	struct chooser *chooser = container_of(engine, struct chooser, engine);

	chooser->selection->info = reading->source->info;
	if (reading->source->formats)
		recoder_add_enabled(chooser->recoder, reading->source->formats);
}

static void failed(struct engine *engine, const struct error *err)
{
	error_set(container_of(engine, struct chooser, engine)->err, "%s", err->text);
}

int selection_make(struct selection *selection, struct source_file *file,
		   const struct filter *window, const char *formats, struct recoder *recoder,
		   struct error *err)
{
	static const struct engine_ops ops = { .make_sink = make_sink,
					       .finished = finished,
					       .failed = failed };
	struct chooser chooser = {
		.engine = { .ops = &ops, .keep_events = true, .formats = formats },
		.sink = { .header = take_header, .operation = take_operation },
		.selection = selection,
		.recoder = recoder,
		.window = *window,
		.err = err,
	};

	*selection = (struct selection){ 0 };
	chooser.decoder = reading_init(&chooser.reading, &chooser.engine);
	chooser.reading.tap = take_event;
	if (reading_open_file(&chooser.reading, file, (struct binder){ bind_all, &chooser }))
		reading_run_timelines(&chooser.reading, 0);
	engine_finish(&chooser.engine);
	map_clear(&chooser.waiting, waiting_free);
	map_clear(&chooser.announced, free);
	map_clear(&chooser.announcements, free);
	selection->to = MIN(selection->to, selection->last_ts);
	return error_is_set(err) ? -1 : 0;
}

void selection_clear(struct selection *selection)
{
	free(selection->marks);
}
