/* SPDX-License-Identifier: GPL-2.0 */
/* Buffered output, with the number formats that printf is too slow for. */
#ifndef OUTPUT_OUT_H
#define OUTPUT_OUT_H

#include <string.h>

#include "util/base.h"

#define OUT_BUFFER_SIZE (64 << 10)

/* Room for any number that put_unsigned() or put_signed() writes. */
#define OUT_NUMBER_SIZE 24

struct out {
	int fd;
	int error; /* the errno of the first failed write; later output is dropped */
	int patience_ms; /* with a non-blocking @fd that takes nothing; -1 for no limit */
	char *pos;
	char buffer[OUT_BUFFER_SIZE];
};

void out_init(struct out *out, int fd);
void out_flush(struct out *out);

/* Where up to @len bytes, at most OUT_BUFFER_SIZE, can go. Set @out->pos after them. */
static inline char *out_reserve(struct out *out, size_t len)
{
	if (unlikely(len > (size_t)(out->buffer + OUT_BUFFER_SIZE - out->pos)))
		out_flush(out);
	return out->pos;
}

static inline char *put_bytes(char *to, const char *bytes, size_t len)
{
	memcpy(to, bytes, len);
	return to + len;
}

#define put_literal(to, literal) put_bytes(to, "" literal, sizeof(literal) - 1)

/* @value is at least 10. It may change up to seven bytes after the number. */
char *put_large(char *to, u64 value);

static inline char *put_unsigned(char *to, u64 value)
{
	*to = (char)('0' + value);
	return value < 10 ? to + 1 : put_large(to, value);
}

static inline char *put_signed(char *to, s64 value)
{
	*to = '-';
	return put_unsigned(to + (value < 0), value < 0 ? -(u64)value : (u64)value);
}

/* "0x" and eight digits. */
char *put_xid(char *to, u32 xid);

void out_bytes(struct out *out, const char *bytes, size_t len);
void out_printf(struct out *out, const char *format, ...) PRINTF(2, 3);

/* Nine significant digits at most, or @instead for a value that is not finite. */
void out_real(struct out *out, double value, const char *instead);

static inline void out_string(struct out *out, const char *text)
{
	out_bytes(out, text, strlen(text));
}

static inline void out_char(struct out *out, char c)
{
	*out_reserve(out, 1) = c;
	out->pos++;
}

#endif
