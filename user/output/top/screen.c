// SPDX-License-Identifier: GPL-2.0
#include "output/top/screen.h"

#include <stdarg.h>
#include <stdio.h>
#include <wchar.h>

#include "output/escape.h"
#include "util/alloc.h"
#include "util/span.h"

#define TEXT_SIZE 1024
#define CUT_MARK "~"

void screen_init(struct screen *screen, int width, int height)
{
	*screen = (struct screen){ .width = MIN(width, SCREEN_MAX_WIDTH), .height = height };
}

void screen_free(struct screen *screen)
{
	free(screen->lines);
}

/* Past the screen's height, each new line replaces a last one that is never shown. */
void screen_new_line(struct screen *screen, enum line_style style)
{
	if (screen->nr_lines <= screen->height)
		(void)APPEND(screen->lines, screen->nr_lines);
	screen->lines[screen->nr_lines - 1] = (struct screen_line){ .style = style };
}

/* Take one character. One that combines with another counts too, which bounds a line's bytes. */
static int take_columns(struct span *text)
{
	int columns = wcwidth((wchar_t)utf8_take(text));

	return MAX(columns, 1);
}

static int columns_of(struct span text)
{
	int columns = 0;

	while (text.len)
		columns += take_columns(&text);
	return columns;
}

/* Add inert @text, up to the column @end. */
static void add(struct screen *screen, struct span text, int end)
{
	struct screen_line *line = &screen->lines[screen->nr_lines - 1];

	while (text.len) {
		const char *from = text.ptr;
		int columns = take_columns(&text);

		if (line->columns + columns > MIN(end, screen->width))
			break;
		memcpy(line->text + line->len, from, text.ptr - from);
		line->len += text.ptr - from;
		line->columns += columns;
	}
}

static void pad(struct screen *screen, int end)
{
	while (screen->lines[screen->nr_lines - 1].columns < MIN(end, screen->width))
		add(screen, span_of(" "), end);
}

static struct span make_inert(char buffer[ESCAPED_BYTE_SIZE * TEXT_SIZE], const char *text)
{
	char *end = put_text(buffer, (struct span){ text, strnlen(text, TEXT_SIZE) });

	return (struct span){ buffer, end - buffer };
}

void screen_cell(struct screen *screen, const char *text, int width, enum alignment alignment)
{
	char buffer[ESCAPED_BYTE_SIZE * TEXT_SIZE];
	struct span inert = make_inert(buffer, text);
	int end = screen->lines[screen->nr_lines - 1].columns + width;
	int columns = columns_of(inert);

	if (columns > width && alignment == ALIGN_PATH) {
		add(screen, span_of(CUT_MARK), end);
		while (inert.len && columns >= width)
			columns -= take_columns(&inert);
	} else if (columns > width) {
		add(screen, inert, end - 1);
		inert = span_of(CUT_MARK);
	} else if (alignment == ALIGN_RIGHT) {
		pad(screen, end - columns);
	}
	add(screen, inert, end);
	pad(screen, end + 1);
}

void screen_printf(struct screen *screen, const char *format, ...)
{
	char buffer[ESCAPED_BYTE_SIZE * TEXT_SIZE];
	char text[TEXT_SIZE];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	add(screen, make_inert(buffer, text), screen->width);
}

void screen_paragraph(struct screen *screen, const char *text, int indent, int max_lines)
{
	char buffer[ESCAPED_BYTE_SIZE * TEXT_SIZE];
	struct span rest = make_inert(buffer, text);
	int room = screen->width - (int)strlen(" ...");
	int columns = room;

	while (rest.len) {
		struct span word = span_take(&rest, ' ');

		if (columns + 1 + columns_of(word) <= room) {
			pad(screen, columns + 1);
		} else if (max_lines-- > 0) {
			screen_new_line(screen, LINE_PLAIN);
			pad(screen, indent);
		} else {
			screen_printf(screen, " ...");
			return;
		}
		add(screen, word, screen->width);
		columns = screen->lines[screen->nr_lines - 1].columns;
	}
}

void screen_write(const struct screen *screen, struct out *out)
{
	for (int i = 0; i < MIN(screen->nr_lines, screen->height); i++) {
		const struct screen_line *line = &screen->lines[i];
		size_t len = line->len;

		while (len && line->text[len - 1] == ' ')
			len--;
		out_bytes(out, line->text, len);
		out_char(out, '\n');
	}
}
