/* SPDX-License-Identifier: GPL-2.0 */
/* A server timeline's working state. */
#ifndef TIMELINE_SERVER_INTERNAL_H
#define TIMELINE_SERVER_INTERNAL_H

#include "timeline/server.h"
#include "util/map.h"

/* A call that no thread has is found by one key of each kind at most. */
enum key_kind {
	KEY_WORK, /* the RDMA Receive or Read that it waits on */
	KEY_XID,
};

/* The threads of one name. */
struct pool {
	char comm[COMM_SIZE];
	s64 threads;
};

#define SERVER_MAX_POOLS 16

struct worker {
	s32 pid;
	char comm[COMM_SIZE];
	struct call *call;
	struct remote *remote; /* the connection that it took last */
	s64 took_at; /* NONE once a call has used it */
	u64 losses; /* the server's count at that time */
};

/* A client's connection. RDMA has no port, so there it is all of a client's. */
struct remote {
	const char *peer;
	const char *host;
	struct call *partial; /* TCP: read in part */
	s64 *segments; /* TCP: a ring of the times at which unread data came */
	u32 first;
	u32 count;
	u32 capacity;
	s64 last_segment;
	u64 losses; /* the server's count when these were last valid */
};

struct server {
	struct server_config config;
	s64 now;
	s64 gap_until;
	u64 losses;
	s64 flushed_cq;
	struct call_list open; /* those that lost events come first */
	struct call_list spare;
	size_t nr_open;
	struct map workers; /* by pid */
	struct map remotes; /* by peer */
	struct map receives;
	struct map reads;
	struct map parked; /* by XID and client */
	struct pool pools[SERVER_MAX_POOLS];
	u32 nr_pools;
};

/* server_call.c: a call's life. */
struct call *call_open(struct server *server, enum phase phase, s64 ts);
void call_touch(struct server *server, struct call *call, const struct step *step);
void call_enter(struct server *server, struct call *call, enum phase phase, s64 ts);
void call_repaint(struct call *call, s64 from, enum phase phase);
void call_identify(struct server *server, struct call *call, s64 xid);
void call_set_remote(struct call *call, const struct remote *remote);
void call_file(struct call *call, enum key_kind kind, struct map *map, u64 key);
void call_unfile(struct call *call, enum key_kind kind);
void call_park(struct server *server, struct call *call);
struct call *call_find_parked(struct server *server, s64 xid, const struct remote *remote);
void call_detach(struct call *call);
void call_close(struct server *server, struct call *call, s64 ts);
void call_abandon(struct server *server, struct call *call);

/* server_worker.c: threads and connections. */
struct remote *remote_of(struct server *server, const char *peer);
struct worker *worker_of(struct server *server, const struct step *step);
void worker_let_go(struct server *server, struct worker *worker);
void worker_take_up(struct server *server, struct worker *worker, struct call *call, s64 ts);
struct call *worker_start_call(struct server *server, struct worker *worker, s64 ts);

/* server_receive.c: from a call's arrival until a thread has all of it. */
void server_receive_step(struct server *server, const struct step *step);

#endif
