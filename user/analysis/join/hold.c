// SPDX-License-Identifier: GPL-2.0
/*
 * Holds each of a server's requests until a client's request claims it, or none can.
 *
 * A request that has ended waits in one queue, for a second or, when very many
 * wait, only for as long as servers are read ahead. If a client may still ask for
 * it then, it moves to a second queue, where it is checked once a second.
 */
#include "analysis/join/join.h"
#include "util/alloc.h"

/* How long a server's request waits for a client that does not show its XID yet. */
#define HOLD_CAPTURE NS_PER_S
#define HOLD_LIVE (100 * NS_PER_MS)

/* With more than MANY_HELD in the first queue, the wait is cut to HOLD_SHORTEST. */
#define MANY_HELD (1U << 15)
#define HOLD_SHORTEST (3 * JOIN_LEAD)

/* The most that wait in a single input, until it has shown a client's request. */
#define FEW_HELD (1U << 10)

/* With more clients, a request is kept only for those that are known to use its address. */
#define MAX_CLIENTS_TO_ASK 16

/* The clients that use one address. */
struct host_users {
	const struct pair **at;
	size_t count;
};

static struct join_input *to_input(struct server_sink *sink)
{
	return container_of(sink, struct join_input, server_sink);
}

static void add_host(const struct pair *pair, const char *host)
{
	struct map *hosts = &pair->server->hosts;
	struct host_users *users = map_get(hosts, (uintptr_t)host);

	if (!users) {
		users = xcalloc(1, sizeof(*users));
		map_put(hosts, (uintptr_t)host, users);
	}
	users->at = array_grow(users->at, users->count, sizeof(struct pair *));
	users->at[users->count++] = pair;
}

static void host_users_free(void *value)
{
	struct host_users *users = value;

	free(users->at);
	free(users);
}

/* Decided once, since a request's start can still move. */
static bool is_repeated(const struct join_input *input, struct server_request *rqst)
{
	if (!(rqst->marks & RQST_INDEXED) &&
	    !join_shows(input, SIDE_SERVER, path_begin(&rqst->req.op.path)))
		rqst->marks |= RQST_REPEATED;
	return rqst->marks & RQST_REPEATED;
}

static void request_identified(struct server_sink *sink, struct server_request *rqst)
{
	struct join_input *input = to_input(sink);

	if (is_repeated(input, rqst))
		return;
	rqst->marks |= RQST_INDEXED;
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
	else if (rqst->marks & RQST_INDEXED)
		map_put(&input->by_xid, rqst->req.xid, rqst->next_same_xid);
	server_release(rqst);
}

static struct hold_queue *queue_of(struct join_input *input, const struct server_request *rqst)
{
	return rqst->marks & RQST_AWAITED ? &input->awaited : &input->recent;
}

static void unhold(struct join_input *input, struct server_request *rqst)
{
	struct hold_queue *queue = queue_of(input, rqst);

	TAILQ_REMOVE(&queue->list, rqst, link);
	queue->count--;
}

