// SPDX-License-Identifier: GPL-2.0
#include "source/text/lines.h"

#include "source/text/scan.h"
#include "util/alloc.h"
#include "util/clock.h"

/* How long lines from a slow pipe wait for the ones that follow them. */
#define PAUSE_NS (500 * NS_PER_MS)

#define NO_BREAK_SPACE "\xc2\xa0"
#define LATIN1_NO_BREAK_SPACE '\xa0'
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ESCAPE "\033["

typedef signed char bytes16 __attribute__((vector_size(16)));

void lines_init(struct lines *lines, struct input *in, size_t size)
{
	*lines = (struct lines){
		.in = in,
		.buf = xcalloc(1, size + LINE_SLACK),
		.size = size,
	};
}

void lines_clear(struct lines *lines)
{
	free(lines->buf);
	*lines = (struct lines){ 0 };
}

/* Whether it is all printable ASCII and line ends. Reads on to a multiple of 16 bytes. */
static bool is_plain(const char *text, size_t len)
{
	bytes16 odd = { 0 };
	u64 halves[2];

#pragma GCC unroll 4
	for (size_t i = 0; i < len; i += sizeof(bytes16)) {
		bytes16 bytes;

		memcpy(&bytes, text + i, sizeof(bytes));
		odd |= (bytes < ' ') & ~((bytes == '\n') | (bytes == '\r'));
	}
	memcpy(halves, &odd, sizeof(halves));
	return !(halves[0] | halves[1]);
}

static bool read_until_full(struct lines *lines, bool wait)
{
	s64 deadline = NONE;

	while (!lines->at_end && lines->size - lines->len >= INPUT_MIN_READ) {
		size_t got;

		if (!wait && deadline == NONE)
			deadline = monotonic_ns() + PAUSE_NS;
		if (!wait && !input_wait(lines->in, deadline))
			return false;
		got = input_read(lines->in, lines->buf + lines->len, lines->size - lines->len);
		lines->len += got;
		lines->at_end = !got;
		wait = false;
	}
	return true;
}

/* A carriage return by itself ends a line too. The last byte is judged by the next fill. */
static void convert_returns(char *text, size_t len)
{
	const char *end = text + len;

	for (char *at = text; (at = memchr(at, '\r', end - at)) && at + 1 < end; at++)
		if (at[1] != '\n' && at[1] != '\r')
			*at = '\n';
}

bool lines_fill(struct lines *lines, u64 keep, bool wait)
{
	size_t dropped = keep - lines->offset;
	size_t judged;
	bool is_full;

	lines->len -= dropped;
	lines->offset = keep;
	memmove(lines->buf, lines->buf + dropped, lines->len);
	judged = lines->len - !!lines->len;
	is_full = read_until_full(lines, wait);
	convert_returns(lines->buf + judged, lines->len - judged);
	memset(lines->buf + lines->len, '\n', LINE_SLACK);
	lines->is_plain = is_plain(lines->buf, lines->len);
	return is_full;
}

/* The length of the colour or erase sequence that starts @text, as grep writes them; or 0. */
static size_t escape_length(struct span text)
{
	size_t len = strlen(ESCAPE);

	if (!span_starts(text, ESCAPE))
		return 0;
	while (len < text.len && text.ptr[len] >= '0' && text.ptr[len] <= ';')
		len++;
	return len < text.len && (text.ptr[len] == 'm' || text.ptr[len] == 'K') ? len + 1 : 0;
}

static struct span tidy(struct span text, char *buf)
{
	char *to = buf;

	while (text.len) {
		size_t used = escape_length(text);

		if (span_starts(text, BYTE_ORDER_MARK)) {
			used = strlen(BYTE_ORDER_MARK);
		} else if (span_starts(text, NO_BREAK_SPACE)) {
			used = strlen(NO_BREAK_SPACE);
			*to++ = ' ';
		} else if (*text.ptr == LATIN1_NO_BREAK_SPACE && (to == buf || !(to[-1] & 0x80))) {
			used = 1;
			*to++ = ' ';
		} else if (!used) {
			used = 1;
			*to++ = (char)(*text.ptr == '\t' ? ' ' : *text.ptr);
		}
		text = span_from(text, used);
	}
	return (struct span){ buf, to - buf };
}

static struct span unquote(struct span text)
{
	while (scan_literal(&text, ">") || scan_literal(&text, " >"))
		if (!span_starts(text, " >"))
			scan_literal(&text, " ");
	return text;
}

static inline void clean(const struct lines *lines, struct line_cursor *cursor, struct line *line)
{
	struct span text = line->text;

	if (unlikely(!lines->is_plain) && !is_plain(text.ptr, text.len)) {
		line->zeroed = memchr(text.ptr, '\0', text.len);
		if (!line->too_long)
			text = tidy(text, cursor->tidied);
	}
	if (unlikely(line->zeroed || line->too_long))
		text.len = 0;
	while (chop_char(&text, '\r'))
		;
	line->text = unquote(text);
	line->width = line->text.len;
	chop_blanks(&line->text);
}

bool lines_take(const struct lines *lines, struct line_cursor *cursor, struct line *line)
{
	const char *start = lines->buf + (cursor->offset - lines->offset);
	size_t left = lines_end(lines) - cursor->offset;
	const char *end = memchr(start, '\n', left);
	size_t len = end ? (size_t)(end - start) : left;

	if (unlikely(!end) && (!left || (!lines->at_end && left <= LINE_MAX_LEN)))
		return false;
	*line = (struct line){
		.text = { start, len },
		.offset = cursor->offset,
		.unterminated = !end && !(len && start[len - 1] == '\r'),
		.too_long = len > LINE_MAX_LEN || cursor->in_long_line,
	};
	cursor->offset += len + !!end;
	cursor->in_long_line = !end;
	clean(lines, cursor, line);
	return true;
}
