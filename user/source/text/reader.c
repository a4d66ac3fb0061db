// SPDX-License-Identifier: GPL-2.0
/* The source for the text that tracefs, trace-cmd report, perf script and dmesg print. */
#include "source/containers.h"
#include "source/dedup.h"
#include "source/text/event_lines.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/span.h"

/* A text of up to this size may have been put together by hand, and is always sorted. */
#define MAX_EDITED_SIZE (4 << 20)

/* Time can step back a little: CPUs' clocks differ, and trace_pipe does not sort exactly. */
#define MAX_DISORDER NS_PER_S

/* After prose, a pause of this length more likely starts another excerpt than shows a hang. */
#define MAX_PAUSE_AT_PROSE (60 * NS_PER_S)

#define DEDUP_SLOTS 1024

struct text_reader {
	struct source source;
	struct event event;
	struct remarks remarks;
	bool is_held; /* @in has an event that is still to be yielded */
	bool is_in_doubt; /* a loss from here to the end is still to be yielded */
	bool has_doubted;
	bool has_ended;
	s64 last_ts; /* the latest time so far */
	s64 repeats_until; /* of the last loss for time that went back */

	bool sorts;
	bool is_sorted; /* all lines are in @order */
	struct time_order order;
	struct event_lines in;
	struct catalog catalog;
	struct dedup dedup[DEDUP_SLOTS]; /* by CPU */
	s64 cpu_ts[SOURCE_MAX_CPUS + 1];
};

static struct text_reader *to_text(struct source *src)
{
	return container_of(src, struct text_reader, source);
}

static const struct event *yield_loss(struct text_reader *text, s32 cpu, s64 from, s64 until,
				      s64 lost)
{
	text->event = loss_event(cpu, MIN(from, until), until, lost);
	return &text->event;
}

static const struct event *yield_quiet(struct text_reader *text)
{
	text->event = (struct event){ .kind = EVENT_QUIET, .cpu = -1, .ts = text->last_ts };
	return &text->event;
}

/*
 * If no line of an event is readable, it counts as not enabled. If others were, this
 * line is a loss: otherwise its request's time would go to the wrong phase.
 */
static const struct event *drop_event(struct text_reader *text, const struct catalog_entry *entry)
{
	const struct columns *columns = &text->in.columns;
	const struct line_place *place = &text->in.place;

	remarks_add_unparsed(&text->remarks, place->number, place->unterminated);
	text->source.unparsed++;
	if (!entry || !entry->was_read || place->unterminated)
		return NULL;
	return yield_loss(text, columns->origin.cpu, columns->ts, columns->ts, 1);
}

static inline bool is_duplicate(struct text_reader *text, const struct event *ev)
{
	bool has_number = ev->type->nr_fields > 1 && ev->type->fields[1].kind == FIELD_NUMBER;

	return dedup_match(&text->dedup[(u32)ev->cpu % DEDUP_SLOTS], ev,
			   has_number ? load64(ev->data + RECORD_SLOT_SIZE, false) : 0,
			   text->in.columns.origin.instance);
}

/* What the current line gives; NULL if nothing that is wanted. */
static inline const struct event *read_event(struct text_reader *text)
{
	const struct columns *columns = &text->in.columns;
	struct catalog *catalog = &text->catalog;
	struct catalog_entry *entry = catalog_find(catalog, columns->system, columns->name);
	const struct event_type *type = NULL;

	text->event.kind = EVENT_RECORD;
	if (entry && !entry->is_unwanted)
		type = catalog_read(catalog, entry, columns->payload, text->in.place.unterminated);
	if (!type && !(entry && entry->is_unwanted))
		return drop_event(text, entry);
	text->last_ts = MAX(text->last_ts, columns->ts);
	text->source.events++;
	if (!type || !type->binding)
		return NULL;
	entry->was_read = true;
	text->event = (struct event){
		.kind = EVENT_RECORD,
		.cpu = columns->origin.cpu,
		.ts = columns->ts,
		.type = type,
		.data = catalog->record.data,
		.size = catalog->record.size,
		.pid = columns->origin.pid,
	};
	text->event.duplicate = is_duplicate(text, &text->event);
	return &text->event;
}

