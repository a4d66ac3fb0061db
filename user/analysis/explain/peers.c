// SPDX-License-Identifier: GPL-2.0
/* The peers of a trace, and the classes of their requests. */
#include "analysis/explain/incident.h"
#include "util/alloc.h"
#include "util/intern.h"

#define MAX_PEERS 8192
#define MAX_CLASSES 65536

/* Payloads below 2 KiB are alike; above, each class is four times the one before. */
#define SMALL_SHIFT 11

_Static_assert(MAX_PEERS << 5 <= 1 << 18, "a class's key has 18 bits for its peer and size");

/* User addresses have at most 48 bits, which leaves the rest of a key for a number. */
static u64 key_of(const char *interned, u32 number)
{
	return (uintptr_t)interned ^ (u64)number << 46;
}

/* A server does not know the port of an RDMA client, or of one that it calls back. */
const char *without_port_0(const char *address)
{
	const char *port = address ? strrchr(address, ':') : NULL;

	if (!port || strcmp(port, ":0") != 0)
		return address;
	return intern((struct span){ address, port - address });
}

static struct peer *peer_create(struct analysis *analysis, const char *name, u32 input,
				bool is_server)
{
	struct peer *peer = xcalloc(1, sizeof(*peer));

	peer->analysis = analysis;
	peer->name = name;
	peer->label = without_port_0(name);
	peer->input = input;
	peer->number = analysis->nr_peers;
	peer->is_server = is_server;
	peer->first = TIME_MAX;
	peer->first_sent = peer->unseen_load_until = NONE;
	peer->fastest = peer->floor = peer->fastest_ack = peer->last_reply = NONE;
	analysis->peers = array_grow(analysis->peers, analysis->nr_peers, sizeof(struct peer *));
	analysis->peers[analysis->nr_peers++] = peer;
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

static enum purpose purpose_of(const struct sample *s)
{
	static const struct {
		const char *prefix;
		enum purpose purpose;
	} procs[] = {
		{ "READDIR", PURPOSE_OTHER },	  { "READLINK", PURPOSE_OTHER },
		{ "READ", PURPOSE_DATA },	  { "WRITE", PURPOSE_DATA },
		{ "COMMIT", PURPOSE_DATA },	  { "GETATTR", PURPOSE_ATTRIBUTES },
		{ "ACCESS", PURPOSE_ATTRIBUTES }, { "LOOKUP", PURPOSE_LOOKUP },
		{ "OPEN", PURPOSE_OPEN },	  { "CREATE", PURPOSE_OPEN },
		{ "REMOVE", PURPOSE_OPEN },
	};

	for (size_t i = 0; s->proc && i < ARRAY_SIZE(procs); i++)
		if (!strncmp(s->proc, procs[i].prefix, strlen(procs[i].prefix)))
			return procs[i].purpose;
	return PURPOSE_OTHER;
}

/* A server calls all of NFSv4 COMPOUND, so there the direction tells a READ from a WRITE. */
struct request_class *class_find(const struct sample *s, const struct request *req)
{
	u32 size = (64 - __builtin_clzll((u64)s->bytes >> (SMALL_SHIFT - 1) | 1)) / 2;
	bool is_upload = size && req->bytes_sent > req->bytes_received;
	u64 key = key_of(s->proc, s->peer->number << 5 | size << 1 |
					  (s->peer->is_server ? is_upload : s->opaque));
	struct request_class *class = map_get(&s->peer->analysis->classes, key);

	if (!class && s->peer->analysis->classes.count < MAX_CLASSES) {
		class = xcalloc(1, sizeof(*class));
		class->number = s->peer->analysis->classes.count;
		class->fastest = NONE;
		class->purpose = purpose_of(s);
		map_put(&s->peer->analysis->classes, key, class);
	}
	return class;
}

static void peer_free(void *data)
{
	struct peer *peer = data;

	incidents_free(peer->incidents);
	incident_free(peer->outage);
	incident_free(peer->churn);
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		free(peer->state[kind]);
	free(peer);
}

static void class_free(void *data)
{
	struct request_class *class = data;

	free(class->earlier);
	free(class);
}

void analysis_clear(struct analysis *analysis)
{
	map_clear(&analysis->peers_by_name, peer_free);
	map_clear(&analysis->classes, class_free);
	map_clear(&analysis->retries, free);
	free(analysis->peers);
}
