/* SPDX-License-Identifier: GPL-2.0 */
/* Takes blanks, words and numbers from the front of a span. A failure leaves it as it was. */
#ifndef SOURCE_TEXT_SCAN_H
#define SOURCE_TEXT_SCAN_H

#include "source/bytes.h"
#include "util/span.h"

/* For the few functions whose span must stay in registers. */
#define ALWAYS_INLINE inline __attribute__((always_inline))

#define EACH_BYTE(value) (0x0101010101010101ULL * (value))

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

/* These work on the end of a span instead. */
static inline char last_char(struct span text)
{
	return text.len ? text.ptr[text.len - 1] : '\0';
}

static inline size_t chop_blanks(struct span *text)
{
	size_t len = text->len;

	while (last_char(*text) == ' ')
		text->len--;
	return len - text->len;
}

static inline bool chop_char(struct span *text, char c)
{
	if (last_char(*text) != c)
		return false;
	text->len--;
	return true;
}

static inline struct span chop_word(struct span *text)
{
	size_t end = text->len;

	while (text->len && last_char(*text) != ' ')
		text->len--;
	return (struct span){ text->ptr + text->len, end - text->len };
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

/* The top bit of each byte that is ASCII and lies in [@low, @high]. */
static inline u64 bytes_between(u64 bytes, char low, char high)
{
	u64 ascii = bytes & EACH_BYTE(0x7f);

	return (ascii + EACH_BYTE(0x80 - low)) & ~(ascii + EACH_BYTE(0x7f - high)) & ~bytes &
	       EACH_BYTE(0x80);
}

/* Eight digits' values, the first in the lowest byte, are added up in pairs. */
static inline u64 join_digits(u64 digits, u64 base)
{
	digits = (digits * base + (digits >> 8)) & 0x00ff00ff00ff00ffULL;
	digits = (digits * base * base + (digits >> 16)) & 0x0000ffff0000ffffULL;
	return (u32)(digits * base * base * base * base + (digits >> 32));
}

/* Ids and fractions of a second are on every line, so these read their digits all at once. */
static inline bool scan_eight_hex(struct span *text, u64 *value)
{
	u64 bytes = text->len < 8 ? 0 : load64(text->ptr, HOST_IS_BIG_ENDIAN);
	u64 letters = bytes_between(bytes, 'a', 'f');

	if ((letters | bytes_between(bytes, '0', '9')) != EACH_BYTE(0x80))
		return false;
	*value = join_digits((bytes & EACH_BYTE(0xf)) + (letters >> 7) * 9, 16);
	*text = span_from(*text, 8);
	return true;
}

static inline bool scan_six_decimal(struct span *text, u64 *value)
{
	u64 bytes = text->len < 8 ? 0 : load64(text->ptr, HOST_IS_BIG_ENDIAN) << 16;

	if (bytes_between(bytes, '0', '9') != EACH_BYTE(0x80) << 16)
		return false;
	*value = join_digits(bytes & EACH_BYTE(0xf), 10);
	*text = span_from(*text, 6);
	return true;
}

#endif
