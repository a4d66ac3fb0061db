// SPDX-License-Identifier: GPL-2.0
/* Turns lines into events, with each loss where its gap begins. */
#include "source/text/text.h"

#include <inttypes.h>

#include "util/alloc.h"
#include "util/span.h"

/* A file's losses are found beforehand. A pipe's are found this far ahead of the parser. */
#define PIPE_LOOKAHEAD (4 << 20)
#define FILE_BUFFER_SIZE (128 << 10)

/* With NUL bytes and no event this far in, it is some other kind of file. */
#define MAX_BINARY_START (1 << 20)

/* CPUs' clocks differ by less, and a pipe's lines overtake each other by less. */
#define MAX_DISORDER NS_PER_S

static struct text *to_text(struct source *src)
{
	return container_of(src, struct text, source);
}

void text_fill(struct text *text)
{
	struct lines *lines = &text->lines;
	bool is_pipe = !text->in.seekable;

	text->is_paused = !lines_fill(lines, text->cursor.offset, text->is_paused);
	text->source.bytes_done = stream_position(lines->stream);
	text->fill_at = lines_end(lines);
	if (!text->is_paused && !lines->at_end)
		text->fill_at -= is_pipe ? PIPE_LOOKAHEAD : 2 * LINE_MAX_LEN;
	if (is_pipe)
		scout_lines(&text->scout, lines);
}

static void not_understood(struct text *text)
{
	if (!text->source.unparsed++)
		text->remarks.first_unparsed = text->line_number;
	text->remarks.ends_open = text->line.unterminated;
}

/* The line after the current one, if it has been read yet. */
static bool peek(struct text *text, struct line *line, struct layout *layout, enum line_kind *kind)
{
	text->peek.offset = text->cursor.offset;
	text->peek.in_long_line = false;
	if (!lines_take(&text->lines, &text->peek, line))
		return false;
	*layout = (struct layout){ 0 };
	*kind = layout_parse(layout, line->text);
	return true;
}

/* A first line that lacks its padding may lack the start of its task's name too. */
static void check_first_comm(struct text *text)
{
	struct layout *first = &text->layout;
	enum line_kind kind;
	struct layout second;
	struct line line;

	if (*text->line.text.ptr == ' ' || first->origin.instance ||
	    !peek(text, &line, &second, &kind) || kind != LINE_EVENT ||
	    second.prefix_len <= first->prefix_len ||
	    (second.origin.pid == first->origin.pid &&
	     !strcmp(second.origin.comm, first->origin.comm)))
		return;
	first->origin.comm[0] = '\0';
	first->prefix_len = 0;
}

static void start_clock(struct text *text)
{
	struct trace_info *info = &text->source.info;

	trace_info_set_clock(info, span_of(text->layout.is_counter ? "counter" : ""));
	info->base_ns = text->last_ts = text->layout.ts;
	text->has_time = text->is_trace = true;
	if (text->line_number == 1)
		check_first_comm(text);
}

static void note_zeros(struct text *text)
{
	text->has_zeros = true;
	text->has_gap = text->has_time;
	source_damaged(&text->source, text->line.offset, "line %" PRIu64 " has zeroed bytes",
		       text->line_number);
}

/* True if the line is an event. */
static inline bool classify(struct text *text)
{
	enum line_kind kind = layout_parse(&text->layout, text->line.text);

	if (likely(kind == LINE_EVENT)) {
		if (unlikely(!text->has_time))
			start_clock(text);
		if (text->layout.is_counter != text->source.info.timed)
			return true;
	}
	text->is_trace |= kind == LINE_HEADING;
	if (text->line.zeroed)
		note_zeros(text);
	if (kind == LINE_EVENT || kind == LINE_UNKNOWN ||
	    ((text->line.zeroed || text->line.too_long) &&
	     (!text->line.unterminated || text->lines.at_end)))
		not_understood(text);
	return false;
}

/* Hold the next event's line. False at the end, and once for each pause of a pipe. */
static inline bool advance(struct text *text)
{
	while (!text->is_held) {
		bool goes_on = text->cursor.in_long_line;

		if (likely(text->cursor.offset < text->fill_at) &&
		    lines_take(&text->lines, &text->cursor, &text->line)) {
			text->line_number += !goes_on;
			text->is_held = classify(text);
			continue;
		}
		if (text->lines.at_end ||
		    (!text->has_time && text->has_zeros && text->cursor.offset > MAX_BINARY_START))
			return false;
		if (text->is_paused && text->has_time && text->event.kind != EVENT_QUIET)
			return false;
		text_fill(text);
	}
	return true;
}

/*
 * A terminal wraps in the middle of a value, and leaves a line that still fits
 * its form. No line is then wider, and the next one is the rest of it.
 */
static bool is_wrapped(struct text *text, struct catalog_entry *entry)
{
	struct span payload = text->layout.payload;
	char joined[2 * LINE_MAX_LEN];
	enum line_kind kind;
	struct layout layout;
	struct line next;

	if (!entry->nr_forms || !peek(text, &next, &layout, &kind) || kind != LINE_UNKNOWN)
		return false;
	memcpy(mempcpy(joined, payload.ptr, payload.len), next.text.ptr, next.text.len);
	return catalog_read(&text->catalog, entry,
			    (struct span){ joined, payload.len + next.text.len }, false);
}

static const struct event *yield_loss(struct text *text, s32 cpu, s64 from, s64 until, s64 lost)
{
	text->event = (struct event){
		.kind = EVENT_LOSS, .cpu = cpu, .ts = MIN(from, until), .until = until, .lost = lost
	};
	return &text->event;
}

