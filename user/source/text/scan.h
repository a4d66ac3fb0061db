/* SPDX-License-Identifier: GPL-2.0 */
/* Takes blanks, words and numbers from the front of a span. A failure leaves it as it was. */
#ifndef SOURCE_TEXT_SCAN_H
#define SOURCE_TEXT_SCAN_H

#include "util/span.h"

static inline bool is_digit(char c)
{
	return (u8)(c - '0') <= 9;
}

static inline bool is_name_char(char c)
{
	return (u8)((c | 0x20) - 'a') < 26 || c == '_' || is_digit(c);
}

static inline size_t scan_blanks(struct span *text)
{
	size_t len = 0;

	while (len < text->len && text->ptr[len] == ' ')
		len++;
	*text = span_from(*text, len);
	return len;
}

static inline bool scan_literal(struct span *text, const char *literal)
{
	if (!span_starts(*text, literal))
		return false;
	*text = span_from(*text, strlen(literal));
	return true;
}

/* These return the number of digits: 0 if there is none, or the value is above 64 bits. */
static inline size_t scan_decimal(struct span *text, u64 *value)
{
	size_t len = 0;
	u64 sum = 0;

	for (; len < text->len && is_digit(text->ptr[len]); len++) {
		u64 digit = text->ptr[len] - '0';

		if (unlikely(len >= 19) && sum > (UINT64_MAX - digit) / 10)
			return 0;
		sum = sum * 10 + digit;
	}
	*text = span_from(*text, len);
	*value = sum;
	return len;
}

static inline size_t scan_hex(struct span *text, u64 *value)
{
	size_t len = 0;
	u64 sum = 0;

	for (; len < text->len; len++) {
		char c = text->ptr[len];

		if (!is_digit(c) && (u8)(c - 'a') > 5)
			break;
		sum = sum << 4 | ((c & 0xf) + (c >> 6) * 9);
	}
	if (len > 16)
		return 0;
	*text = span_from(*text, len);
	*value = sum;
	return len;
}

#endif
