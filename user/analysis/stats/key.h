/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What requests are grouped by. A key is an array of values, one for each
 * attribute in a struct stats_by. In a NULL key, no value is known.
 */
#ifndef ANALYSIS_STATS_KEY_H
#define ANALYSIS_STATS_KEY_H

#include "model/attribute.h"
#include "model/sink.h"
#include "util/map.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* The attributes that make a key, in the user's order. */
struct stats_by {
	enum attribute_id fields[NR_ATTRIBUTES];
	unsigned int count;
	bool dev_implied; /* the last field is dev, which the user did not name but file needs */
};

static inline struct attribute_value stats_key_value(const struct attribute_value *key,
						     unsigned int i)
{
	return key ? key[i] : text_value(NULL);
}

/* The place of @id in @by, or -1. */
int stats_by_find(const struct stats_by *by, enum attribute_id id);

/* The texts in @key are valid as long as @op is. */
void stats_key_read_any(const struct stats_by *by, struct attribute_value *key,
			const struct operation *op);

/* A copy that holds its own texts, in one block of stats_key_size() bytes. */
struct attribute_value *stats_key_copy(const struct stats_by *by,
				       const struct attribute_value *key);
size_t stats_key_size(const struct stats_by *by, const struct attribute_value *key);

int stats_key_compare(const struct stats_by *by, const struct attribute_value *a,
		      const struct attribute_value *b);

/*
 * Look up @key in @rows, whose values each start with a pointer to their key.
 * *@slot is set to the map key under which the row is, or should be, stored.
 */
void *stats_key_find(const struct stats_by *by, const struct attribute_value *key,
		     const struct map *rows, u64 *slot);

#endif
