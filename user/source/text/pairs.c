// SPDX-License-Identifier: GPL-2.0
#include "source/text/pairs.h"

#include "source/text/scan.h"

#define MAX_NAME_LEN 64

/* The length of the NAME in a leading "NAME=", or 0. */
static size_t name_length(struct span text)
{
	size_t len = 0;

	while (len < MIN(text.len, MAX_NAME_LEN) &&
	       (is_name_char(text.ptr[len]) ||
		(len && (text.ptr[len] == '.' || text.ptr[len] == '-'))))
		len++;
	return len < text.len && text.ptr[len] == '=' ? len : 0;
}

bool starts_with_pair(struct span text)
{
	return name_length(text);
}

const struct name_value *pairs_find(const struct pairs *pairs, struct span name)
{
	for (size_t i = 0; i < pairs->count; i++)
		if (pairs->at[i].name.len == name.len &&
		    !memcmp(pairs->at[i].name.ptr, name.ptr, name.len))
			return &pairs->at[i];
	return NULL;
}

static struct span take_value(struct span *text)
{
	struct span value = span_take(text, ' ');

	while (text->len && !starts_with_pair(*text)) {
		struct span word = span_take(text, ' ');

		if (word.len)
			value.len = word.ptr + word.len - value.ptr;
	}
	return value;
}

bool pairs_split(struct pairs *pairs, struct span text)
{
	pairs->count = 0;
	while (text.len) {
		struct span name = { text.ptr, name_length(text) };

		if (!name.len || pairs->count == ARRAY_SIZE(pairs->at) || pairs_find(pairs, name))
			return false;
		text = span_from(text, name.len + 1);
		pairs->at[pairs->count++] = (struct name_value){ name, take_value(&text) };
	}
	return true;
}