/* A loss that a tool has printed, if it belongs before the line at @offset. */
static inline const struct event *printed_loss(struct text_reader *text, u64 offset)
{
	const struct placed_loss *placed = lookahead_take(&text->in.lookahead, offset);

	if (likely(!placed))
		return NULL;
	if (!text->in.in.size && placed->loss.ts < text->last_ts &&
	    placed->offset < text->in.lines.offset && !text->remarks.first_late_loss)
		text->remarks.first_late_loss = text->in.place.number;
	return yield_loss(text, placed->loss.cpu, placed->loss.ts, placed->loss.until,
			  placed->loss.lost);
}

static bool take_flag(bool *flag)
{
	bool was_set = *flag;

	*flag = false;
	return was_set;
}

/* The losses that follow the last event, which was at @ts. */
static const struct event *final_loss(struct text_reader *text, s64 ts)
{
	const struct event *loss = printed_loss(text, UINT64_MAX);

	if (!loss && take_flag(&text->in.after_zeros))
		return yield_loss(text, -1, ts, TIME_MAX, NONE);
	return loss;
}

static void sort_lines(struct text_reader *text)
{
	struct event_lines *in = &text->in;
	const struct event *loss;
	s64 previous = 0;

	for (bool more = text->is_held; more; more = event_lines_next(in, false)) {
		s64 ts = in->columns.ts;
		bool jumps_back = ts < previous - MAX_DISORDER;
		bool jumps_on = take_flag(&in->after_prose) && ts > previous + MAX_PAUSE_AT_PROSE;

		while ((loss = printed_loss(text, in->line.offset)))
			time_order_add_loss(&text->order, loss);
		if (take_flag(&in->after_zeros))
			time_order_add_loss(&text->order, yield_loss(text, -1, previous, ts, NONE));
		if (jumps_back && !text->remarks.first_backwards)
			text->remarks.first_backwards = in->place.number;
		in->place.run += ts < previous;
		time_order_add_line(&text->order, &in->columns, &in->place,
				    take_flag(&in->after_elision) || jumps_back || jumps_on);
		previous = ts;
	}
	while ((loss = final_loss(text, previous)))
		time_order_add_loss(&text->order, loss);
	text->source.info.base_ns = time_order_finish(&text->order);
	text->is_sorted = text->remarks.was_sorted = true;
}

static const struct event *finish(struct text_reader *text)
{
	struct source *src = &text->source;

	if (text->has_ended)
		return NULL;
	text->has_ended = true;
	input_report_fault(&text->in.in, &src->damage);
	if (text->order.sorter.error)
		error_set(&src->damage, "%s: cannot sort its lines in %s: %s; set TMPDIR",
			  src->name, temporary_dir(), strerror(text->order.sorter.error));
	text->remarks.nr_repeats = text->order.nr_repeats;
	text->remarks.has_delta_times = text->in.times == TIMES_DELTA;
	text->remarks.has_no_times = text->in.times == TIMES_NONE;
	remarks_write(&text->remarks, src->name, &src->notice);
	return yield_quiet(text);
}

static const struct event *next_sorted(struct text_reader *text)
{
	const struct event *ev = NULL;

	while (!ev) {
		enum ordered what = time_order_take(&text->order, &text->in.columns,
						    &text->in.place, &text->event);

		if (what == ORDERED_END)
			return finish(text);
		ev = what == ORDERED_LOSS ? &text->event : read_event(text);
	}
	return ev;
}

/*
 * One CPU's time never goes back in a trace. If it does, lines may come twice or in
 * the wrong order. A text that is read as a stream cannot be mended, so this is a loss.
 */
static inline const struct event *check_order(struct text_reader *text)
{
	const struct columns *columns = &text->in.columns;
	s64 *cpu_ts = &text->cpu_ts[columns->origin.cpu + 1];
	bool steps_back = columns->ts < *cpu_ts - (columns->origin.cpu < 0 ? NS_PER_MS : 0);

	*cpu_ts = columns->ts;
	if (likely(!steps_back && columns->ts >= text->last_ts - MAX_DISORDER) ||
	    text->last_ts == text->repeats_until)
		return NULL;
	text->repeats_until = text->last_ts;
	if (!text->remarks.first_backwards)
		text->remarks.first_backwards = text->in.place.number;
	return yield_loss(text, -1, columns->ts, text->last_ts, NONE);
}

