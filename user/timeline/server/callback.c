// SPDX-License-Identifier: GPL-2.0
/*
 * The NFSv4 callbacks that a server sends, from nfsd's own events. Each is also
 * an RPC task. If the trace shows tasks, the client timeline gives the callbacks
 * that were sent, and this gives only those that never became a task.
 *
 * The events name the client, but few name the callback. A client's callbacks
 * are sent in order, so a result belongs to the oldest that it can belong to.
 */
#include <errno.h>

#include "decode/server_names.h"
#include "model/attribute.h"
#include "timeline/server/state.h"
#include "util/alloc.h"
#include "util/intern.h"

/* Past this many open callbacks to one client, the oldest is given up as partial. */
#define MAX_CALLBACKS 1024

/* A try times out sooner. Without STEP_CB_FREE, an older callback may have ended unseen. */
#define MAX_TRY_TIME (30 * NS_PER_S)

struct callback {
	struct request req;
	s64 address; /* in the kernel; if it is known, STEP_CB_FREE may follow the result */
	s64 stateid;
	s64 last_ts;
	u64 losses; /* server->losses at its start */
	bool is_probe;
	TAILQ_ENTRY(callback) link;
};

struct callback_client {
	struct server *server;
	const char *peer;
	TAILQ_HEAD(, callback) open;
	size_t nr_open;
	bool is_down;
	bool is_being_probed; /* its path was set up, and has not been seen to work */
	bool shows_results;
	struct callback *last_try; /* from STEP_CB_SEQUENCE, which does not say whose it is */
};

static struct callback *callback_create(struct callback_client *client, const struct step *step)
{
	const struct server *server = client->server;
	struct callback *cb = xcalloc(1, sizeof(*cb));
	struct request *req = &cb->req;

	attributes_init(req);
	req->owner = OWNER_UNKNOWN;
	req->op.input = server->config.input;
	req->op.missing = MISSING_END | (step->ts < server->gap_until ? MISSING_EVENTS : 0);
	req->op.xprt = NONE;
	req->op.generation = NONE;
	req->program = intern_string(CALLBACK_PROGRAM);
	req->proc = step->proc.len ? intern(step->proc) : callback_name(step->n.svc.proc);
	req->client = step->n.client;
	req->task = step->n.task;
	path_start(&req->op.path, PHASE_RTT, step->ts);
	cb->address = NONE;
	cb->stateid = step->n.svc.stateid;
	cb->last_ts = step->ts;
	cb->losses = server->losses;
	return cb;
}

static void callback_free(struct callback *cb)
{
	operation_drop_log(&cb->req.op);
	path_free(&cb->req.op.path);
	free(cb);
}

static void callback_log(struct callback_client *client, struct callback *cb,
			 const struct step *step)
{
	const struct server_config *config = &client->server->config;

	cb->last_ts = MAX(cb->last_ts, step->ts);
	if (config->keep_events)
		operation_keep(&cb->req.op, config->source, step->event);
}

static void enlist(struct callback_client *client, struct callback *cb)
{
	TAILQ_INSERT_TAIL(&client->open, cb, link);
	client->nr_open++;
}

static void delist(struct callback_client *client, struct callback *cb)
{
	TAILQ_REMOVE(&client->open, cb, link);
	client->nr_open--;
}

static bool end_would_show(const struct callback_client *client, const struct callback *cb)
{
	if (cb->address != NONE && has_seen(client->server, STEP_CB_FREE))
		return true;
	return client->shows_results && !client->is_down &&
	       client->server->now - cb->last_ts < MAX_TRY_TIME;
}

/* Pass @cb on, unless its RPC task stands for it, and free it. */
static void callback_end(struct callback_client *client, struct callback *cb, bool was_task)
{
	const struct server *server = client->server;
	struct operation *op = &cb->req.op;

	if (cb->req.status != NONE)
		op->missing &= ~MISSING_END;
	if (cb->losses != server->losses)
		op->missing |= MISSING_EVENTS;
	if (op->missing & MISSING_END && !end_would_show(client, cb))
		op->missing |= MISSING_END_EVENTS;
	op->peer = client->peer;
	path_finish(&op->path, operation_state(op) == STATE_UNFINISHED ? server->now : cb->last_ts);
	if (!(was_task && *server->config.has_rpc_tasks)) {
		op->id = ++*server->config.last_id;
		sink_call(server->config.callback_sink, operation, op, 0);
	}
	callback_free(cb);
}

