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
	struct map strangers; /* hosts that used this client's XIDs, but at other times */
	u64 matched;
	u64 ambiguous;
};

/* Find which of the server's clients this is, and how the clocks relate. Sets @pair->related. */
void pair_estimate(struct pair *pair, const struct sample *sent, const struct sample *served);

/* Whether @call, which is described, can be @req's @flight. */
bool pair_allows(const struct pair *pair, const struct request *req, const struct flight *flight,
		 const struct server_request *call);

void pair_free(struct pair *pair);

#endif
