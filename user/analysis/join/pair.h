/* SPDX-License-Identifier: GPL-2.0 */
/* What relates one client's input to one server's. */
#ifndef ANALYSIS_JOIN_PAIR_H
#define ANALYSIS_JOIN_PAIR_H

#include "analysis/join/clock.h"
#include "analysis/join/survey.h"

struct pair {
	struct join_input *client;
	struct join_input *server;
	bool related; /* the clock is known */
	struct clock_map clock;
	const char **hosts; /* the addresses that the server knows the client by */
	size_t nr_hosts;
	struct map other_hosts; /* hosts that used this client's XIDs, but at other times */
	u64 matched;
	u64 ambiguous;
};

/*
 * Find which of the server's clients this is, and how the clocks relate. Sets
 * @pair->related. An earlier estimate stays if it rests on more requests.
 */
void pair_estimate(struct pair *pair, const struct xid_sample *sent,
		   const struct xid_sample *served);

/* Whether @rqst, which is described, can be @req's @trip. */
bool pair_allows(const struct pair *pair, const struct request *req, const struct round_trip *trip,
		 const struct server_request *rqst);

/* About how long a request and its reply are on the wire together, when nothing is wrong. */
s64 pair_usual_wire(const struct pair *pair);

void pair_free(struct pair *pair);

#endif
