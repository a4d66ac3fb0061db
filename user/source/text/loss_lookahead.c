// SPDX-License-Identifier: GPL-2.0
#include "source/text/loss_lookahead.h"

#include "util/alloc.h"

#define FILE_BUFFER_SIZE (128 << 10)
#define MAX_BUFFERS (1 << 16)

/* Beyond this, further losses widen the last one. */
#define MAX_FOUND (1 << 16)

struct last_event {
	u64 end; /* of its line */
	s64 ts;
};

static u64 buffer_of(const struct columns *columns)
{
	return (u64)columns->origin.instance << 32 | (u32)columns->origin.cpu;
}

static void note_event(struct loss_lookahead *ahead, u64 buffer, s64 ts)
{
	struct last_event *last = map_get(&ahead->last_events, buffer);

	if (!last && ahead->last_events.count < MAX_BUFFERS) {
		last = xcalloc(1, sizeof(*last));
		map_put(&ahead->last_events, buffer, last);
	}
	if (last)
		*last = (struct last_event){ ahead->cursor.offset, ts };
}

static void merge(struct placed_loss *into, const struct placed_loss *from)
{
	struct event *loss = &into->loss;

	into->offset = MIN(into->offset, from->offset);
	loss->ts = MIN(loss->ts, from->loss.ts);
	loss->until = MAX(loss->until, from->loss.until);
	if (loss->cpu != from->loss.cpu)
		loss->cpu = -1;
	if (loss->lost == NONE || from->loss.lost == NONE)
		loss->lost = NONE;
	else
		loss->lost = MIN(loss->lost + from->loss.lost, TIME_MAX);
}

static void insert(struct loss_lookahead *ahead, struct placed_loss placed)
{
	size_t at;

	if (ahead->taken == ahead->nr_found)
		ahead->taken = ahead->nr_found = 0;
	if (ahead->nr_found == MAX_FOUND)
		merge(&placed, &ahead->found[--ahead->nr_found]);
	if (!ahead->found)
		ahead->found = xrealloc(NULL, MAX_FOUND, sizeof(*ahead->found));
	for (at = ahead->nr_found++; at > ahead->taken; at--) {
		if (ahead->found[at - 1].offset <= placed.offset)
			break;
		ahead->found[at] = ahead->found[at - 1];
	}
	ahead->found[at] = placed;
}

static void close_gap(struct loss_lookahead *ahead, s64 until)
{
	struct placed_loss *open = &ahead->open;

	open->loss.until = until;
	open->loss.ts = MIN(open->loss.ts, until);
	insert(ahead, *open);
	note_event(ahead, open->buffer, until);
	ahead->is_open = false;
}

static void open_gap(struct loss_lookahead *ahead)
{
	const struct columns *columns = &ahead->columns;
	const struct last_event *last = map_get(&ahead->last_events, buffer_of(columns));
	struct placed_loss placed = {
		.offset = last ? last->end : 0,
		.buffer = buffer_of(columns),
		.loss = { .kind = EVENT_LOSS, .cpu = columns->origin.cpu, .lost = columns->lost },
	};

	placed.loss.ts = last ? last->ts : 0;
	if (ahead->is_open)
		merge(&placed, &ahead->open);
	ahead->open = placed;
	ahead->is_open = true;
	if (columns->ts != NONE)
		close_gap(ahead, columns->ts);
}

static void pass_event(struct loss_lookahead *ahead)
{
	const struct columns *columns = &ahead->columns;

	ahead->has_events = true;
	if (ahead->is_open)
		close_gap(ahead, columns->ts);
	note_event(ahead, buffer_of(columns), columns->ts);
}

void lookahead_lines(struct loss_lookahead *ahead, const struct lines *lines)
{
	struct line line;

	while (lines_take(lines, &ahead->cursor, &line)) {
		enum line_kind kind = columns_parse(&ahead->columns, line.text);

		if (kind == LINE_EVENT) {
			pass_event(ahead);
		} else if (kind == LINE_LOSS) {
			if (line.unterminated && ahead->columns.ts != NONE)
				ahead->columns.lost = NONE;
			open_gap(ahead);
		}
	}
	if (lines->at_end && ahead->is_open && ahead->has_events)
		close_gap(ahead, TIME_MAX);
}

void lookahead_file(struct loss_lookahead *ahead, const struct input *file)
{
	struct lines lines;
	struct input in;

	input_reopen(&in, file);
	lines_init(&lines, &in, FILE_BUFFER_SIZE);
	while (!lines.at_end) {
		lines_fill(&lines, ahead->cursor.offset, true);
		lookahead_lines(ahead, &lines);
	}
	lines_clear(&lines);
	input_close(&in);
}

void lookahead_clear(struct loss_lookahead *ahead)
{
	map_clear(&ahead->last_events, free);
	free(ahead->found);
}
