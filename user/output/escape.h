/* SPDX-License-Identifier: GPL-2.0 */
/* Text from a trace is not trusted. These make it inert: a terminal or parser only shows it. */
#ifndef OUTPUT_ESCAPE_H
#define OUTPUT_ESCAPE_H

#include "output/out.h"

#define NOT_UTF8 UINT32_MAX
#define ESCAPED_BYTE_SIZE 4

#define SHORT_NAME 64

/* Digits, letters and . / : _ need no escape in JSON or CSV. */
static inline bool is_name_char(char c)
{
	static const bool table[256] = {
		['.' ... ':'] = true,
		['A' ... 'Z'] = true,
		['_'] = true,
		['a' ... 'z'] = true,
	};

	return table[(u8)c];
}

/* Take one character from @text, which is not empty; or one byte, and return NOT_UTF8. */
u32 utf8_take(struct span *text);

/* For a terminal: whatever is not inert becomes \xNN, a byte at a time. */
void out_text(struct out *out, struct span text);

/* The same into memory, which has room for ESCAPED_BYTE_SIZE times as much. */
char *put_text(char *to, struct span text);

/* The characters that out_text() would write. */
int text_width(struct span text);

/* A JSON string, quotes included. Bytes that are not UTF-8 become U+FFFD. */
void out_json_span(struct out *out, struct span text);

/* The same, or null. */
void out_json_string(struct out *out, const char *text);

#endif
