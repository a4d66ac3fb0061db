// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/incident.h"

#include <errno.h>
#include <string.h>

#include "decode/codes.h"
#include "util/alloc.h"

#define MAX_PEERS 1024
#define MAX_CLASSES 16384

/* Each 64 KiB costs about as much as one more request. */
#define WEIGHT_SHIFT 16
#define MAX_WEIGHT 1024

/* Payloads below 2 KiB are alike; above, each class is four times the one before. */
#define SMALL_SHIFT 11

/* User addresses have at most 48 bits, which leaves the rest of a key for a number. */
static u64 key_of(const char *interned, u32 number)
{
	return (uintptr_t)interned ^ (u64)number << 46;
}

static struct peer *peer_create(struct analysis *analysis, const char *name, u32 input,
				bool is_server)
{
	struct peer *peer = xcalloc(1, sizeof(*peer));

	peer->analysis = analysis;
	peer->name = name;
	peer->input = input;
	peer->number = analysis->nr_peers;
	peer->is_server = is_server;
	peer->first = TIME_MAX;
	peer->fastest = peer->floor = peer->fastest_ack = peer->last_reply = NONE;
	analysis->peers = array_grow(analysis->peers, analysis->nr_peers, sizeof(struct peer *));
	analysis->peers[analysis->nr_peers++] = peer;
	analysis->several_inputs |= input != analysis->peers[0]->input;
	return peer;
}

struct peer *peer_find(struct analysis *analysis, const struct operation *op, bool is_server)
{
	const char *name = is_server ? NULL : op->peer;
	u64 key = key_of(name, op->input * 2 + is_server);
	struct peer *peer = map_get(&analysis->peers_by_name, key);

	if (!peer && analysis->nr_peers < MAX_PEERS) {
		peer = peer_create(analysis, name, op->input, is_server);
		map_put(&analysis->peers_by_name, key, peer);
	}
	if (!peer)
		return NULL;
	if (op->transport)
		peer->transport = op->transport;
	peer->first = MIN(peer->first, path_begin(&op->path));
	peer->last = MAX(peer->last, op->path.end);
	return peer;
}

void *rule_state(struct peer *peer, enum kind kind, size_t size)
{
	if (!peer->state[kind])
		peer->state[kind] = xcalloc(1, size);
	return peer->state[kind];
}

static u64 payload(const struct request *req)
{
	s64 bytes = MAX(MAX(req->bytes_sent, req->bytes_received), req->count);

	return MIN(MAX(bytes, 0), UINT32_MAX);
}

/* A server calls all of NFSv4 COMPOUND, so there the direction tells a READ from a WRITE. */
struct request_class *class_find(const struct sample *s, const struct request *req)
{
	u32 size = (64 - __builtin_clzll(payload(req) >> (SMALL_SHIFT - 1) | 1)) / 2;
	bool is_upload = size && req->bytes_sent > req->bytes_received;
	u64 key = key_of(s->proc,
			 s->peer->number << 5 | size << 1 | (s->peer->is_server && is_upload));
	struct request_class *class = map_get(&s->peer->analysis->classes, key);

	if (!class && s->peer->analysis->classes.count < MAX_CLASSES) {
		class = xcalloc(1, sizeof(*class));
		class->number = s->peer->analysis->classes.count;
		class->fastest = NONE;
		map_put(&s->peer->analysis->classes, key, class);
	}
	return class;
}

static void take_path(struct sample *s, const struct path *path)
{
	s->start = path_begin(path);
	s->end = path->end;
	s->last_phase = path_phase(path);
	for (u32 i = 0; i < path->count; i++) {
		enum phase phase = path->marks[i].phase;
		s64 length = mark_length(path, i);

		if (phase >= NR_REQUEST_PHASES)
			continue;
		s->phases[phase] += length;
		if (!phase_is_remote(phase))
			continue;
		s->trip += length;
		s->sent = path->marks[i].start + length - s->trip;
	}
}

static void take_server_times(struct sample *s, const struct server_view *view)
{
	/* If the server's capture ends first, take the last phase that it saw. */
	if (s->unfinished && s->last_phase == PHASE_RTT && view->finished == NONE &&
	    view->taken != NONE)
		s->last_phase = PHASE_SERVER;
	s->has_server = true;
	s->server = (struct server_times){
		.arrived = view->arrived,
		.taken = view->taken,
		.left = view->seen_until,
		.thread = view->pid,
		.threads = MAX(view->threads, 1),
		.input = view->input,
	};
}

static s32 small_count(s64 count)
{
	return MIN(MAX(count, 0), INT32_MAX);
}

void sample_take(struct sample *s, const struct request *req)
{
	*s = (struct sample){
		.proc = req->proc,
		.sent = NONE,
		.ack = req->send_ack_ns,
		.xid = req->xid,
		.fileid = req->fileid,
		.status = req->status,
		.restart_status = req->restart_status,
		.pid = req->side == SIDE_CLIENT ? req->pid : NONE,
		.attempts = small_count(req->attempts),
		.restarts = small_count(req->restarts),
		.credits = small_count(req->credits),
		.weight = MIN(1 + (payload(req) >> WEIGHT_SHIFT), MAX_WEIGHT),
		.version = MIN(small_count(req->version), UINT8_MAX),
		.unfinished = req->op.missing & MISSING_END,
		.start_missing = req->op.missing & MISSING_START,
		.lost_connection = req->connection != NONE,
		.usual = NONE,
		.slow_until = { NONE, NONE },
	};
	if (req->side == SIDE_CLIENT)
		memcpy(s->comm, req->comm, sizeof(s->comm));
	else
		s->sender = req->op.peer;
	take_path(s, &req->op.path);
	s->cut_short = !s->trip || (s->start_missing && s->sent == s->start) ||
		       s->status == -KERNEL_ERESTARTSYS || s->status == -EINTR;
	if (req->server)
		take_server_times(s, req->server);
}

struct samples samples_by_class(struct samples samples)
{
	struct samples sorted = { xcalloc(samples.count, sizeof(struct sample *)), samples.count };
	u32 first = UINT32_MAX;
	u32 last = 0;
	size_t *next;

	if (!samples.count)
		return sorted;
	for (size_t i = 0; i < samples.count; i++) {
		first = MIN(first, samples.at[i]->class->number);
		last = MAX(last, samples.at[i]->class->number);
	}
	next = xcalloc(last - first + 2, sizeof(*next));
	for (size_t i = 0; i < samples.count; i++)
		next[samples.at[i]->class->number - first + 1]++;
	for (u32 i = 0; i < last - first; i++)
		next[i + 1] += next[i];
	for (size_t i = 0; i < samples.count; i++)
		sorted.at[next[samples.at[i]->class->number - first]++] = samples.at[i];
	free(next);
	return sorted;
}

struct samples samples_next_class(struct samples *rest)
{
	struct samples class = { rest->at, 1 };

	while (class.count < rest->count && rest->at[class.count]->class == rest->at[0]->class)
		class.count++;
	rest->at += class.count;
	rest->count -= class.count;
	return class;
}
