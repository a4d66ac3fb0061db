/* SPDX-License-Identifier: GPL-2.0 */
/* Matching and splitting text that has no terminating NUL. */
#ifndef UTIL_SPAN_H
#define UTIL_SPAN_H

#include <string.h>

#include "util/base.h"

static inline struct span span_of(const char *text)
{
	return (struct span){ text, strlen(text) };
}

static inline bool span_starts(struct span text, const char *prefix)
{
	size_t len = strlen(prefix);

	return text.len >= len && !memcmp(text.ptr, prefix, len);
}

static inline bool span_is(struct span text, const char *word)
{
	return text.len == strlen(word) && span_starts(text, word);
}

static inline struct span span_from(struct span text, size_t offset)
{
	return (struct span){ text.ptr + offset, text.len - offset };
}

/* What follows the first @needle; a span with a NULL ptr if there is none. */
static inline struct span span_after(struct span text, const char *needle)
{
	size_t len = strlen(needle);
	const char *at = text.len ? memmem(text.ptr, text.len, needle, len) : NULL;

	return at ? span_from(text, at - text.ptr + len) : (struct span){ 0 };
}

static inline bool span_has(struct span text, const char *needle)
{
	return span_after(text, needle).ptr;
}

/* FNV-1a. */
static inline u64 span_hash(struct span text)
{
	u64 sum = 0xcbf29ce484222325ULL;

	for (size_t i = 0; i < text.len; i++)
		sum = (sum ^ (u8)text.ptr[i]) * 0x100000001b3ULL;
	return sum;
}

/* Take from @text what precedes @separator, or all of it, and drop the separator. */
static inline struct span span_take(struct span *text, char separator)
{
	const char *at = text->len ? memchr(text->ptr, separator, text->len) : NULL;
	struct span head = { text->ptr, at ? (size_t)(at - text->ptr) : text->len };

	if (text->len)
		*text = span_from(*text, head.len + !!at);
	return head;
}

/* The decimal number that starts @text after any blanks; NONE if absent or above 2^31. */
static inline s64 span_number(struct span text)
{
	s64 value = NONE;
	size_t i = 0;

	while (i < text.len && (text.ptr[i] == ' ' || text.ptr[i] == '\t'))
		i++;
	for (; i < text.len && text.ptr[i] >= '0' && text.ptr[i] <= '9'; i++) {
		value = MAX(value, 0) * 10 + (text.ptr[i] - '0');
		if (value > INT32_MAX)
			return NONE;
	}
	return value;
}

/* Copy as much as fits into @size bytes, and terminate it. */
static inline void span_copy(char *to, size_t size, struct span text)
{
	size_t len = MIN(text.len, size - 1);

	if (len)
		memcpy(to, text.ptr, len);
	to[len] = '\0';
}

#endif
