// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/key.h"

#include "util/alloc.h"
#include "util/span.h"

int stats_by_find(const struct stats_by *by, enum attribute_id id)
{
	for (unsigned int i = 0; i < by->count; i++)
		if (by->fields[i] == id)
			return (int)i;
	return -1;
}

void stats_key_read_any(const struct stats_by *by, struct attribute_value *key,
			const struct operation *op)
{
	for (unsigned int i = 0; i < by->count; i++) {
		key[i] = operation_attribute(op, by->fields[i]);

		/* A success may be a count of bytes, which would make a row for each size. */
		if (attributes[by->fields[i]].type == TYPE_STATUS)
			key[i].number = MIN(key[i].number, 0);
	}
}

size_t stats_key_size(const struct stats_by *by, const struct attribute_value *key)
{
	size_t size = by->count * sizeof(*key);

	for (unsigned int i = 0; i < by->count; i++)
		size += key[i].text ? strlen(key[i].text) + 1 : 0;
	return size;
}

struct attribute_value *stats_key_copy(const struct stats_by *by, const struct attribute_value *key)
{
	struct attribute_value *copy = xcalloc(1, stats_key_size(by, key));
	char *texts = (char *)(copy + by->count);

	for (unsigned int i = 0; i < by->count; i++) {
		copy[i] = key[i].text ? text_value(texts) : key[i];
		if (key[i].text)
			texts = stpcpy(texts, key[i].text) + 1;
	}
	return copy;
}

static int compare_values(struct attribute_value a, struct attribute_value b)
{
	if (a.text || b.text)
		return strcmp(a.text ? a.text : "", b.text ? b.text : "");
	return COMPARE(a.number, b.number);
}

/* By procedure, and then in the order of the attribute table. Success comes before errors. */
int stats_key_compare(const struct stats_by *by, const struct attribute_value *a,
		      const struct attribute_value *b)
{
	int first = NR_ATTRIBUTES;
	int order = 0;

	for (unsigned int i = 0; i < by->count; i++) {
		int rank = by->fields[i] == ATTR_PROC ? -1 : (int)by->fields[i];
		int difference = compare_values(a[i], b[i]);

		if (difference && rank < first) {
			first = rank;
			order = by->fields[i] == ATTR_STATUS ? -difference : difference;
		}
	}
	return order;
}

void *stats_key_find(const struct stats_by *by, const struct attribute_value *key,
		     const struct map *rows, u64 *slot)
{
	struct attribute_value **row;
	u64 hash = 0;

	for (unsigned int i = 0; i < by->count; i++) {
		u64 word = key[i].text ? span_hash(span_of(key[i].text)) : (u64)key[i].number;

		hash = (hash ^ hash >> 32 ^ word) * 0x9e3779b97f4a7c15ULL;
	}
	while ((row = map_get(rows, hash)) && stats_key_compare(by, *row, key))
		hash++;
	*slot = hash;
	return row;
}
