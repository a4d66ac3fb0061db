// SPDX-License-Identifier: GPL-2.0
/* Holds a server's calls until a client's request claims one, or none can any more. */
#include "analysis/join/join.h"

/* How long a call waits for a client that does not show its XID yet. */
#define HOLD_CAPTURE NS_PER_S
#define HOLD_LIVE (100 * NS_PER_MS)

#define MAX_HELD (1U << 15)
#define MAX_REPRIEVES 8
#define MAX_SAME_XID 64

/* In a call's @marks. */
#define CALL_CLAIMED BIT(0)
#define CALL_CONTESTED BIT(1) /* by two requests */
#define CALL_LOCAL BIT(2) /* the same input has a client's request with its XID */

struct match {
	struct pair *pair;
	struct server_request *call;
	unsigned int count; /* of the calls that fit */
};

static void call_identified(void *context, struct server_request *call)
{
	struct join_input *input = context;

	call->next_same_xid = map_put(&input->calls, call->req.xid, call);
	if (call->next_same_xid)
		call->next_same_xid->prev_same_xid = call;
}

static void forget(struct join_input *input, struct server_request *call)
{
	if (call->next_same_xid)
		call->next_same_xid->prev_same_xid = call->prev_same_xid;
	if (call->prev_same_xid)
		call->prev_same_xid->next_same_xid = call->next_same_xid;
	else if (call->req.xid != NONE)
		map_put(&input->calls, call->req.xid, call->next_same_xid);
	server_release(input->server, call);
}

static void unhold(struct join_input *input, struct server_request *call)
{
	TAILQ_REMOVE(&input->held, call, link);
	input->nr_held--;
}

static void hold(struct join_input *input, struct server_request *call)
{
	s64 time = input->source->info.live ? HOLD_LIVE : HOLD_CAPTURE;

	call->due = input->now + (input->nr_clients ? time : 0);
	TAILQ_INSERT_TAIL(&input->held, call, link);
	input->nr_held++;
}

static void note_local(struct join_input *input, const struct server_request *call)
{
	if (call->host)
		map_put(&input->local_hosts, (uintptr_t)call->host, input);
}

/* A machine's own client already stands for the calls that it made. */
static void give_up(struct join_input *input, struct server_request *call)
{
	bool is_local = call->marks & CALL_LOCAL ||
			map_get(&input->local_hosts, (uintptr_t)call->host);

	server_describe(input->server, call);
	emit_call(input, call, !input->join->has_clients && !is_local);
	forget(input, call);
}

static bool is_awaited(const struct join_input *input, const struct server_request *call)
{
	for (size_t i = 0; i < input->nr_clients; i++) {
		const struct timeline *tl = input->clients[i]->client->timeline;

		if (tl && timeline_has_xid(tl, call->req.xid))
			return true;
	}
	return false;
}

static void expire(struct join_input *input)
{
	struct server_request *call;

	for (int reprieves = 0; (call = TAILQ_FIRST(&input->held));) {
		bool is_full = input->nr_held > MAX_HELD;

		if (call->due > input->now && !is_full)
			break;
		unhold(input, call);
		if (input->timeline && timeline_has_xid(input->timeline, call->req.xid))
			note_local(input, call);
		if (is_awaited(input, call) && (!is_full || reprieves++ < MAX_REPRIEVES))
			hold(input, call);
		else
			give_up(input, call);
	}
}

static void call_closed(void *context, struct server_request *call)
{
	struct join_input *input = context;

	input->nr_served += call->is_request || call->marks & CALL_CLAIMED;
	if (call->is_request && !(call->marks & CALL_CLAIMED))
		hold(input, call);
	else
		forget(input, call);
}

void join_server_step(struct join_input *input, const struct step *step)
{
	input->now = MAX(input->now, step->ts);
	server_step(input->server, step);
	if (input->nr_held)
		expire(input);
	if (step->kind <= STEP_QUIET)
		timeline_step(input->timeline, step);
}

/* @flight is NULL if the request was not seen to be sent. */
static void search(struct match *match, struct pair *pair, const struct request *req,
		   const struct flight *flight)
{
	struct server_request *call = map_get(&pair->server->calls, req->xid);

	for (int i = 0; call; call = call->next_same_xid) {
		if (++i > MAX_SAME_XID) {
			match->pair = pair;
			match->count += 2;
			break;
		}
		if (pair->client == pair->server)
			call->marks |= CALL_LOCAL;
		if (!flight || !call->is_request || call->marks & CALL_CLAIMED)
			continue;
		server_describe(pair->server->server, call);
		if (pair_allows(pair, req, flight, call) || request_was_resent(req))
			*match = (struct match){ pair, call, match->count + 1 };
	}
}

/* Another request of this client may have been the one that the server saw. */
static bool is_certain(const struct match *match, const struct request *req)
{
	if (match->count > 1 || request_was_resent(req))
		return false;
	if (timeline_has_twin(match->pair->client->timeline, req))
		match->call->marks |= CALL_CONTESTED;
	return !(match->call->marks & CALL_CONTESTED);
}

static void claim(struct pair *pair, struct server_request *call)
{
	struct join_input *server = pair->server;

	pair->matched++;
	server->nr_claimed++;
	call->marks |= CALL_CLAIMED;
	if (pair->client == server)
		note_local(server, call);
	if (call->closed) {
		unhold(server, call);
		forget(server, call);
	}
}

static void client_request(struct join_input *input, const struct request *req)
{
	struct match match = { 0 };
	struct flight flight;
	bool flew = flight_of(req, &flight);

	input->nr_sent += flew;
	for (size_t i = 0; i < input->nr_pairs; i++)
		if (input->pairs[i]->related)
			search(&match, input->pairs[i], req, flew ? &flight : NULL);
	if (match.count && is_certain(&match, req)) {
		emit_joined(match.pair, req, &flight, match.call);
		claim(match.pair, match.call);
		return;
	}
	if (match.count && flew)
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

void join_open(struct join_input *input, struct source *src)
{
	const struct join_config *config = &input->join->config;

	input->source = src;
	input->sink.operation = client_operation;
	emit_init_sink(input);
	TAILQ_INIT(&input->held);
	input->timeline = timeline_create(&(struct timeline_config){
		.sink = &input->sink,
		.source = src,
		.input = input->index,
		.last_id = config->last_id,
		.keep_events = config->keep_events,
	});
	input->server = server_create(&(struct server_config){
		.source = src,
		.input = input->index,
		.keep_events = config->keep_events,
		.identified = call_identified,
		.closed = call_closed,
		.context = input,
	});
	if (input->survey.server)
		server_inherit_threads(input->server, input->survey.server);
}

static void close_server(struct join_input *input)
{
	struct server_request *call;

	while ((call = TAILQ_FIRST(&input->held))) {
		unhold(input, call);
		give_up(input, call);
	}
	server_destroy(input->server);
	input->server = NULL;
	map_clear(&input->calls, NULL);
	map_clear(&input->local_hosts, NULL);
}

/* A request that its client's capture leaves open can have ended in the server's. */
void join_finish(struct join *join, const struct join_input *root)
{
	for (struct join_input *input = join->inputs; input < join->end; input++)
		if (input->root == root && input->server)
			server_finish(input->server);
	for (struct join_input *input = join->inputs; input < join->end; input++) {
		if (input->root == root && input->timeline) {
			timeline_finish(input->timeline);
			input->timeline = NULL;
		}
	}
	for (struct join_input *input = join->inputs; input < join->end; input++)
		if (input->root == root && input->server)
			close_server(input);
	join->in_use = NULL;
}
