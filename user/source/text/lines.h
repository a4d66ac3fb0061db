/* SPDX-License-Identifier: GPL-2.0 */
/* Splits an input into lines, and undoes what mail and terminals do to them. */
#ifndef SOURCE_TEXT_LINES_H
#define SOURCE_TEXT_LINES_H

#include "source/input.h"

/* The kernel prints no event longer than 8 KiB. */
#define LINE_MAX_LEN (16 << 10)

/* This many bytes after a line's end can be read, though they mean nothing. */
#define LINE_SLACK 32

struct line {
	struct span text; /* without quoting, trailing blanks or newline */
	size_t width; /* with the trailing blanks */
	u64 offset; /* in the unpacked stream */
	bool unterminated;
	bool zeroed; /* it has NUL bytes, and no text */
	bool too_long; /* it has no text either */
};

/* A place in the buffer of a struct lines. */
struct line_cursor {
	u64 offset;
	bool in_long_line;
	char tidied[LINE_MAX_LEN + LINE_SLACK];
};

struct lines {
	struct input *in;
	char *buf;
	size_t size;
	size_t len;
	u64 offset; /* of the buffer's first byte */
	bool is_plain; /* no line in the buffer needs tidying */
	bool at_end;
};

void lines_init(struct lines *lines, struct input *in, size_t size);
void lines_clear(struct lines *lines);

/*
 * Drop what precedes @keep, and read until the buffer is full. False if a pipe
 * has paused before that. With @wait, a pause counts only after the first bytes.
 */
bool lines_fill(struct lines *lines, u64 keep, bool wait);

/* False if no whole line is left in the buffer. The text is valid until the next fill. */
bool lines_take(const struct lines *lines, struct line_cursor *cursor, struct line *line);

static inline u64 lines_end(const struct lines *lines)
{
	return lines->offset + lines->len;
}

#endif
