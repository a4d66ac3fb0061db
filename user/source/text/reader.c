// SPDX-License-Identifier: GPL-2.0
/* The source for the text that tracefs, trace-cmd report and perf script print. */
#include <inttypes.h>

#include "source/containers.h"
#include "source/dedup.h"
#include "source/text/catalog.h"
#include "source/text/loss_lookahead.h"
#include "source/text/remarks.h"
#include "util/alloc.h"
#include "util/span.h"

/* A file's losses are found beforehand. A pipe's are found this far ahead of the parser. */
#define PIPE_LOOKAHEAD (4 << 20)
#define FILE_BUFFER_SIZE (128 << 10)

/* With NUL bytes and no event this far in, it is some other kind of file. */
#define MAX_BINARY_START (1 << 20)

/* Time can step back a little: CPUs' clocks differ, and trace_pipe does not sort exactly. */
#define MAX_DISORDER NS_PER_S

#define DEDUP_SLOTS 1024

struct text_reader {
	struct source source;
	struct input in;
	struct lines lines;
	u64 fill_at; /* the offset from which a line needs more read ahead of it */
	bool is_paused; /* the pipe has nothing more for now */
	bool has_ended;

	struct line line;
	struct columns columns;
	u64 line_number;
	bool is_held; /* the line is an event that is still to be yielded */
	size_t widest;

	bool is_trace; /* it has an event, or a tool's heading */
	bool has_time;
	bool has_zeros;
	bool has_gap; /* events since @last_ts are unreadable */
	s64 last_ts;
	struct event event;

	struct remarks remarks;
	struct dedup dedup[DEDUP_SLOTS]; /* by CPU */
	struct line_cursor cursor;
	struct line_cursor peek;
	struct loss_lookahead lookahead;
	struct catalog catalog;
};

static struct text_reader *to_text(struct source *src)
{
	return container_of(src, struct text_reader, source);
}

static void text_fill(struct text_reader *text)
{
	struct lines *lines = &text->lines;
	bool is_pipe = !text->in.size;

	text->is_paused = !lines_fill(lines, text->cursor.offset, text->is_paused);
	text->source.bytes_done = input_progress(&text->in);
	text->fill_at = lines_end(lines);
	if (!text->is_paused && !lines->at_end)
		text->fill_at -= is_pipe ? PIPE_LOOKAHEAD : 2 * LINE_MAX_LEN;
	if (is_pipe)
		lookahead_lines(&text->lookahead, lines);
}

static void not_understood(struct text_reader *text)
{
	if (!text->source.unparsed++)
		text->remarks.first_unparsed = text->line_number;
	text->remarks.ends_open = text->line.unterminated;
}

/* The line after the current one, if it has been read yet. */
static bool peek(struct text_reader *text, struct line *line, struct columns *columns,
		 enum line_kind *kind)
{
	text->peek.offset = text->cursor.offset;
	text->peek.in_long_line = false;
	if (!lines_take(&text->lines, &text->peek, line))
		return false;
	*columns = (struct columns){ 0 };
	*kind = columns_parse(columns, line->text);
	return true;
}

