/* SPDX-License-Identifier: GPL-2.0 */
/* Lines of text of a fixed width, for a terminal or a pipe. Text from a trace stays inert. */
#ifndef OUTPUT_TOP_SCREEN_H
#define OUTPUT_TOP_SCREEN_H

#include "output/out.h"

#define SCREEN_MAX_WIDTH 400

enum line_style {
	LINE_PLAIN,
	LINE_HEADING,
	LINE_SELECTED,
	LINE_ALERT,
};

struct screen_line {
	enum line_style style;
	int columns;
	size_t len;
	char text[4 * SCREEN_MAX_WIDTH + 1];
};

struct screen {
	int width;
	int height; /* further lines are dropped */
	struct screen_line *lines;
	int nr_lines;
};

enum alignment {
	ALIGN_LEFT,
	ALIGN_RIGHT,
	ALIGN_PATH, /* to the left; if it is too long, its start is cut and not its end */
};

void screen_init(struct screen *screen, int width, int height);
void screen_free(struct screen *screen);
void screen_new_line(struct screen *screen, enum line_style style);

/* Add @text to the last line, in exactly @width columns and then a space. */
void screen_cell(struct screen *screen, const char *text, int width, enum alignment alignment);

/* Add as much of the text as fits on the last line. */
void screen_printf(struct screen *screen, const char *format, ...) PRINTF(2, 3);

/* Add @text on at most @max_lines new lines, broken at spaces. */
void screen_paragraph(struct screen *screen, const char *text, int indent, int max_lines);

void screen_write(const struct screen *screen, struct out *out);

#endif
