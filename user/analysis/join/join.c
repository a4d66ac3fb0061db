// SPDX-License-Identifier: GPL-2.0
/* Holds each of a server's requests until a client's request matches it, or none can. */
#include "analysis/join/join.h"

/* How long a server's request waits for a client that does not show its XID yet. */
#define HOLD_CAPTURE NS_PER_S
#define HOLD_LIVE (100 * NS_PER_MS)

#define MAX_HELD (1U << 15)
#define MAX_EXTENSIONS 8
#define MAX_SAME_XID 64

/* In a server request's @marks. */
#define RQST_CLAIMED BIT(0)
#define RQST_CONTESTED BIT(1) /* by two requests */
#define RQST_LOCAL BIT(2) /* the same input has a client's request with its XID */

struct search_result {
	struct pair *pair;
	struct server_request *rqst;
	unsigned int count; /* of the server's requests that fit */
};

static void request_identified(struct server_sink *sink, struct server_request *rqst)
{
	struct join_input *input = container_of(sink, struct join_input, server_sink);

	rqst->next_same_xid = map_put(&input->by_xid, rqst->req.xid, rqst);
	if (rqst->next_same_xid)
		rqst->next_same_xid->prev_same_xid = rqst;
}

static void forget(struct join_input *input, struct server_request *rqst)
{
	if (rqst->next_same_xid)
		rqst->next_same_xid->prev_same_xid = rqst->prev_same_xid;
	if (rqst->prev_same_xid)
		rqst->prev_same_xid->next_same_xid = rqst->next_same_xid;
	else if (rqst->req.xid != NONE)
		map_put(&input->by_xid, rqst->req.xid, rqst->next_same_xid);
	server_release(rqst);
}

static void unhold(struct join_input *input, struct server_request *rqst)
{
	TAILQ_REMOVE(&input->held, rqst, link);
	input->nr_held--;
}

static void hold(struct join_input *input, struct server_request *rqst)
{
	s64 time = input->source->info.live ? HOLD_LIVE : HOLD_CAPTURE;

	rqst->due = input->now + (input->nr_clients ? time : 0);
	TAILQ_INSERT_TAIL(&input->held, rqst, link);
	input->nr_held++;
}

static void note_local(struct join_input *input, const struct server_request *rqst)
{
	if (rqst->host)
		map_put(&input->local_hosts, (uintptr_t)rqst->host, input);
}

/* A request from the machine's own client is already shown, by the client's timeline. */
static void give_up(struct join_input *input, struct server_request *rqst)
{
	bool is_local = rqst->marks & RQST_LOCAL ||
			map_get(&input->local_hosts, (uintptr_t)rqst->host);

	server_describe(rqst);
	emit_server_request(input, rqst, !input->join->has_clients && !is_local);
	forget(input, rqst);
}

static bool is_awaited(const struct join_input *input, const struct server_request *rqst)
{
	for (size_t i = 0; i < input->nr_clients; i++) {
		const struct timeline *tl = input->clients[i]->client->timeline;

		if (tl && timeline_has_xid(tl, rqst->req.xid))
			return true;
	}
	return false;
}

static void expire(struct join_input *input)
{
	struct server_request *rqst;

	for (int extensions = 0; (rqst = TAILQ_FIRST(&input->held));) {
		bool is_full = input->nr_held > MAX_HELD;

		if (rqst->due > input->now && !is_full)
			break;
		unhold(input, rqst);
		if (input->timeline && timeline_has_xid(input->timeline, rqst->req.xid))
			note_local(input, rqst);
		if (is_awaited(input, rqst) && (!is_full || extensions++ < MAX_EXTENSIONS))
			hold(input, rqst);
		else
			give_up(input, rqst);
	}
}

static void request_closed(struct server_sink *sink, struct server_request *rqst)
{
	struct join_input *input = container_of(sink, struct join_input, server_sink);

	input->nr_served += rqst->is_request || rqst->marks & RQST_CLAIMED;
	if (rqst->is_request && !(rqst->marks & RQST_CLAIMED))
		hold(input, rqst);
	else
		forget(input, rqst);
}

void join_advance(struct join_input *input, s64 now)
{
	input->now = MAX(input->now, now);
	if (input->nr_held)
		expire(input);
}

/* @trip is NULL if the request was not seen to be sent. */
static void search(struct search_result *match, struct pair *pair, const struct request *req,
		   const struct round_trip *trip)
{
	struct server_request *rqst = map_get(&pair->server->by_xid, req->xid);

	for (int i = 0; rqst; rqst = rqst->next_same_xid) {
		if (++i > MAX_SAME_XID) {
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

static void claim(struct pair *pair, struct server_request *rqst)
{
	struct join_input *server = pair->server;

	pair->matched++;
	server->nr_claimed++;
	rqst->marks |= RQST_CLAIMED;
	if (pair->client == server)
		note_local(server, rqst);
	if (rqst->closed) {
		unhold(server, rqst);
		forget(server, rqst);
	}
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
		claim(match.pair, match.rqst);
		return;
	}
	if (match.count && was_sent)
		match.pair->ambiguous++;
	emit_request(input, req);
}

static void client_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct join_input *input = container_of(sink, struct join_input, sink);

	if (op->kind == OPERATION_REQUEST)
		client_request(input, as_request(op));
	else
		emit_connection(input, as_connection(op), flags);
}

void join_open(struct join_input *input)
{
	input->sink.operation = client_operation;
	input->server_sink = (struct server_sink){ request_identified, request_closed };
	emit_init_sink(input);
	TAILQ_INIT(&input->held);
}

void join_close(struct join_input *input)
{
	struct server_request *rqst;

	while ((rqst = TAILQ_FIRST(&input->held))) {
		unhold(input, rqst);
		give_up(input, rqst);
	}
	map_clear(&input->by_xid, NULL);
	map_clear(&input->local_hosts, NULL);
	input->join->in_use = NULL;
}
