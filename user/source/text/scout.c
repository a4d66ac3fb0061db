// SPDX-License-Identifier: GPL-2.0
#include "source/text/scout.h"

#include "util/alloc.h"

#define FILE_BUFFER_SIZE (128 << 10)
#define MAX_BUFFERS (1 << 16)

/* Beyond this, further losses widen the last one. */
#define MAX_FOUND (1 << 16)

/* Longer than any of the words that mark a loss. */
#define OVERLAP 32

struct last_event {
	u64 end; /* of its line */
	s64 ts;
};

static u64 buffer_of(const struct layout *layout)
{
	return (u64)layout->origin.instance << 32 | (u32)layout->origin.cpu;
}

static void note_event(struct scout *scout, u64 buffer, s64 ts)
{
	struct last_event *last = map_get(&scout->last_events, buffer);

	if (!last && scout->last_events.count < MAX_BUFFERS) {
		last = xcalloc(1, sizeof(*last));
		map_put(&scout->last_events, buffer, last);
	}
	if (last)
		*last = (struct last_event){ scout->cursor.offset, ts };
}

static void merge(struct sighting *into, const struct sighting *from)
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

static void insert(struct scout *scout, struct sighting sighting)
{
	size_t at;

	if (scout->taken == scout->nr_found)
		scout->taken = scout->nr_found = 0;
	if (scout->nr_found == MAX_FOUND)
		merge(&sighting, &scout->found[--scout->nr_found]);
	if (!scout->found)
		scout->found = xrealloc(NULL, MAX_FOUND, sizeof(*scout->found));
	for (at = scout->nr_found++; at > scout->taken; at--) {
		if (scout->found[at - 1].offset <= sighting.offset)
			break;
		scout->found[at] = scout->found[at - 1];
	}
	scout->found[at] = sighting;
}

static void close_gap(struct scout *scout, s64 until)
{
	struct sighting *open = &scout->open;

	open->loss.until = until;
	open->loss.ts = MIN(open->loss.ts, until);
	insert(scout, *open);
	note_event(scout, open->buffer, until);
	scout->is_open = false;
}

static void open_gap(struct scout *scout)
{
	const struct layout *layout = &scout->layout;
	const struct last_event *last = map_get(&scout->last_events, buffer_of(layout));
	struct sighting sighting = {
		.offset = last ? last->end : 0,
		.buffer = buffer_of(layout),
		.loss = { .kind = EVENT_LOSS, .cpu = layout->origin.cpu, .lost = layout->lost },
	};

	sighting.loss.ts = last ? last->ts : 0;
	if (scout->is_open)
		merge(&sighting, &scout->open);
	scout->open = sighting;
	scout->is_open = true;
	if (layout->ts != NONE)
		close_gap(scout, layout->ts);
}

static void pass_event(struct scout *scout)
{
	const struct layout *layout = &scout->layout;

	scout->has_events = true;
	if (scout->is_open)
		close_gap(scout, layout->ts);
	note_event(scout, buffer_of(layout), layout->ts);
}

void scout_lines(struct scout *scout, const struct lines *lines)
{
	struct line line;

	while (lines_take(lines, &scout->cursor, &line)) {
		enum line_kind kind = layout_parse(&scout->layout, line.text);

		if (kind == LINE_EVENT) {
			pass_event(scout);
		} else if (kind == LINE_LOSS) {
			if (line.unterminated && scout->layout.ts != NONE)
				scout->layout.lost = NONE;
			open_gap(scout);
		}
	}
	if (lines->at_end && scout->is_open && scout->has_events)
		close_gap(scout, TIME_MAX);
}

static bool may_have_loss(struct input *in)
{
	char *buf = xcalloc(1, OVERLAP + FILE_BUFFER_SIZE + LINE_SLACK);
	struct stream *stream = stream_open(in);
	bool found = false;
	size_t len;

	while (!found && (len = stream_read(stream, buf + OVERLAP, FILE_BUFFER_SIZE))) {
		len = MIN(len, FILE_BUFFER_SIZE);
		found = layout_may_have_loss((struct span){ buf, OVERLAP + len });
		memmove(buf, buf + len, OVERLAP);
	}
	stream_close(stream);
	free(buf);
	return found;
}

void scout_file(struct scout *scout, struct input *in)
{
	struct lines lines;

	if (!may_have_loss(in))
		return;
	lines_init(&lines, in, FILE_BUFFER_SIZE);
	while (!lines.at_end) {
		lines_fill(&lines, scout->cursor.offset, true);
		scout_lines(scout, &lines);
	}
	lines_clear(&lines);
}

void scout_clear(struct scout *scout)
{
	map_clear(&scout->last_events, free);
	free(scout->found);
}