static void callback_close(struct callback_client *client, struct callback *cb, bool was_task)
{
	delist(client, cb);
	if (cb->is_probe)
		callback_free(cb);
	else
		callback_end(client, cb, was_task);
}

static struct callback *callback_open(struct callback_client *client, const struct step *step)
{
	struct callback *cb = TAILQ_FIRST(&client->open);

	if (client->nr_open == MAX_CALLBACKS) {
		cb->req.op.missing |= MISSING_EVENTS;
		callback_close(client, cb, true);
	}
	cb = callback_create(client, step);
	enlist(client, cb);
	return cb;
}

static struct callback *find_by_address(const struct callback_client *client, s64 address)
{
	struct callback *cb;

	TAILQ_FOREACH(cb, &client->open, link)
		if (cb->address == address)
			break;
	return cb;
}

/* One that has a result already is being tried again, and is only the second choice. */
static struct callback *find_by_result(const struct callback_client *client,
				       const struct callback *result)
{
	struct callback *cb, *retried = NULL;

	TAILQ_FOREACH(cb, &client->open, link) {
		if (cb->is_probe ||
		    (cb->req.proc && result->req.proc && cb->req.proc != result->req.proc) ||
		    (cb->stateid != NONE && result->stateid != NONE &&
		     cb->stateid != result->stateid))
			continue;
		if (cb->req.status == NONE)
			return cb;
		if (!retried)
			retried = cb;
	}
	return retried;
}

/* Give the result that is waiting in @client->last_try to its callback. */
static void settle(struct callback_client *client)
{
	struct callback *result = client->last_try;
	struct callback *cb = result ? find_by_result(client, result) : NULL;
	const struct operation *op;

	client->last_try = NULL;
	if (!cb) {
		if (result)
			callback_end(client, result, true);
		return;
	}
	op = &result->req.op;
	for (size_t i = 0; i < op->nr_logged; i++)
		operation_keep(&cb->req.op, client->server->config.source, &op->log[i].event);
	if (cb->req.status != NONE) {
		cb->req.restart_status = cb->req.status;
		cb->req.restarts = MAX(cb->req.restarts, 0) + 1;
	}
	cb->req.proc = cb->req.proc ? cb->req.proc : result->req.proc;
	cb->req.status = result->req.status;
	cb->req.client = result->req.client;
	cb->req.task = result->req.task;
	cb->last_ts = MAX(cb->last_ts, result->last_ts);
	callback_free(result);
	if (cb->address == NONE || !has_seen(client->server, STEP_CB_FREE))
		callback_close(client, cb, true);
}

/* A sequence status of 1 means that no reply came. */
static s64 result_of(const struct step *step)
{
	s64 sequence = step->n.svc.sequence_status;

	if (step->n.status != NONE && step->n.status < 0)
		return step->n.status;
	if (sequence == NONE || sequence <= 0)
		return sequence == NONE ? 0 : sequence;
	return -EIO;
}

static void take_result(struct callback_client *client, const struct step *step)
{
	struct callback *result = callback_create(client, step);
	struct callback *sequence = client->last_try;

	if (sequence && step->kind == STEP_CB_DONE && !sequence->req.status) {
		sequence->req.proc = result->req.proc;
		sequence->stateid = result->stateid;
		callback_free(result);
		result = sequence;
	} else {
		settle(client);
	}
	result->req.op.missing |= MISSING_START;
	result->req.status = result_of(step);
	callback_log(client, result, step);
	client->last_try = result;
	client->shows_results = true;
	client->is_being_probed = false;
	if (step->kind == STEP_CB_DONE || result->req.status)
		settle(client);
}

/* The kernel has one callback of a kind for each state id, so an earlier one has ended. */
static void start(struct callback_client *client, const struct step *step)
{
	struct callback *cb = callback_open(client, step);
	struct callback *earlier = find_by_result(client, cb);
	bool is_single = cb->stateid != NONE || step->n.svc.proc == CB_RECALL_ANY;

	if (is_single && earlier != cb && earlier->address == NONE) {
		earlier->req.op.missing |= MISSING_END_EVENTS;
		callback_close(client, earlier, true);
	}
	callback_log(client, cb, step);
}

