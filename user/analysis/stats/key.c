// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/key.h"

#include "util/span.h"

const char *const stats_field_names[NR_STATS_FIELDS] = {
	[BY_PROC] = "proc", [BY_XPRT] = "xprt", [BY_PEER] = "peer",
	[BY_COMM] = "comm", [BY_FILE] = "file", [BY_STATUS] = "status",
};

const struct stats_key stats_no_key = { .xprt = NONE, .fileid = NONE, .status = NONE };

static void key_take(struct stats_key *key, enum stats_field field, const struct request *req)
{
	switch (field) {
	case BY_PROC:
		key->proc = req->proc;
		break;
	case BY_XPRT:
		key->xprt = req->op.xprt;
		break;
	case BY_PEER:
		key->peer = req->op.peer;
		break;
	case BY_COMM:
		span_copy(key->comm, sizeof(key->comm), span_of(req->comm));
		break;
	case BY_FILE:
		key->fileid = req->fileid;
		break;
	default:
		/* A success may be a count of bytes, which would make a row for each size. */
		key->status = MIN(req->status, 0);
	}
}

void stats_key_init(struct stats_key *key, const struct stats_by *by, const struct request *req)
{
	*key = stats_no_key;
	for (unsigned int i = 0; i < by->count; i++)
		key_take(key, by->fields[i], req);
}

struct stats_value stats_key_value(const struct stats_key *key, enum stats_field field)
{
	const struct stats_value values[NR_STATS_FIELDS] = {
		[BY_PROC] = { key->proc, NONE },
		[BY_XPRT] = { NULL, key->xprt },
		[BY_PEER] = { key->peer, NONE },
		[BY_COMM] = { *key->comm ? key->comm : NULL, NONE },
		[BY_FILE] = { NULL, key->fileid },
		[BY_STATUS] = { NULL, key->status },
	};

	return values[field];
}

int stats_key_compare(const struct stats_key *a, const struct stats_key *b)
{
	int order[] = {
		strcmp(a->proc ? a->proc : "", b->proc ? b->proc : ""),
		COMPARE(a->xprt, b->xprt),
		strcmp(a->peer ? a->peer : "", b->peer ? b->peer : ""),
		strcmp(a->comm, b->comm),
		COMPARE(a->fileid, b->fileid),
		COMPARE(b->status, a->status),
	};

	for (size_t i = 0; i < ARRAY_SIZE(order); i++)
		if (order[i])
			return order[i];
	return 0;
}

void *stats_key_find(const struct map *rows, const struct stats_key *key, u64 *slot)
{
	u64 words[sizeof(*key) / sizeof(u64)];
	void *row;
	u64 hash = 0;

	memcpy(words, key, sizeof(words));
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		hash = (hash ^ hash >> 32 ^ words[i]) * 0x9e3779b97f4a7c15ULL;
	while ((row = map_get(rows, hash)) && memcmp(row, key, sizeof(*key)) != 0)
		hash++;
	*slot = hash;
	return row;
}
