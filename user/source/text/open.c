// SPDX-License-Identifier: GPL-2.0
/* Tells a trace in text from a packed capture, an archive and any other file. */
#include <inttypes.h>

#include "source/text/packed.h"
#include "source/text/text.h"
#include "util/span.h"

static bool is_tar(struct span head)
{
	const size_t magic_offset = 257;

	return head.len > magic_offset && span_starts(span_from(head, magic_offset), "ustar");
}

static int check_is_trace(struct text *text, struct error *err)
{
	const char *name = text->in.name;

	if (is_tar(lines_buffered(&text->lines)))
		return fail(err, "%s: it is an archive; unpack it with: tar -xf", name);
	if (text_find_event(text) || (text->is_trace && !text->has_zeros))
		return 0;
	if (stream_fault(text->lines.stream))
		return fail(err, "%s: offset %" PRIu64 ": %s", name,
			    stream_position(text->lines.stream), stream_fault(text->lines.stream));
	if (text->has_zeros)
		return fail(err, "%s: offset 0: not a trace.dat, a perf.data or a trace in text",
			    name);
	return fail(err,
		    "%s: offset 0: not a trace.dat, a perf.data or a trace in text: no line is an "
		    "event as tracefs, trace-cmd report or perf script print it",
		    name);
}

static struct source *text_open(struct input *in, const struct source_config *config,
				struct error *err)
{
	struct source *src = NULL;
	struct text *text;
	struct span head;

	if (!stream_can_read(in)) {
		error_set(err, "%s: it is compressed; unpack it with: %s", in->name,
			  stream_unpacker(in));
		input_close(in);
		return NULL;
	}
	text = text_create(in, config);
	do
		text_fill(text);
	while (text->is_paused && stream_unpacker(in) && text->lines.len < INPUT_HEAD_SIZE);

	head = lines_buffered(&text->lines);
	if (stream_unpacker(in) && packed_container(head)) {
		src = packed_open(&text->in, head, text->lines.stream, config, err);
	} else if (!check_is_trace(text, err)) {
		if (in->seekable)
			scout_file(&text->scout, &text->in);
		return &text->source;
	}
	source_close(&text->source);
	return src;
}

/* Prose can come first, so the first bytes rule nothing out. */
static bool text_matches(const struct input *in UNUSED)
{
	return true;
}

const struct container text_container = { .matches = text_matches, .open = text_open };
