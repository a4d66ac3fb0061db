// SPDX-License-Identifier: GPL-2.0
#include "util/intern.h"

#include <string.h>

#include "util/alloc.h"
#include "util/map.h"

struct name {
	size_t len;
	char text[];
};

static struct map names;

static u64 hash(struct span text)
{
	u64 sum = 0xcbf29ce484222325ULL;

	for (size_t i = 0; i < text.len; i++)
		sum = (sum ^ (u8)text.ptr[i]) * 0x100000001b3ULL;
	return sum;
}

const char *intern(struct span text)
{
	struct name *name;
	u64 key;

	if (!text.len || text.len > INTERN_MAX_LEN)
		return NULL;
	for (key = hash(text); (name = map_get(&names, key)); key++)
		if (name->len == text.len && !memcmp(name->text, text.ptr, text.len))
			return name->text;
	if (names.count >= INTERN_MAX_COUNT)
		return NULL;

	name = xcalloc(1, sizeof(*name) + text.len + 1);
	name->len = text.len;
	memcpy(name->text, text.ptr, text.len);
	map_put(&names, key, name);
	return name->text;
}

const char *intern_string(const char *text)
{
	return intern((struct span){ text, strlen(text) });
}

void intern_clear(void)
{
	map_clear(&names, free);
}