static void hold(struct join_input *input, struct server_request *rqst)
{
	struct hold_queue *queue = queue_of(input, rqst);

	rqst->held_at = input->now;
	TAILQ_INSERT_TAIL(&queue->list, rqst, link);
	queue->count++;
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

static bool has_xid(const struct pair *pair, const struct server_request *rqst)
{
	return pair->client->timeline && timeline_has_xid(pair->client->timeline, rqst->req.xid);
}

/* Whether the client's capture covers @rqst, and has not yet been read past its reply. */
static bool is_still_to_come(const struct pair *pair, const struct server_request *rqst)
{
	const struct join_input *client = pair->client;
	s64 end = rqst->req.op.path.end;
	s64 about = time_add(end, -bounds_middle(pair->clock.best.bounds));
	s64 latest = time_add(end, -clock_bounds(&pair->clock, about).low);

	return client->timeline && latest >= client->survey.info.base_ns &&
	       client->read_until <= time_add(latest, HOLD_CAPTURE);
}

static bool is_awaited(const struct join_input *input, const struct server_request *rqst)
{
	const struct host_users *users = map_get(&input->hosts, (uintptr_t)rqst->host);

	for (size_t i = 0; users && i < users->count; i++)
		if (has_xid(users->at[i], rqst) || is_still_to_come(users->at[i], rqst))
			return true;
	for (size_t i = 0; input->nr_clients <= MAX_CLIENTS_TO_ASK && i < input->nr_clients; i++)
		if (has_xid(input->clients[i], rqst))
			return true;
	return false;
}

static void check_oldest(struct join_input *input, struct hold_queue *queue)
{
	struct server_request *rqst = TAILQ_FIRST(&queue->list);

	unhold(input, rqst);
	if (input->timeline && timeline_has_xid(input->timeline, rqst->req.xid))
		note_local(input, rqst);
	if (is_awaited(input, rqst)) {
		rqst->marks |= RQST_AWAITED;
		hold(input, rqst);
	} else {
		give_up(input, rqst);
	}
}

static bool is_due(const struct join_input *input, const struct hold_queue *queue, s64 age)
{
	return queue->count && input->now - TAILQ_FIRST(&queue->list)->held_at >= age;
}

static void give_up_oldest(struct join_input *input)
{
	struct hold_queue *queue = input->awaited.count ? &input->awaited : &input->recent;
	struct server_request *rqst = TAILQ_FIRST(&queue->list);

	unhold(input, rqst);
	give_up(input, rqst);
}

static s64 first_wait(const struct join_input *input)
{
	size_t count = input->recent.count;

	if (input->join->nr_inputs == 1 && count > (input->nr_sent ? MANY_HELD : FEW_HELD))
		return 0;
	return count > MANY_HELD ? HOLD_SHORTEST : input->hold_time;
}

void join_advance(struct join_input *input, s64 now)
{
	struct hold_queue *recent = &input->recent;

	input->now = MAX(input->now, now);
	while (is_due(input, &input->awaited, input->hold_time))
		check_oldest(input, &input->awaited);
	while (is_due(input, recent, first_wait(input)))
		check_oldest(input, recent);
	for (; recent->count + input->awaited.count > JOIN_MAX_HELD; input->nr_given_up++)
		give_up_oldest(input);
}

static void request_closed(struct server_sink *sink, struct server_request *rqst)
{
	struct join_input *input = to_input(sink);
	bool is_claimed = rqst->marks & RQST_CLAIMED;
	bool counts = (rqst->is_request || is_claimed) && !is_repeated(input, rqst);

	input->nr_served += counts;
	if (counts && !is_claimed)
		hold(input, rqst);
	else
		forget(input, rqst);
}

void hold_claim(const struct pair *pair, struct server_request *rqst)
{
	struct join_input *server = pair->server;

	server->nr_claimed++;
	rqst->marks |= RQST_CLAIMED;
	if (pair->client == server)
		note_local(server, rqst);
	else if (!map_get(&server->hosts, (uintptr_t)rqst->host))
		add_host(pair, rqst->host);
	if (rqst->closed) {
		unhold(server, rqst);
		forget(server, rqst);
	}
}

void hold_open(struct join_input *input)
{
	input->server_sink = (struct server_sink){ request_identified, request_closed };
	TAILQ_INIT(&input->recent.list);
	TAILQ_INIT(&input->awaited.list);
	if (input->nr_clients)
		input->hold_time = input->source->info.live ? HOLD_LIVE : HOLD_CAPTURE;
	for (size_t i = 0; i < input->nr_clients; i++)
		for (size_t j = 0; j < input->clients[i]->nr_hosts; j++)
			add_host(input->clients[i], input->clients[i]->hosts[j]);
}

void join_close(struct join_input *input)
{
	while (input->awaited.count || input->recent.count)
		give_up_oldest(input);
	map_clear(&input->by_xid, NULL);
	map_clear(&input->hosts, host_users_free);
	map_clear(&input->local_hosts, NULL);
	input->join->in_use = NULL;
}
