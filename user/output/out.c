// SPDX-License-Identifier: GPL-2.0
#include "output/out.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#define MAX_PRINTF_LEN 2048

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

static inline unsigned int count_digits(u64 value)
{
	static const u64 powers[] = {
		0,
		10,
		100,
		1000,
		10000,
		100000,
		1000000,
		10000000,
		100000000,
		1000000000,
		10000000000,
		100000000000,
		1000000000000,
		10000000000000,
		100000000000000,
		1000000000000000,
		10000000000000000,
		100000000000000000,
		1000000000000000000,
		10000000000000000000U,
	};

	/* 1233 / 4096 is log10(2). */
	unsigned int estimate = (64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return estimate + (value >= powers[estimate]);
}

char *put_unsigned(char *to, u64 value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";
	char *end = to + count_digits(value);
	char *at = end;

	for (; value >= 100; value /= 100) {
		at -= 2;
		memcpy(at, pairs + value % 100 * 2, 2);
	}
	if (value >= 10)
		memcpy(to, pairs + value * 2, 2);
	else
		*to = (char)('0' + value);
	return end;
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
