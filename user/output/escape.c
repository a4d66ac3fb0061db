// SPDX-License-Identifier: GPL-2.0
#include "output/escape.h"

#include "util/span.h"

u32 utf8_take(struct span *text)
{
	static const u32 smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const u8 *bytes = (const u8 *)text->ptr;
	size_t len = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	u32 character = bytes[0] & (0x7f >> len);
	size_t left = text->len;

	*text = span_from(*text, 1);
	if (bytes[0] < 0x80)
		return bytes[0];
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || len > left)
		return NOT_UTF8;
	for (size_t i = 1; i < len; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return NOT_UTF8;
		character = character << 6 | (bytes[i] & 0x3f);
	}
	if (character < smallest[len] || character > 0x10ffff ||
	    (character >= 0xd800 && character <= 0xdfff))
		return NOT_UTF8;
	*text = span_from(*text, len - 1);
	return character;
}

/* False for controls, and for the marks that break lines or reorder text. */
static bool is_inert(u32 character)
{
	if (character < 0xa0)
		return character >= ' ' && character < 0x7f;
	return character != NOT_UTF8 && character != 0x61c && character != 0x200e &&
	       character != 0x200f && !(character >= 0x2028 && character <= 0x202e) &&
	       !(character >= 0x2066 && character <= 0x2069);
}

void out_text(struct out *out, struct span text)
{
	const char *plain = text.ptr;

	while (text.len) {
		const char *at = text.ptr;

		if (is_inert(utf8_take(&text)))
			continue;
		out_bytes(out, plain, at - plain);
		for (; at < text.ptr; at++)
			out_printf(out, "\\x%02x", (u8)*at);
		plain = text.ptr;
	}
	if (plain != text.ptr)
		out_bytes(out, plain, text.ptr - plain);
}

char *put_text(char *to, struct span text)
{
	static const char digits[] = "0123456789abcdef";

	while (text.len) {
		const char *at = text.ptr;
		bool inert = is_inert(utf8_take(&text));

		for (; at < text.ptr && inert; at++)
			*to++ = *at;
		for (; at < text.ptr; at++) {
			to = put_literal(to, "\\x");
			*to++ = digits[(u8)*at >> 4];
			*to++ = digits[*at & 0xf];
		}
	}
	return to;
}

int text_width(struct span text)
{
	int width = 0;

	while (text.len) {
		const char *at = text.ptr;

		if (is_inert(utf8_take(&text)))
			width++;
		else
			width += (int)(text.ptr - at) * ESCAPED_BYTE_SIZE;
	}
	return width;
}

static void out_json_rest(struct out *out, struct span text)
{
	while (text.len) {
		const char *at = text.ptr;
		u32 character = utf8_take(&text);

		if (character == '"' || character == '\\')
			out_char(out, '\\');
		if (is_inert(character))
			out_bytes(out, at, text.ptr - at);
		else
			out_printf(out, "\\u%04x", character == NOT_UTF8 ? 0xfffd : character);
	}
	out_char(out, '"');
}

void out_json_span(struct out *out, struct span text)
{
	size_t limit = MIN(text.len, OUT_BUFFER_SIZE / 2);
	char *to = out_reserve(out, limit + 2);
	size_t i = 0;

	*to++ = '"';
	for (; i < limit; i++) {
		u8 c = text.ptr[i];

		if (unlikely(c < ' ' || c >= 0x7f || c == '"' || c == '\\'))
			break;
		to[i] = (char)c;
	}
	to[i] = '"';
	out->pos = to + i + (i == text.len);
	if (unlikely(i < text.len))
		out_json_rest(out, span_from(text, i));
}

/* Most texts are short names that need no escape. Those are copied in one pass. */
void out_json_string(struct out *out, const char *text)
{
	char *to = out_reserve(out, SHORT_NAME + 2);
	size_t i = 0;

	if (!text) {
		out->pos = put_literal(to, "null");
		return;
	}
	*to++ = '"';
	for (; i < SHORT_NAME && is_name_char(text[i]); i++)
		to[i] = text[i];
	to[i] = '"';
	if (text[i])
		out_json_span(out, span_of(text));
	else
		out->pos = to + i + 1;
}