/* A first line that lacks its padding may lack the start of its task's name too. */
static void check_first_comm(struct text_reader *text)
{
	struct columns *first = &text->columns;
	enum line_kind kind;
	struct columns second;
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

static void start_clock(struct text_reader *text)
{
	struct trace_info *info = &text->source.info;

	trace_info_set_clock(info, span_of(text->columns.is_counter ? "counter" : ""));
	info->base_ns = text->last_ts = text->columns.ts;
	text->has_time = text->is_trace = true;
	if (text->line_number == 1)
		check_first_comm(text);
}

static void note_zeros(struct text_reader *text)
{
	text->has_zeros = true;
	text->has_gap = text->has_time;
	source_damaged(&text->source, text->line.offset, "line %" PRIu64 " has zeroed bytes",
		       text->line_number);
}

/* True if the line is an event. */
static inline bool classify(struct text_reader *text)
{
	enum line_kind kind = columns_parse(&text->columns, text->line.text);

	if (likely(kind == LINE_EVENT)) {
		if (unlikely(!text->has_time))
			start_clock(text);
		if (text->columns.is_counter != text->source.info.timed)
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
static inline bool advance(struct text_reader *text)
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
static bool is_wrapped(struct text_reader *text, struct catalog_entry *entry)
{
	struct span payload = text->columns.payload;
	char joined[2 * LINE_MAX_LEN];
	enum line_kind kind;
	struct columns columns;
	struct line next;

	if (!entry->nr_forms || !peek(text, &next, &columns, &kind) || kind != LINE_UNKNOWN)
		return false;
	memcpy(mempcpy(joined, payload.ptr, payload.len), next.text.ptr, next.text.len);
	return catalog_read(&text->catalog, entry,
			    (struct span){ joined, payload.len + next.text.len }, false);
}

static const struct event *yield_loss(struct text_reader *text, s32 cpu, s64 from, s64 until,
				      s64 lost)
{
	text->event = (struct event){
		.kind = EVENT_LOSS, .cpu = cpu, .ts = MIN(from, until), .until = until, .lost = lost
	};
	return &text->event;
}

static inline void take_time(struct text_reader *text)
{
	s64 ts = text->columns.ts;

	if (unlikely(ts < text->last_ts - MAX_DISORDER) && !text->remarks.first_backwards)
		text->remarks.first_backwards = text->line_number;
	text->last_ts = MAX(text->last_ts, ts);
}

static inline const struct event_type *read_fields(struct text_reader *text,
						   struct catalog_entry *entry, bool is_widest)
{
	if (unlikely(is_widest) && is_wrapped(text, entry))
		return NULL;
	return catalog_read(&text->catalog, entry, text->columns.payload, text->line.unterminated);
}

/*
 * If no line of an event is readable, it counts as not enabled. If others were, this
 * line is a loss: otherwise its request's time would go to the wrong phase.
 */
static const struct event *drop_event(struct text_reader *text, const struct catalog_entry *entry)
{
	const struct columns *columns = &text->columns;

	not_understood(text);
	if (!entry || !entry->was_read || text->line.unterminated)
		return NULL;
	return yield_loss(text, columns->origin.cpu, columns->ts, columns->ts, 1);
}

static inline bool is_duplicate(struct text_reader *text, const struct event *ev)
{
	bool has_number = ev->type->nr_fields > 1 && ev->type->fields[1].kind == FIELD_NUMBER;

	return dedup_match(&text->dedup[(u32)ev->cpu % DEDUP_SLOTS], ev,
			   has_number ? load64(ev->data + RECORD_SLOT_SIZE, false) : 0,
			   text->columns.origin.instance);
}

/* What the held line gives; NULL if nothing that is wanted. */
static inline const struct event *take_event(struct text_reader *text)
{
	const struct columns *columns = &text->columns;
	struct catalog_entry *entry = catalog_find(&text->catalog, columns->system, columns->name);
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
		.cpu = columns->origin.cpu,
		.ts = columns->ts,
		.type = type,
		.data = text->catalog.record.data,
		.size = text->catalog.record.size,
		.pid = columns->origin.pid,
	};
	text->event.duplicate = is_duplicate(text, &text->event);
	return &text->event;
}

static const struct event *yield_placed_loss(struct text_reader *text,
					     const struct placed_loss *placed)
{
	const struct event *loss = &placed->loss;

	if (!text->in.size && loss->ts < text->last_ts && placed->offset < text->lines.offset &&
	    !text->remarks.first_late_loss)
		text->remarks.first_late_loss = text->line_number;
	return yield_loss(text, loss->cpu, loss->ts, loss->until, loss->lost);
}

static void write_notice(struct text_reader *text)
{
	struct source *src = &text->source;

	text->remarks.nr_unparsed = src->unparsed;
	remarks_write(&text->remarks, src->name, &src->notice);
}

static const struct event *yield_quiet(struct text_reader *text)
{
	text->event = (struct event){ .kind = EVENT_QUIET, .cpu = -1, .ts = text->last_ts };
	return &text->event;
}

static const struct event *finish(struct text_reader *text)
{
	const struct placed_loss *placed = lookahead_take(&text->lookahead, UINT64_MAX);

	if (placed)
		return yield_placed_loss(text, placed);
	if (text->has_ended)
		return NULL;
	if (text->has_gap) {
		text->has_gap = false;
		return yield_loss(text, -1, text->last_ts, TIME_MAX, NONE);
	}
	text->has_ended = true;
	input_report_fault(&text->in, &text->source.damage);
	write_notice(text);
	return yield_quiet(text);
}

static const struct event *text_next(struct source *src)
{
	struct text_reader *text = to_text(src);
	const struct event *ev = NULL;

	while (!ev) {
		const struct placed_loss *placed;

		if (!advance(text))
			return text->is_paused ? yield_quiet(text) : finish(text);
		placed = lookahead_take(&text->lookahead, text->line.offset);
		if (unlikely(placed))
			return yield_placed_loss(text, placed);
		if (unlikely(text->has_gap)) {
			text->has_gap = false;
			return yield_loss(text, -1, text->last_ts, text->columns.ts, NONE);
		}
		ev = take_event(text);
	}
	return ev;
}

static const char *text_comm(struct source *src, const struct event *ev UNUSED)
{
	const struct origin_columns *origin = &to_text(src)->columns.origin;

	return *origin->comm ? origin->comm : NULL;
}

static void text_close(struct source *src)
{
	struct text_reader *text = to_text(src);

	catalog_clear(&text->catalog);
	lookahead_clear(&text->lookahead);
	lines_clear(&text->lines);
	input_close(&text->in);
	free(text);
}

static const struct source_ops text_ops = {
	.next = text_next,
	.comm = text_comm,
	.close = text_close,
};

static const char *refusal(struct span head)
{
	static const char *const packings[][2] = {
		{ "\xfd\x37zXZ", "it is compressed; unpack it with: xz -d" },
		{ "BZh9", "it is compressed; unpack it with: bzip2 -d" },
		{ "\x04\x22\x4d\x18", "it is compressed; unpack it with: lz4 -d" },
		{ "PK\x03\x04", "it is compressed; unpack it with: unzip" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(packings); i++)
		if (span_starts(head, packings[i][0]))
			return packings[i][1];
	if (head.len > 257 && span_starts(span_from(head, 257), "ustar"))
		return "it is an archive; unpack it with: tar -xf";
	return NULL;
}

static int find_first_event(struct text_reader *text, struct error *err)
{
	const char *wrong;

	text_fill(text);
	wrong = refusal((struct span){ text->lines.buf, text->lines.len });
	if (wrong)
		return fail(err, "%s: %s", text->in.name, wrong);
	if (advance(text) || (text->is_trace && !text->has_zeros))
		return 0;
	input_report_fault(&text->in, err);
	return fail(err, "%s: offset 0: not a trace.dat, a perf.data or a trace in text%s",
		    text->in.name,
		    text->has_zeros ? "" :
				      ": no line is an event as tracefs, trace-cmd report or perf "
				      "script print it");
}

struct source *text_open(struct input *in, const struct source_config *config, struct error *err)
{
	struct text_reader *text = xcalloc(1, sizeof(*text));

	text->in = *in;
	text->source.ops = &text_ops;
	text->source.name = in->name;
	text->source.info.timed = true;
	text->source.bytes_total = in->size;
	catalog_init(&text->catalog, config);
	lines_init(&text->lines, &text->in, in->size ? FILE_BUFFER_SIZE : 2 * PIPE_LOOKAHEAD);
	if (find_first_event(text, err)) {
		text_close(&text->source);
		return NULL;
	}
	if (in->size)
		lookahead_file(&text->lookahead, &text->in);
	return &text->source;
}
