// SPDX-License-Identifier: GPL-2.0
#include "record/snapshot.h"

#include "engine/engine.h"
#include "output/findings.h"
#include "record/new_capture.h"
#include "source/ftrace.h"
#include "util/alloc.h"

#define PRELUDE_NS (1100 * NS_PER_MS)

void prelude_keep(struct prelude *prelude, const struct step *step)
{
	size_t place = prelude->count % PRELUDE_EVENTS;
	struct event *kept = &prelude->events[place];

	if (!step->from_module || step->kind <= LAST_REQUEST_STEP)
		return;
	free((void *)kept->data);
	*kept = *step->event;
	kept->data = (const u8 *)xmemdup0(kept->data, kept->size);
	prelude->is_change[place] = step->kind != STEP_SEEN;
	prelude->count++;
}

void prelude_clear(struct prelude *prelude)
{
	for (size_t i = 0; i < PRELUDE_EVENTS; i++)
		free((void *)prelude->events[i].data);
}

/*
 * Find the events to put before @snapshot: from number *@first to the one returned.
 * They leave out any change of state that the previous snapshot already holds.
 */
static u64 find_prelude(const struct prelude *prelude, const struct snapshot *snapshot, u64 *first)
{
	u64 end = prelude->count - MIN(prelude->count, PRELUDE_EVENTS);

	for (*first = end; end < prelude->count; end++) {
		s64 at = prelude->events[end % PRELUDE_EVENTS].ts;

		if (at >= snapshot->from)
			break;
		if (at < snapshot->from - PRELUDE_NS ||
		    (at <= snapshot->previous_until && prelude->is_change[end % PRELUDE_EVENTS]))
			*first = end + 1;
	}
	return end;
}

static struct capture *begin_capture(const struct snapshot *snapshot, struct source *ring,
				     const struct prelude *prelude, struct error *err)
{
	u64 next;
	u64 end = find_prelude(prelude, snapshot, &next);
	s64 start = next < end ? prelude->events[next % PRELUDE_EVENTS].ts : snapshot->from;
	struct capture *capture = create_capture(snapshot->path, snapshot->replace,
						 snapshot->max_bytes, ring, start, err);

	for (; capture && next < end; next++)
		capture_add(capture, &prelude->events[next % PRELUDE_EVENTS]);
	return capture;
}

struct copy {
	struct reading reading;
	struct snapshot *snapshot;
	const struct prelude *prelude;
	struct capture *capture;
	struct error *err;
};

/*
 * Each CPU overwrites at its own pace, and reports that as a loss before its
 * first event. The snapshot begins where all CPUs are whole, and so has no loss.
 */
static void copy_event(struct reading *reading, const struct event *ev)
{
	struct copy *copy = container_of(reading, struct copy, reading);
	struct snapshot *snapshot = copy->snapshot;

	if (!copy->capture && ev->kind == EVENT_LOSS && ev->until != TIME_MAX) {
		snapshot->from = MAX(snapshot->from, ev->until);
		snapshot->has_wrapped = true;
		return;
	}
	if (!copy->capture && !error_is_set(copy->err))
		copy->capture = begin_capture(snapshot, reading->source, copy->prelude, copy->err);
	snapshot->until = ev->ts;
	if (copy->capture && (ev->kind == EVENT_LOSS ? ev->until : ev->ts) >= snapshot->from)
		capture_add(copy->capture, ev);
}

int snapshot_write(struct snapshot *snapshot, struct source *ring, const struct prelude *prelude,
		   struct error *err)
{
	struct copy copy = { { .source = ring, .tap = copy_event }, snapshot, prelude, NULL, err };
	int result;

	ring->ops->stop(ring);
	snapshot->from = ring->info.base_ns;
	reading_drain(&copy.reading);
	if (!copy.capture)
		return fail(err, "%s: the ring could not be read", snapshot->path);
	capture_note(copy.capture, "end: %s", snapshot->reason);
	result = ftrace_restart(ring, err);
	return capture_end(copy.capture, &snapshot->result, err) | result;
}

struct explanation {
	struct engine engine;
	const struct output_config *report;
	struct logs *logs;
	struct error *err;
};

static struct sink *make_sink(struct engine *engine, struct error *err UNUSED)
{
	struct explanation *explanation = container_of(engine, struct explanation, engine);
	struct overview *overview;
	struct sink *sink = findings_text_output(explanation->report, &overview);

	return explain_stage_with(overview, logs_stage(explanation->logs, sink));
}

static void keep_error(struct engine *engine, const struct error *err)
{
	error_set(container_of(engine, struct explanation, engine)->err, "%s", err->text);
}

static void keep_damage(struct engine *engine, const struct reading *reading)
{
	keep_error(engine, &reading->source->damage);
}

int snapshot_explain(const struct snapshot *snapshot, const struct output_config *report,
		     struct logs *logs, struct error *err)
{
	static const struct engine_ops ops = { make_sink, NULL, keep_damage, keep_error };
	struct explanation explanation = { { .ops = &ops }, report, logs, err };

	engine_add_input(&explanation.engine, snapshot->path);
	engine_read_inputs(&explanation.engine);
	engine_finish(&explanation.engine);
	if (!explanation.engine.summary.requests)
		out_string(report->out, "The snapshot holds no request.\n");
	return error_is_set(err) ? -1 : 0;
}
