/* SPDX-License-Identifier: GPL-2.0 */
/* Unaligned loads in a capture's byte order, and a cursor that cannot leave its buffer. */
#ifndef SOURCE_BYTES_H
#define SOURCE_BYTES_H

#include <string.h>

#include "util/base.h"

#define HOST_IS_BIG_ENDIAN (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__)

static inline u16 load16(const void *from, bool swap)
{
	u16 value;

	memcpy(&value, from, sizeof(value));
	return unlikely(swap) ? __builtin_bswap16(value) : value;
}

static inline u32 load32(const void *from, bool swap)
{
	u32 value;

	memcpy(&value, from, sizeof(value));
	return unlikely(swap) ? __builtin_bswap32(value) : value;
}

static inline u64 load64(const void *from, bool swap)
{
	u64 value;

	memcpy(&value, from, sizeof(value));
	return unlikely(swap) ? __builtin_bswap64(value) : value;
}

/* @size is 1, 2, 4 or 8. */
static inline u64 load_unsigned(const void *from, size_t size, bool swap)
{
	if (size == 4)
		return load32(from, swap);
	if (size == 8)
		return load64(from, swap);
	return size == 2 ? load16(from, swap) : *(const u8 *)from;
}

static inline s64 load_number(const void *from, size_t size, bool is_signed, bool swap)
{
	u64 value = load_unsigned(from, size, swap);
	unsigned int unused = 64 - 8 * size;

	return is_signed ? (s64)(value << unused) >> unused : (s64)value;
}

/* A read past the end yields zero or nothing and sets @overrun: check it once, afterwards. */
struct cursor {
	const u8 *pos;
	size_t left;
	bool swap;
	bool overrun;
};

static inline struct span cursor_bytes(struct cursor *cur, u64 len)
{
	struct span bytes = { (const char *)cur->pos, len };

	if (cur->overrun || len > cur->left) {
		cur->overrun = true;
		return (struct span){ "", 0 };
	}
	cur->pos += len;
	cur->left -= len;
	return bytes;
}

static inline u64 cursor_number(struct cursor *cur, size_t size)
{
	struct span bytes = cursor_bytes(cur, size);

	return bytes.len ? load_unsigned(bytes.ptr, size, cur->swap) : 0;
}

/* A NUL-terminated string, in place. */
static inline const char *cursor_string(struct cursor *cur)
{
	return cursor_bytes(cur, cur->left ? strnlen((const char *)cur->pos, cur->left) + 1 : 1)
		.ptr;
}

/* The next @len bytes as a cursor of their own. */
static inline struct cursor cursor_part(struct cursor *cur, u64 len)
{
	struct span bytes = cursor_bytes(cur, len);

	return (struct cursor){ (const u8 *)bytes.ptr, bytes.len, cur->swap, cur->overrun };
}

#endif
