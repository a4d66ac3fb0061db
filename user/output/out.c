// SPDX-License-Identifier: GPL-2.0
#include "output/out.h"

#include <endian.h>
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_PRINTF_LEN 2048
#define E8 100000000ULL

void out_init(struct out *out, int fd)
{
	out->fd = fd;
	out->error = 0;
	out->patience_ms = -1;
	out->pos = out->buffer;
}

static void await_room(struct out *out)
{
	if (!poll(&(struct pollfd){ .fd = out->fd, .events = POLLOUT }, 1, out->patience_ms))
		out->error = ETIMEDOUT;
}

void out_flush(struct out *out)
{
	for (const char *from = out->buffer; from < out->pos && !out->error;) {
		ssize_t done = write(out->fd, from, out->pos - from);

		if (done >= 0)
			from += done;
		else if (errno == EAGAIN)
			await_room(out);
		else if (errno != EINTR)
			out->error = errno;
	}
	out->pos = out->buffer;
}

/* The eight digits of @value, the first in the low byte. Each step splits all parts at once. */
static inline u64 eight_digits(u32 value)
{
	u64 fours = value / 10000 | (u64)(value % 10000) << 32;
	u64 hundreds = fours * 10486 >> 20 & 0x0000007f0000007f;
	u64 twos = (fours - 100 * hundreds) << 16 | hundreds;
	u64 tens = twos * 103 >> 10 & 0x000f000f000f000f;

	return (twos - 10 * tens) << 8 | tens;
}

/* Always stores eight bytes. */
static inline char *put_digits(char *to, u64 digits, unsigned int zeros_to_skip)
{
	u64 text = htole64((digits | 0x3030303030303030) >> 8 * zeros_to_skip);

	memcpy(to, &text, sizeof(text));
	return to + sizeof(text) - zeros_to_skip;
}

/* @value has from one to eight digits, and is not 0. */
static inline char *put_short(char *to, u32 value)
{
	u64 digits = eight_digits(value);

	return put_digits(to, digits, __builtin_ctzll(digits) / 8);
}

char *put_large(char *to, u64 value)
{
	if (likely(value < E8))
		return put_short(to, value);
	if (likely(value < E8 * E8)) {
		to = put_short(to, value / E8);
	} else {
		to = put_short(to, value / E8 / E8);
		to = put_digits(to, eight_digits(value / E8 % E8), 0);
	}
	return put_digits(to, eight_digits(value % E8), 0);
}

char *put_xid(char *to, u32 xid)
{
	to = put_literal(to, "0x");
	for (int shift = 28; shift >= 0; shift -= 4)
		*to++ = "0123456789abcdef"[xid >> shift & 0xf];
	return to;
}

void out_bytes(struct out *out, const char *bytes, size_t len)
{
	while (len) {
		size_t part = MIN(len, OUT_BUFFER_SIZE);

		out->pos = put_bytes(out_reserve(out, part), bytes, part);
		bytes += part;
		len -= part;
	}
}

void out_printf(struct out *out, const char *format, ...)
{
	char *to = out_reserve(out, MAX_PRINTF_LEN);
	va_list args;
	int len;

	va_start(args, format);
	len = vsnprintf(to, MAX_PRINTF_LEN, format, args);
	va_end(args);
	if (len > 0)
		out->pos += MIN(len, MAX_PRINTF_LEN - 1);
}

void out_real(struct out *out, double value, const char *instead)
{
	if (isfinite(value))
		out_printf(out, fabs(value) < 1e9 ? "%.9g" : "%.0f", value);
	else
		out_string(out, instead);
}
