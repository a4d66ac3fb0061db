// SPDX-License-Identifier: GPL-2.0
#include "analysis/join/sample.h"

#include <string.h>

#include "util/alloc.h"

#define SIZE_PER_PEER 256
#define MAX_LEVEL 32

static bool is_chosen(const struct xid_times *times)
{
	unsigned int level = times->peer->level;
	u64 hash = times->xid * 0x9e3779b97f4a7c15ULL;

	hash = (hash ^ hash >> 32) * 0x9e3779b97f4a7c15ULL;
	return !level || !(hash >> (64 - level));
}

/* Halve the peers that have over half of an even share. They hold half of the sample at least. */
static bool thin(struct xid_sample *sample)
{
	size_t share = sample->count / (2 * sample->peers.count);
	struct sampled_peer *peer;
	bool can_thin = false;
	size_t kept = 0;

	for (size_t pos = 0; (peer = map_next(&sample->peers, &pos));) {
		if (peer->count > share && peer->level < MAX_LEVEL) {
			peer->level++;
			can_thin = true;
		}
	}
	for (size_t i = 0; can_thin && i < sample->count; i++) {
		if (is_chosen(&sample->at[i]))
			sample->at[kept++] = sample->at[i];
		else
			sample->at[i].peer->count--;
	}
	if (can_thin)
		sample->count = kept;
	return can_thin;
}

struct sampled_peer *sample_count(struct xid_sample *sample, u64 key, const char *host)
{
	struct sampled_peer *peer = map_get(&sample->peers, key);

	if (!peer) {
		peer = xcalloc(1, sizeof(*peer));
		peer->host = host;
		map_put(&sample->peers, key, peer);
		sample->size = MAX(sample->size,
				   MIN(sample->peers.count * SIZE_PER_PEER, SAMPLE_MAX_SIZE));
	}
	peer->total++;
	return peer;
}

void sample_add(struct xid_sample *sample, struct xid_times times)
{
	if (!is_chosen(&times) || sample->count == sample->size)
		return;
	if (sample->count == sample->allocated) {
		sample->allocated = MIN(MAX(2 * sample->count, SIZE_PER_PEER), sample->size);
		sample->at = xrealloc(sample->at, sample->allocated, sizeof(times));
	}
	sample->at[sample->count++] = times;
	times.peer->count++;
	while (sample->count == sample->size && thin(sample))
		;
}

static int by_xid(const void *a, const void *b)
{
	const struct xid_times *left = a;
	const struct xid_times *right = b;

	if (left->xid != right->xid)
		return left->xid < right->xid ? -1 : 1;
	return strcmp(left->peer->host ? left->peer->host : "",
		      right->peer->host ? right->peer->host : "");
}

void sample_sort(struct xid_sample *sample)
{
	const struct sampled_peer *peer;

	if (sample->count)
		qsort(sample->at, sample->count, sizeof(*sample->at), by_xid);
	sample->min_level = MAX_LEVEL;
	for (size_t pos = 0; (peer = map_next(&sample->peers, &pos));) {
		sample->min_level = MIN(sample->min_level, peer->level);
		sample->max_level = MAX(sample->max_level, peer->level);
	}
}

void sample_free(struct xid_sample *sample)
{
	free(sample->at);
	map_clear(&sample->peers, free);
	*sample = (struct xid_sample){ 0 };
}

size_t sample_find(const struct xid_sample *sample, size_t start, u32 xid)
{
	for (size_t end = sample->count; start < end;) {
		size_t middle = start + (end - start) / 2;

		if (sample->at[middle].xid < xid)
			start = middle + 1;
		else
			end = middle;
	}
	return start;
}

u64 sample_total_up_to(const struct xid_sample *sample, u64 total)
{
	const struct sampled_peer *peer;
	u64 sum = 0;

	for (size_t pos = 0; (peer = map_next(&sample->peers, &pos));)
		sum += peer->total <= total ? peer->total : 0;
	return sum;
}
