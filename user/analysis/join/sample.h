/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded sample of an input's requests. It is chosen by a hash of the XID, so
 * that two inputs choose the same requests. Each peer is thinned by itself, so
 * that a quiet one keeps its requests beside a busy one.
 */
#ifndef ANALYSIS_JOIN_SAMPLE_H
#define ANALYSIS_JOIN_SAMPLE_H

#include "util/map.h"

#define SAMPLE_MAX_SIZE (1U << 20)

struct sampled_peer {
	const char *host; /* the other end, or NULL */
	unsigned int level; /* the sample has one in 2^level of its requests */
	size_t count;
	u64 total;
};

struct xid_times {
	u32 xid;
	const char *proc;
	struct sampled_peer *peer;
	s64 from; /* it was sent, or had arrived */
	s64 until; /* the reply came, or was ready */
};

/* Zeroed, apart from @size. */
struct xid_sample {
	size_t size; /* the most that it holds, unless it has many peers */
	struct xid_times *at; /* by XID and then peer, once it is sorted */
	size_t count;
	size_t allocated;
	struct map peers;
	unsigned int min_level; /* over its peers, once it is sorted */
	unsigned int max_level;
};

/* Count a request, and return its peer. @key tells the peers apart. */
struct sampled_peer *sample_count(struct xid_sample *sample, u64 key, const char *host);
void sample_add(struct xid_sample *sample, struct xid_times times);
void sample_sort(struct xid_sample *sample);
void sample_free(struct xid_sample *sample);

/* The index of the first request whose XID is at least @xid, searching from @start. */
size_t sample_find(const struct xid_sample *sample, size_t start, u32 xid);

/* The requests of the peers that have at most @total each. */
u64 sample_total_up_to(const struct xid_sample *sample, u64 total);

#endif
