/* SPDX-License-Identifier: GPL-2.0 */
/* A server timeline's working state. */
#ifndef TIMELINE_SERVER_STATE_H
#define TIMELINE_SERVER_STATE_H

#include "timeline/server/server.h"
#include "util/map.h"

/* While no thread works on a request, later events find it by these keys. */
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

/* A thread of nfsd, lockd or another RPC service. */
struct worker {
	s32 pid;
	char comm[COMM_SIZE];
	struct server_request *rqst;
	struct server_conn *conn; /* the connection that it took last */
	s64 took_at; /* when it took @conn; NONE once a request has this time */
	u64 losses; /* server->losses at that time */
};

/* A client's connection. RDMA events give no port, so a client's RDMA connections are one. */
struct server_conn {
	const char *peer;
	const char *host;
	struct server_request *partial; /* TCP: read in part */
	s64 *segments; /* TCP: a ring of the times at which unread data came */
	u32 first;
	u32 count;
	u32 capacity;
	s64 last_segment;
	u64 losses; /* server->losses when @segments was last valid */
};

struct server {
	struct server_config config;
	s64 now;
	s64 gap_until;
	u64 losses;
	s64 flushed_cq;
	struct server_request_list open; /* those that lost events come first */
	struct server_request_list spare;
	size_t nr_open;
	struct map workers; /* by pid */
	struct map conns; /* by peer */
	struct map receives;
	struct map reads;
	struct map parked; /* by XID and client */
	struct pool pools[SERVER_MAX_POOLS];
	u32 nr_pools;
};

/* request.c: a request's life. */
struct server_request *rqst_open(struct server *server, enum phase phase, s64 ts);
void rqst_log(struct server *server, struct server_request *rqst, const struct step *step);
void rqst_enter(struct server *server, struct server_request *rqst, enum phase phase, s64 ts);
void rqst_repaint(struct server_request *rqst, s64 from, enum phase phase);
void rqst_identify(struct server *server, struct server_request *rqst, s64 xid);
void rqst_set_conn(struct server_request *rqst, const struct server_conn *conn);
void rqst_set_key(struct server_request *rqst, enum key_kind kind, struct map *map, u64 key);
void rqst_clear_key(struct server_request *rqst, enum key_kind kind);
void rqst_park(struct server *server, struct server_request *rqst);
struct server_request *rqst_find_parked(struct server *server, s64 xid,
					const struct server_conn *conn);
void rqst_detach(struct server_request *rqst);
void rqst_close(struct server *server, struct server_request *rqst, s64 ts);
void rqst_abandon(struct server *server, struct server_request *rqst);

/* threads.c: threads and connections. */
struct server_conn *conn_of(struct server *server, const char *peer);
struct worker *worker_of(struct server *server, const struct step *step);
void worker_drop_rqst(struct server *server, struct worker *worker);
void worker_take_rqst(struct server *server, struct worker *worker, struct server_request *rqst,
		      s64 ts);
struct server_request *worker_start_rqst(struct server *server, struct worker *worker, s64 ts);

/* receive.c: from a request's arrival until a thread has all of it. */
void server_receive_step(struct server *server, const struct step *step);

#endif
