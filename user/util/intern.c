// SPDX-License-Identifier: GPL-2.0
#include "util/intern.h"

#include <string.h>

#include "util/alloc.h"
#include "util/map.h"
#include "util/span.h"

struct name {
	size_t len;
	char text[];
};

static struct map names;

static const char *intern_within(struct span text, size_t max_count)
{
	struct name *name;
	u64 key;

	if (!text.len)
		return NULL;
	for (key = span_hash(text); (name = map_get(&names, key)); key++)
		if (name->len == text.len && !memcmp(name->text, text.ptr, text.len))
			return name->text;
	if (names.count >= max_count)
		return NULL;

	name = xcalloc(1, sizeof(*name) + text.len + 1);
	name->len = text.len;
	memcpy(name->text, text.ptr, text.len);
	map_put(&names, key, name);
	return name->text;
}

const char *intern(struct span text)
{
	return text.len > INTERN_MAX_LEN ? NULL : intern_within(text, INTERN_MAX_COUNT);
}

const char *intern_long(struct span text)
{
	return intern_within(text, INTERN_MAX_COUNT / 4 * 3);
}

const char *intern_string(const char *text)
{
	return intern(span_of(text));
}

void intern_clear(void)
{
	map_clear(&names, free);
}
