/* SPDX-License-Identifier: GPL-2.0 */
/* What requests are grouped by. */
#ifndef ANALYSIS_STATS_KEY_H
#define ANALYSIS_STATS_KEY_H

#include "model/sink.h"
#include "util/map.h"

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

enum stats_field {
	BY_PROC,
	BY_XPRT,
	BY_PEER,
	BY_COMM,
	BY_FILE,
	BY_STATUS,
	NR_STATS_FIELDS,
};

extern const char *const stats_field_names[NR_STATS_FIELDS];

/* The fields that make a key, in the user's order. */
struct stats_by {
	enum stats_field fields[NR_STATS_FIELDS];
	unsigned int count;
};

/* Compared as bytes. A field that is not part of the key is as one that is not known. */
struct stats_key {
	s64 xprt;
	s64 fileid;
	s64 status;
	const char *proc;
	const char *peer;
	char comm[COMM_SIZE];
};

extern const struct stats_key stats_no_key;

/* One field of a key: a name or a number. Where that is not known, both are absent. */
struct stats_value {
	const char *name;
	s64 number; /* unsigned for BY_FILE */
};

struct stats_value stats_key_value(const struct stats_key *key, enum stats_field field);

void stats_key_init(struct stats_key *key, const struct stats_by *by, const struct request *req);
int stats_key_compare(const struct stats_key *a, const struct stats_key *b);

/*
 * Of @rows, each of which starts with its key, the one for @key; or NULL, and
 * *@slot is where the map would keep it.
 */
void *stats_key_find(const struct map *rows, const struct stats_key *key, u64 *slot);

#endif