static void queue(struct callback_client *client, const struct step *step)
{
	const char *proc = callback_name(step->n.svc.proc);
	struct callback *cb = find_by_address(client, step->n.svc.callback);

	/* STEP_CB_START comes just before, for the kinds of callback that have one. */
	if (!cb) {
		TAILQ_FOREACH(cb, &client->open, link)
			if (cb->address == NONE && (!proc || cb->req.proc == proc))
				break;
	}
	if (!cb) {
		cb = callback_open(client, step);
		cb->is_probe = step->n.svc.proc == CB_NULL || step->n.svc.proc == NONE;
	}
	cb->address = step->n.svc.callback;
	callback_log(client, cb, step);
}

static void release(struct callback_client *client, const struct step *step)
{
	struct callback *cb = find_by_address(client, step->n.svc.callback);
	bool was_not_sent = cb && cb->req.status == NONE && client->is_down;

	client->is_being_probed = false;
	if (!cb)
		return;
	callback_log(client, cb, step);
	cb->req.op.missing &= ~MISSING_END;
	if (was_not_sent) {
		cb->req.status = -ENOTCONN;
		cb->req.failure = FAILURE_NOT_CONNECTED;
	}
	callback_close(client, cb, !was_not_sent);
}

/* The server tests a new path with CB_NULL. Only a test that fails is worth a record. */
static void fail_probe(struct callback_client *client, const struct step *step, s64 status,
		       bool was_task)
{
	struct callback *cb = callback_create(client, step);

	cb->req.proc = callback_name(CB_NULL);
	cb->req.status = status;
	cb->req.failure = FAILURE_NOT_CONNECTED;
	cb->req.op.missing |= MISSING_START;
	callback_log(client, cb, step);
	callback_end(client, cb, was_task);
}

/* Kernels without STEP_CB_FREE show a callback that got no reply only by this. */
static void fail_unanswered(struct callback_client *client, const struct step *step)
{
	for (struct callback *cb, *next = TAILQ_FIRST(&client->open); (cb = next);) {
		next = TAILQ_NEXT(cb, link);
		if (cb->address != NONE || step->ts - cb->last_ts >= MAX_TRY_TIME)
			continue;
		cb->req.status = -ENOTCONN;
		cb->req.failure = FAILURE_NOT_CONNECTED;
		callback_log(client, cb, step);
		callback_close(client, cb, true);
	}
}

/* A path also goes down at every unmount, so that alone is no fault. */
static void change_path(struct callback_client *client, const struct step *step)
{
	s64 state = step->n.svc.path_state;

	if (step->kind == STEP_CB_SETUP) {
		client->is_being_probed = step->n.status == NONE;
		if (step->n.status != NONE)
			fail_probe(client, step, step->n.status, false);
		return;
	}
	client->is_down = state == CALLBACK_PATH_DOWN || state == CALLBACK_PATH_FAULT;
	if (client->is_down)
		fail_unanswered(client, step);
	if (client->is_down && client->is_being_probed)
		fail_probe(client, step, -ENOTCONN, true);
	client->is_being_probed = false;
}

static struct callback_client *client_of(struct server *server, const struct step *step)
{
	u64 key = (u64)step->n.svc.boot << 32 | (u32)step->n.svc.client;
	struct callback_client *client = map_get(&server->callback_clients, key);

	if (!client) {
		client = xcalloc(1, sizeof(*client));
		client->server = server;
		TAILQ_INIT(&client->open);
		map_put(&server->callback_clients, key, client);
	}
	if (step->peer)
		client->peer = step->peer;
	return client;
}

void callback_step(struct server *server, const struct step *step)
{
	struct callback_client *client = client_of(server, step);

	if (step->kind == STEP_CB_SEQUENCE || step->kind == STEP_CB_DONE) {
		take_result(client, step);
		return;
	}
	if (step->kind == STEP_CB_FREE)
		settle(client);
	if (step->kind == STEP_CB_START)
		start(client, step);
	else if (step->kind == STEP_CB_QUEUE)
		queue(client, step);
	else if (step->kind == STEP_CB_FREE)
		release(client, step);
	else
		change_path(client, step);
}

static void client_finish(void *value)
{
	struct callback_client *client = value;

	settle(client);
	for (struct callback *cb, *next = TAILQ_FIRST(&client->open); (cb = next);) {
		next = TAILQ_NEXT(cb, link);
		callback_close(client, cb, true);
	}
	free(client);
}

void callbacks_finish(struct server *server)
{
	map_clear(&server->callback_clients, client_finish);
}
