// SPDX-License-Identifier: GPL-2.0
/* How well each client's capture fitted each server's. */
#include "analysis/join/join.h"

static bool has_match(const struct join_input *client)
{
	for (size_t i = 0; i < client->nr_pairs; i++)
		if (client->pairs[i]->matched)
			return true;
	return false;
}

/* A pair without a match is no news if the client and the server each matched another. */
static bool is_worth_reporting(const struct pair *pair)
{
	if (pair->matched || pair->ambiguous)
		return true;
	return pair->client != pair->server &&
	       (!has_match(pair->client) || !pair->server->nr_claimed);
}

static void report_pair(const struct pair *pair)
{
	const struct clock_point *best = &pair->clock.best;
	const struct join_input *client = pair->client;
	const struct join_input *server = pair->server;
	struct join_report report = {
		.client_input = client->index,
		.server_input = server->index,
		.client_name = client->name,
		.server_name = server->name,
		.requests = client->nr_sent,
		.matched = pair->matched,
		.ambiguous = pair->ambiguous,
		.server_requests = server->nr_served,
		.server_unmatched = server->nr_served - server->nr_claimed,
		.given_up = server->nr_given_up,
		.offset_ns = pair->related ? bounds_middle(best->bounds) : NONE,
		.uncertainty_ns = pair->related ? bounds_radius(best->bounds) : NONE,
		.offset_at = NONE,
		.drift_ppb = pair->clock.drift_ppb,
	};

	if (pair->clock.count)
		report.offset_at = time_add(best->ts, join_shift(client, best->ts));
	sink_call(client->join->config.sink, join, &report);
}

void join_report(const struct join *join)
{
	for (struct join_input *client = join->inputs; client < join->end; client++)
		for (size_t i = 0; i < client->nr_pairs; i++)
			if (is_worth_reporting(client->pairs[i]))
				report_pair(client->pairs[i]);
}
