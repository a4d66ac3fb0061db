// SPDX-License-Identifier: GPL-2.0
/* Finds the server's request that a client's request is. */
#include "analysis/join/join.h"

/* Past this many requests with one XID, a match is ambiguous. Other clients' count for less. */
#define MAX_SAME_XID 64
#define MAX_SAME_XID_IN_ALL 4096

struct search_result {
	struct pair *pair;
	struct server_request *rqst;
	unsigned int count; /* of the server's requests that fit */
};

/* @trip is NULL if the request was not seen to be sent. */
static void search(struct search_result *match, struct pair *pair, const struct request *req,
		   const struct round_trip *trip)
{
	struct server_request *rqst = map_get(&pair->server->by_xid, req->xid);

	for (int all = 0, own = 0; rqst; rqst = rqst->next_same_xid) {
		own += !map_get(&pair->other_hosts, (uintptr_t)rqst->host);
		if (own > MAX_SAME_XID || ++all > MAX_SAME_XID_IN_ALL) {
			match->pair = pair;
			match->count += 2;
			break;
		}
		if (pair->client == pair->server)
			rqst->marks |= RQST_LOCAL;
		if (!trip || !rqst->is_request || rqst->marks & RQST_CLAIMED)
			continue;
		server_describe(rqst);
		if (pair_allows(pair, req, trip, rqst) || request_was_resent(req))
			*match = (struct search_result){ pair, rqst, match->count + 1 };
	}
}

/* Another request of this client may have been the one that the server saw. */
static bool is_certain(const struct search_result *match, const struct request *req)
{
	if (match->count > 1 || request_was_resent(req))
		return false;
	if (timeline_has_twin(match->pair->client->timeline, req))
		match->rqst->marks |= RQST_CONTESTED;
	return !(match->rqst->marks & RQST_CONTESTED);
}

static void client_request(struct join_input *input, const struct request *req)
{
	struct search_result match = { 0 };
	struct round_trip trip;
	bool was_sent = round_trip_of(req, &trip);

	input->nr_sent += was_sent;
	for (size_t i = 0; i < input->nr_pairs; i++)
		if (input->pairs[i]->related)
			search(&match, input->pairs[i], req, was_sent ? &trip : NULL);
	if (match.count && is_certain(&match, req)) {
		emit_joined(match.pair, req, &trip, match.rqst);
		match.pair->matched++;
		hold_claim(match.pair, match.rqst);
		return;
	}
	if (match.count && was_sent)
		match.pair->ambiguous++;
	emit_request(input, req);
}

/* A connection that is open at the cut between two captures ends in the later one. */
static void client_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct join_input *input = container_of(sink, struct join_input, sink);
	const struct connection *conn = as_connection(op);

	if (!join_shows(input, SIDE_CLIENT, conn ? op->path.end : path_begin(&op->path)))
		return;
	if (conn)
		emit_connection(input, conn, flags);
	else if (as_call(op))
		emit_call(input, as_call(op), flags);
	else if (join_is_subject(input))
		client_request(input, as_request(op));
	else
		emit_callback(input, as_request(op));
}

void join_open(struct join_input *input, struct source *src)
{
	input->source = src;
	input->sink.operation = client_operation;
	emit_init_sink(input);
	hold_open(input);
}
