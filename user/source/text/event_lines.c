// SPDX-License-Identifier: GPL-2.0
#include "source/text/event_lines.h"

#include <inttypes.h>

#include "source/text/scan.h"
#include "util/times.h"

/* A file's losses are found beforehand. A pipe's are found this far ahead of the parser. */
#define PIPE_LOOKAHEAD (4 << 20)
#define FILE_BUFFER_SIZE (128 << 10)

/* With NUL bytes and no event this far in, it is some other kind of file. */
#define MAX_BINARY_START (1 << 20)

/* Beside a tracing tool's lines, the kernel's log is only there to show other messages. */
static void judge_times(struct event_lines *text)
{
	text->times = survey_times(&text->lines);
	text->makes_times = text->times == TIMES_DELTA || text->times == TIMES_NONE;
	text->columns.log_events = text->times == TIMES_NONE   ? LOG_ALL_EVENTS :
				   text->times == TIMES_LOGGED ? LOG_TIMED_EVENTS :
								 LOG_NO_EVENTS;
	text->joiner.log_events = text->columns.log_events;
}

static void fill(struct event_lines *text)
{
	struct lines *lines = &text->lines;
	bool is_pipe = !text->in.size;

	text->is_paused = !lines_fill(lines, text->cursor.offset, text->is_paused);
	text->source->bytes_done = input_progress(&text->in);
	text->fill_at = lines_end(lines);
	if (!text->is_paused && !lines->at_end)
		text->fill_at -= is_pipe ? PIPE_LOOKAHEAD : 2 * LINE_MAX_LEN;
	if (is_pipe)
		lookahead_lines(&text->lookahead, lines);
	if (!text->has_event)
		judge_times(text);
}

/* A first line that lacks its padding may lack the start of its task's name too. */
static void check_first_comm(struct event_lines *text)
{
	struct line_cursor *peek = &text->joiner.peek;
	struct columns *first = &text->columns;
	struct columns second = { 0 };
	struct line line;

	peek->offset = text->cursor.offset;
	if (*text->line.text.ptr == ' ' || first->origin.instance ||
	    !lines_take(&text->lines, peek, &line) ||
	    columns_parse(&second, line.text) != LINE_EVENT ||
	    second.prefix_len <= first->prefix_len ||
	    (second.origin.pid == first->origin.pid &&
	     !strcmp(second.origin.comm, first->origin.comm)))
		return;
	first->origin.comm[0] = '\0';
	first->prefix_len = 0;
}

static void start_clock(struct event_lines *text)
{
	const char *clock = text->columns.is_counter ? "counter" : "";

	trace_info_set_clock(&text->source->info,
			     span_of(text->times == TIMES_NONE ? "none" : clock));
	text->has_event = true;
	if (text->place.number == 1)
		check_first_comm(text);
}

/* Delta times are added up. Lines without a time are numbered. */
static void make_time(struct event_lines *text)
{
	text->made_ts = time_add(text->made_ts, text->times == TIMES_DELTA ? text->columns.ts : 1);
	text->columns.ts = text->made_ts;
}

/* Nearly always, the next line has its time in the same columns as this one. */
static inline bool next_line_is_event(const struct event_lines *text)
{
	const struct lines *lines = &text->lines;
	const char *next = lines->buf + (text->cursor.offset - lines->offset);
	size_t end = text->columns.time_end;

	return end >= 8 && text->cursor.offset + end <= lines_end(lines) &&
	       bytes_between(load64(next + end - 8, HOST_IS_BIG_ENDIAN) << 16, '0', '9') ==
		       EACH_BYTE(0x80) << 16 &&
	       next[end - 2] == ':' && next[end - 1] == ' ';
}

static enum line_kind unwrap(struct event_lines *text, enum line_kind kind)
{
	size_t nr_lines;

	/* A line that was wrapped before the event's name has at least a CPU or a time. */
	if (kind != LINE_EVENT && (kind != LINE_UNKNOWN || !columns_may_start(text->line.text)))
		return kind;
	nr_lines = rejoin(&text->joiner, text->catalog, &text->lines, &text->cursor, &text->line,
			  kind == LINE_EVENT);
	text->nr_lines += nr_lines;
	return nr_lines ? columns_parse(&text->columns, text->line.text) : kind;
}

static void pass_other(struct event_lines *text, enum line_kind kind)
{
	const struct line *line = &text->line;

	text->place.run += !!line->text.len;
	text->has_heading |= kind == LINE_HEADING;
	text->after_elision |= kind == LINE_HEADING || kind == LINE_ELISION;
	if (line->zeroed) {
		text->has_zeros = true;
		text->after_zeros = text->has_event;
		source_damaged(text->source, line->offset, "line %" PRIu64 " has zeroed bytes",
			       text->place.number);
	}
	if (kind == LINE_EVENT || kind == LINE_UNKNOWN ||
	    ((line->zeroed || line->too_long) && (!line->unterminated || text->lines.at_end))) {
		remarks_add_unparsed(text->remarks, text->place.number, line->unterminated);
		text->source->unparsed++;
		text->after_prose = true;
		text->joiner.widest = 0;
	}
}

/* True if the line is an event. */
static inline bool classify(struct event_lines *text)
{
	enum line_kind kind = columns_parse(&text->columns, text->line.text);

	text->joiner.widest = MAX(text->joiner.widest, text->line.width);
	if (unlikely(kind != LINE_EVENT || !next_line_is_event(text)))
		kind = unwrap(text, kind);
	text->place.unterminated = text->line.unterminated;
	if (likely(kind == LINE_EVENT)) {
		if (unlikely(!text->has_event))
			start_clock(text);
		if (unlikely(text->makes_times))
			make_time(text);
		if (text->columns.is_counter != text->source->info.timed)
			return true;
	}
	pass_other(text, kind);
	return false;
}

bool event_lines_next(struct event_lines *text, bool may_pause)
{
	for (;;) {
		bool goes_on = text->cursor.in_long_line;

		if (likely(text->cursor.offset < text->fill_at) &&
		    lines_take(&text->lines, &text->cursor, &text->line)) {
			text->nr_lines += !goes_on;
			text->place.number = text->nr_lines;
			if (classify(text))
				return true;
			continue;
		}
		if (text->lines.at_end || (text->is_paused && may_pause) ||
		    (!text->has_event && text->has_zeros && text->cursor.offset > MAX_BINARY_START))
			return false;
		fill(text);
	}
}

void event_lines_init(struct event_lines *text, struct input *in)
{
	text->in = *in;
	lines_init(&text->lines, &text->in, in->size ? FILE_BUFFER_SIZE : 2 * PIPE_LOOKAHEAD);
	fill(text);
}

void event_lines_clear(struct event_lines *text)
{
	lookahead_clear(&text->lookahead);
	lines_clear(&text->lines);
	input_close(&text->in);
}
