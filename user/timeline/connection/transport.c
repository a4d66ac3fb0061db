// SPDX-License-Identifier: GPL-2.0
/* The transports, and which one each request uses. */
#include "decode/peer.h"
#include "timeline/connection/connection.h"
#include "timeline/request/task.h"
#include "util/alloc.h"

#define LAST_TASK_ID 0xffff

/* Stock request events name their RPC client, and only its replies name the peer. */
struct client {
	struct transport *transport; /* its own, while the peer is not known */
	s64 last_task;
	bool announced; /* it has just been made, and has no task yet */
	bool several_peers;
};

static struct transport *transport_create(void)
{
	struct transport *transport = xcalloc(1, sizeof(*transport));

	transport->xprt = NONE;
	transport->stock_xprt = NONE;
	transport->last_conn = NONE;
	transport->helps_xprt = NONE;
	transport->last_closed_at = NONE;
	TAILQ_INIT(&transport->tasks);
	TAILQ_INIT(&transport->awaiting_lock);
	return transport;
}

static void transport_free(void *data)
{
	struct transport *transport = data;

	while (!TAILQ_EMPTY(&transport->tasks))
		transport_attach(TAILQ_FIRST(&transport->tasks), NULL);
	free(transport->closings);
	free(transport);
}

static struct transport *find_or_create(struct map *map, u64 key)
{
	struct transport *transport = map_get(map, key);

	if (!transport && map->count < TIMELINE_MAX_TRANSPORTS) {
		transport = transport_create();
		map_put(map, key, transport);
	}
	return transport;
}

struct transport *transport_by_id(struct timeline *tl, s64 xprt)
{
	struct transport *transport = xprt == NONE ? NULL : find_or_create(&tl->xprts, xprt);

	if (transport)
		transport->xprt = xprt;
	return transport;
}

struct transport *transport_by_peer(struct timeline *tl, const char *peer)
{
	struct transport *transport = peer ? find_or_create(&tl->peers, (uintptr_t)peer) : NULL;

	if (transport && !transport->peer) {
		transport->peer = peer;
		if (peer_is_local(peer))
			transport->kind = XPRT_TRACE_TRANSPORT_LOCAL;
	}
	return transport;
}

/* One of the module's, whose id may now be reused. */
void transport_remove(struct timeline *tl, struct transport *transport)
{
	while (transport->nr_conns)
		conn_abandon(tl, transport, transport->conns[0], tl->now);
	map_remove(&tl->xprts, transport->xprt);
	transport_free(transport);
}

void transport_learn_kind(struct transport *transport, s64 kind)
{
	if (transport && kind > 0 && kind <= UINT8_MAX &&
	    transport->kind != XPRT_TRACE_TRANSPORT_LOCAL)
		transport->kind = kind;
}

/* A request that leaves for good keeps what its transport knew. */
void transport_describe(const struct transport *transport, struct operation *op)
{
	if (transport->peer)
		op->peer = transport->peer;
	if (!op->transport)
		op->transport = transport->kind;
}

void transport_attach(struct task *task, struct transport *transport)
{
	struct transport *old = task->transport;

	if (old == transport)
		return;
	if (old) {
		if (task->awaits_lock)
			TAILQ_REMOVE(&old->awaiting_lock, task, lock_entry);
		TAILQ_REMOVE(&old->tasks, task, transport_entry);
		if (!transport)
			transport_describe(old, &task->req.op);
	}
	task->awaits_lock = false;
	task->transport = transport;
	if (transport)
		TAILQ_INSERT_TAIL(&transport->tasks, task, transport_entry);
}

static struct client *client_by_id(struct timeline *tl, s64 id)
{
	struct client *client = id < 0 ? NULL : map_get(&tl->clients, id);

	if (!client && id >= 0 && tl->clients.count < TIMELINE_MAX_TRANSPORTS) {
		client = xcalloc(1, sizeof(*client));
		map_put(&tl->clients, id, client);
	}
	return client;
}

static void client_reset(struct client *client)
{
	if (client->transport && !client->transport->peer)
		transport_free(client->transport);
	*client = (struct client){ 0 };
}

static void client_free(void *client)
{
	client_reset(client);
	free(client);
}

void transport_new_client(struct timeline *tl, const struct step *step)
{
	struct client *client = client_by_id(tl, step->n.client);

	if (!client)
		return;
	client_reset(client);
	client->transport = transport_by_peer(tl, step->peer);
	client->announced = true;
}