static inline const struct event *next_streamed(struct text_reader *text)
{
	struct event_lines *in = &text->in;
	const struct event *ev = NULL;

	while (!ev) {
		/* A pipe that pauses gives one quiet event, and is then waited for. */
		text->is_held = text->is_held ||
				event_lines_next(in, text->event.kind != EVENT_QUIET);
		if (!text->is_held && in->is_paused)
			return yield_quiet(text);
		if (!text->is_held)
			return final_loss(text, text->last_ts) ?: finish(text);
		if ((ev = printed_loss(text, in->line.offset)) || (ev = check_order(text)))
			break;
		if (unlikely(in->after_zeros || in->after_elision)) {
			in->after_zeros = in->after_elision = false;
			return yield_loss(text, -1, text->last_ts, in->columns.ts, NONE);
		}
		text->is_held = false;
		ev = read_event(text);
	}
	return ev;
}

static const struct event *text_next(struct source *src)
{
	struct text_reader *text = to_text(src);

	if (unlikely(text->sorts) && !text->is_sorted)
		sort_lines(text);
	if (unlikely(text->is_in_doubt || text->in.in.fault.is_corrupt) && !text->has_doubted) {
		text->has_doubted = true;
		return yield_loss(text, -1, MAX(text->last_ts, src->info.base_ns), TIME_MAX, NONE);
	}
	return text->sorts ? next_sorted(text) : next_streamed(text);
}

static const char *text_comm(struct source *src, const struct event *ev UNUSED)
{
	const struct origin_columns *origin = &to_text(src)->in.columns.origin;

	return *origin->comm ? origin->comm : NULL;
}

static void text_close(struct source *src)
{
	struct text_reader *text = to_text(src);

	catalog_clear(&text->catalog);
	time_order_clear(&text->order);
	event_lines_clear(&text->in);
	free(text);
}

static const struct source_ops text_ops = {
	.next = text_next,
	.comm = text_comm,
	.close = text_close,
};

/* Take over @in, and read on to its first event. */
static struct text_reader *text_create(struct input *in, const struct source_config *config)
{
	struct text_reader *text = xcalloc(1, sizeof(*text));

	text->source.ops = &text_ops;
	text->source.name = in->name;
	text->source.info.timed = true;
	text->source.bytes_total = in->size;
	text->in.source = &text->source;
	text->in.catalog = &text->catalog;
	text->in.remarks = &text->remarks;
	catalog_init(&text->catalog, config);
	event_lines_init(&text->in, in);
	text->is_held = event_lines_next(&text->in, false);
	text->in.after_elision = false;
	return text;
}

bool input_has_event_lines(const struct input *in)
{
	static const struct source_config config;
	struct text_reader *text;
	struct input copy;
	bool found;

	input_reopen(&copy, in);
	text = text_create(&copy, &config);
	found = text->is_held;
	text_close(&text->source);
	return found;
}

static void plan_reading(struct text_reader *text)
{
	struct event_lines *in = &text->in;
	struct text_survey survey = { .size = in->lines.at_end ? lines_end(&in->lines) :
								 UINT64_MAX };

	if (in->in.size)
		survey = survey_file(&in->in);
	if (survey.may_have_loss)
		lookahead_file(&in->lookahead, &in->in);
	text->sorts = survey.size <= MAX_EDITED_SIZE || (survey.steps_back && !in->makes_times);

	/* Delta times are rounded, and a line that was left out takes its time with it. */
	text->is_in_doubt = survey.is_corrupt || in->times == TIMES_DELTA;
	if (text->is_held)
		text->source.info.base_ns = in->columns.ts;
}

struct source *text_open(struct input *in, const struct source_config *config, struct error *err)
{
	struct text_reader *text = text_create(in, config);

	if (text->is_held || (text->in.has_heading && !text->in.has_zeros)) {
		plan_reading(text);
		return &text->source;
	}
	input_report_fault(&text->in.in, err);
	error_set(err, "%s: offset 0: not a trace.dat, a perf.data or a trace in text%s", in->name,
		  text->in.has_zeros ? "" :
				       ": no line is an event as tracefs, trace-cmd report, perf "
				       "script or dmesg print it");
	text_close(&text->source);
	return NULL;
}