static inline void take_time(struct text *text)
{
	s64 ts = text->layout.ts;

	if (unlikely(ts < text->last_ts - MAX_DISORDER) && !text->remarks.first_backwards)
		text->remarks.first_backwards = text->line_number;
	text->last_ts = MAX(text->last_ts, ts);
}

static inline const struct event_type *read_fields(struct text *text, struct catalog_entry *entry,
						   bool is_widest)
{
	if (unlikely(is_widest) && is_wrapped(text, entry))
		return NULL;
	return catalog_read(&text->catalog, entry, text->layout.payload, text->line.unterminated);
}

/*
 * An event that is never readable is as good as not enabled. One that usually
 * is leaves a hole, which would otherwise pass for time in some other phase.
 */
static const struct event *drop_event(struct text *text, const struct catalog_entry *entry)
{
	const struct layout *layout = &text->layout;

	not_understood(text);
	if (!entry || !entry->was_read || text->line.unterminated)
		return NULL;
	return yield_loss(text, layout->origin.cpu, layout->ts, layout->ts, 1);
}

static inline bool is_duplicate(struct text *text, const struct event *ev)
{
	bool has_number = ev->type->nr_fields > 1 && ev->type->fields[1].kind == FIELD_NUMBER;

	return twin_match(&text->twins[(u32)ev->cpu % TWIN_SLOTS], ev,
			  has_number ? load64(ev->data + RECORD_SLOT_SIZE, false) : 0,
			  text->layout.origin.instance);
}

/* What the held line gives; NULL if nothing that is wanted. */
static inline const struct event *take_event(struct text *text)
{
	const struct layout *layout = &text->layout;
	struct catalog_entry *entry = catalog_find(&text->catalog, layout->system, layout->name);
	bool is_widest = text->line.text.len >= text->widest;
	const struct event_type *type = NULL;

	text->is_held = false;
	text->event.kind = EVENT_RECORD;
	text->widest = MAX(text->widest, text->line.text.len);
	if (!entry || (!entry->is_unwanted && !(type = read_fields(text, entry, is_widest))))
		return drop_event(text, entry);
	take_time(text);
	text->source.events++;
	if (!type || !type->binding)
		return NULL;
	entry->was_read = true;
	text->event = (struct event){
		.kind = EVENT_RECORD,
		.cpu = layout->origin.cpu,
		.ts = layout->ts,
		.type = type,
		.data = text->catalog.record.data,
		.size = text->catalog.record.size,
		.pid = layout->origin.pid,
	};
	text->event.duplicate = is_duplicate(text, &text->event);
	return &text->event;
}

static const struct event *yield_sighting(struct text *text, const struct sighting *sighting)
{
	const struct event *loss = &sighting->loss;

	if (!text->in.seekable && loss->ts < text->last_ts &&
	    sighting->offset < text->lines.offset && !text->remarks.first_late_loss)
		text->remarks.first_late_loss = text->line_number;
	return yield_loss(text, loss->cpu, loss->ts, loss->until, loss->lost);
}

static void write_notice(struct text *text)
{
	struct source *src = &text->source;

	text->remarks.nr_unparsed = src->unparsed;
	remarks_write(&text->remarks, src->name, &src->notice);
}

static void note_fault(struct text *text)
{
	struct stream *stream = text->lines.stream;

	if (stream_fault(stream))
		source_damaged(&text->source, stream_position(stream), "%s", stream_fault(stream));
}

static const struct event *yield_quiet(struct text *text)
{
	text->event = (struct event){ .kind = EVENT_QUIET, .cpu = -1, .ts = text->last_ts };
	return &text->event;
}

static const struct event *finish(struct text *text)
{
	const struct sighting *sighting = scout_take(&text->scout, UINT64_MAX);

	if (sighting)
		return yield_sighting(text, sighting);
	if (text->has_ended)
		return NULL;
	if (text->has_gap) {
		text->has_gap = false;
		return yield_loss(text, -1, text->last_ts, TIME_MAX, NONE);
	}
	text->has_ended = true;
	note_fault(text);
	write_notice(text);
	return yield_quiet(text);
}

static const struct event *text_next(struct source *src)
{
	struct text *text = to_text(src);
	const struct event *ev = NULL;

	while (!ev) {
		const struct sighting *sighting;

		if (!advance(text))
			return text->is_paused ? yield_quiet(text) : finish(text);
		sighting = scout_take(&text->scout, text->line.offset);
		if (unlikely(sighting))
			return yield_sighting(text, sighting);
		if (unlikely(text->has_gap)) {
			text->has_gap = false;
			return yield_loss(text, -1, text->last_ts, text->layout.ts, NONE);
		}
		ev = take_event(text);
	}
	return ev;
}

static const char *text_comm(struct source *src, const struct event *ev UNUSED)
{
	const struct origin_columns *origin = &to_text(src)->layout.origin;

	return *origin->comm ? origin->comm : NULL;
}

static void text_close(struct source *src)
{
	struct text *text = to_text(src);

	catalog_clear(&text->catalog);
	scout_clear(&text->scout);
	lines_clear(&text->lines);
	input_close(&text->in);
	free(text);
}

static const struct source_ops text_ops = {
	.next = text_next,
	.comm = text_comm,
	.close = text_close,
};

struct text *text_create(struct input *in, const struct source_config *config)
{
	struct text *text = xcalloc(1, sizeof(*text));

	text->in = *in;
	text->source.ops = &text_ops;
	text->source.name = in->name;
	text->source.info.timed = true;
	text->source.bytes_total = in->size;
	catalog_init(&text->catalog, config);
	lines_init(&text->lines, &text->in, in->seekable ? FILE_BUFFER_SIZE : 2 * PIPE_LOOKAHEAD);
	return text;
}

bool text_find_event(struct text *text)
{
	return advance(text);
}