void transport_attach_by_client(struct timeline *tl, struct task *task, bool is_new)
{
	struct client *client = client_by_id(tl, task->req.client);

	if (!client)
		return;
	if (is_new) {
		/* Task ids start again without having wrapped: the client id has a new owner. */
		if (task->req.task == 1 && client->last_task && !client->announced &&
		    client->last_task < LAST_TASK_ID)
			client_reset(client);
		client->last_task = task->req.task;
		client->announced = false;
	}
	if (!client->transport)
		client->transport = transport_create();
	if (!client->several_peers)
		transport_attach(task, client->transport);
}

static void merge(struct timeline *tl, struct transport *from, struct transport *into)
{
	struct task *task;

	into->watched |= from->watched;
	into->blocked |= from->blocked;
	into->shared |= from->shared;
	into->last_used_at = MAX(into->last_used_at, from->last_used_at);
	transport_learn_kind(into, from->kind);
	while ((task = TAILQ_FIRST(&from->tasks))) {
		transport_attach(task, into);
		phase_update(tl, task, tl->now);
	}
	transport_free(from);
}

void transport_learn_peer(struct timeline *tl, struct task *task, const char *peer)
{
	struct transport *transport = task->transport;
	struct client *client;

	if (!peer || (transport && transport->peer == peer))
		return;
	if (transport && transport->xprt != NONE) {
		if (!transport->peer)
			transport->peer = peer;
		return;
	}
	transport = transport_by_peer(tl, peer);
	client = client_by_id(tl, task->req.client);
	if (client && transport && client->transport != transport) {
		if (client->transport && !client->transport->peer)
			merge(tl, client->transport, transport);
		else
			client->several_peers |= !!client->transport;
		client->transport = transport;
	}
	transport_attach(task, transport);
	task->req.op.peer = peer;
}

void transport_set_blocked(struct timeline *tl, struct transport *transport, s64 ts)
{
	struct task *next = transport->shared ? NULL : TAILQ_FIRST(&transport->awaiting_lock);
	struct task *task;

	transport->blocked = true;
	transport->watched = true;
	while ((task = next)) {
		next = TAILQ_NEXT(task, lock_entry);
		phase_update(tl, task, ts);
	}
}

void transport_set_down(struct timeline *tl, struct transport *transport, bool down, s64 ts)
{
	struct task *task;

	transport->down = down;
	transport->blocked = false;
	transport->watched = true;
	TAILQ_FOREACH(task, &transport->tasks, transport_entry) {
		/* Without stock steps, nothing else says that its transmission is lost. */
		if (down && task->run == RUN_UNSEEN && task->pass.message == MESSAGE_IN_FLIGHT)
			task->pass.message = MESSAGE_UNSENT;
		task->pass.starved &= !down;
		phase_update(tl, task, ts);
	}
}

static void lose_events(struct map *map, s64 ts)
{
	struct transport *transport;

	for (size_t pos = 0; (transport = map_next(map, &pos));) {
		transport->watched = false;
		transport->down = false;
		transport->blocked = false;
		transport->nr_closings = 0;
		transport->nr_dropped = 0;
		transport->last_closed_at = NONE;
		for (u32 i = 0; i < transport->nr_conns; i++) {
			struct operation *op = &transport->conns[i]->record.op;

			op->missing |= MISSING_EVENTS;
			path_enter(&op->path, PHASE_UNKNOWN, ts);
		}
	}
}

void transports_lose_events(struct timeline *tl, s64 ts)
{
	lose_events(&tl->xprts, ts);
	lose_events(&tl->peers, ts);
}

struct open_conn {
	struct transport *transport;
	struct conn *conn;
};

static int by_id(const void *a, const void *b)
{
	u64 left = ((const struct open_conn *)a)->conn->record.op.id;
	u64 right = ((const struct open_conn *)b)->conn->record.op.id;

	return (left > right) - (left < right);
}

void transports_finish(struct timeline *tl)
{
	struct map *maps[] = { &tl->xprts, &tl->peers };
	struct open_conn *open = NULL;
	struct transport *transport;
	size_t nr_open = 0;

	for (size_t map = 0; map < ARRAY_SIZE(maps); map++)
		for (size_t pos = 0; (transport = map_next(maps[map], &pos));)
			for (u32 i = 0; i < transport->nr_conns; i++)
				*APPEND(open, nr_open) = (struct open_conn){ transport,
									     transport->conns[i] };
	if (open)
		qsort(open, nr_open, sizeof(*open), by_id);
	for (size_t i = 0; i < nr_open; i++) {
		struct conn *conn = open[i].conn;

		if (conn->record.reason.cause == XPRT_TRACE_CAUSE_CONNECT_FAILED)
			conn_fail(tl, open[i].transport, conn, NONE, conn->waiter_woke_at);
		else
			conn_abandon(tl, open[i].transport, conn, tl->now);
	}
	free(open);

	map_clear(&tl->clients, client_free);
	map_clear(&tl->xprts, transport_free);
	map_clear(&tl->peers, transport_free);
}
