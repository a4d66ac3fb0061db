// SPDX-License-Identifier: GPL-2.0
#include "cli/record/snapshot.h"

#include "cli/pipeline.h"
#include "cli/record/target.h"
#include "output/findings.h"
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
	prelude->is_news[place] = step->kind != STEP_SEEN;
	prelude->count++;
}

void prelude_clear(struct prelude *prelude)
{
	for (size_t i = 0; i < PRELUDE_EVENTS; i++)
		free((void *)prelude->events[i].data);
}

/* Those from *@first up to the result lead up to @snapshot, and repeat no news of the last. */
static u64 find_prelude(const struct prelude *prelude, const struct snapshot *snapshot, u64 *first)
{
	u64 end = prelude->count - MIN(prelude->count, PRELUDE_EVENTS);

	for (*first = end; end < prelude->count; end++) {
		s64 at = prelude->events[end % PRELUDE_EVENTS].ts;

		if (at >= snapshot->from)
			break;
		if (at < snapshot->from - PRELUDE_NS ||
		    (at <= snapshot->previous_until && prelude->is_news[end % PRELUDE_EVENTS]))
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
	struct capture *capture = target_begin_capture(snapshot->path, snapshot->force,
						       snapshot->max_bytes, ring, start, err);

	for (; capture && next < end; next++)
		capture_add(capture, &prelude->events[next % PRELUDE_EVENTS]);
	return capture;
}

/*
 * Each CPU overwrites at its own pace, and reports that as a loss before its
 * first event. The snapshot begins where all of them are whole, and so has none.
 */
int snapshot_write(struct snapshot *snapshot, struct source *ring, const struct prelude *prelude,
		   struct error *err)
{
	const struct event *ev;
	struct capture *capture;
	int result;

	ring->ops->stop(ring);
	snapshot->from = ring->info.base_ns;
	while ((ev = source_next(ring)) && ev->kind == EVENT_LOSS && ev->until != TIME_MAX) {
		snapshot->from = MAX(snapshot->from, ev->until);
		snapshot->has_wrapped = true;
	}
	capture = begin_capture(snapshot, ring, prelude, err);
	if (!capture)
		return -1;
	for (; ev; ev = source_next(ring)) {
		snapshot->until = ev->ts;
		if ((ev->kind == EVENT_LOSS ? ev->until : ev->ts) >= snapshot->from)
			capture_add(capture, ev);
	}
	capture_note(capture, "end: %s", snapshot->reason);
	result = ftrace_restart(ring, err);
	return capture_end(capture, &snapshot->result, err) | result;
}

int snapshot_explain(const struct snapshot *snapshot, const struct output_config *report,
		     struct logs *logs, struct error *err)
{
	struct decoder decoder = { .groups = GROUP_ALL };
	struct source_config config = { .binder = decoder_binder(&decoder) };
	struct source *src = source_open_file(snapshot->path, &config, err);
	struct summary summary = { 0 };
	struct overview *overview;
	struct pipeline pipeline;
	const struct event *ev;
	struct sink *sink;
	u64 last_id = 0;

	if (!src)
		return -1;
	sink = logs_stage(logs, findings_text_output(report, &overview));
	sink = explain_stage_with(overview, sink);
	pipeline_open(&pipeline, src, &decoder, GROUP_ALL,
		      &(struct join_config){ sink, &summary, &last_id, false });
	ev = source_next(src);
	sink_call(sink, header, &src->info);
	for (; ev; ev = source_next(src))
		pipeline_take(&pipeline, ev);
	pipeline_finish(&pipeline);
	summary.events = src->events;
	sink_call(sink, summary, &summary);
	sink_call(sink, destroy);
	if (!summary.requests)
		out_string(report->out, "The snapshot holds no request.\n");
	if (error_is_set(&src->damage))
		error_set(err, "%s", src->damage.text);
	source_close(src);
	decoder_clear(&decoder);
	return error_is_set(err) ? -1 : 0;
}
