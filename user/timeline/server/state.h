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
struct thread_pool {
	char comm[COMM_SIZE];
	s64 threads;
};

#define SERVER_MAX_POOLS 16

/* A thread of nfsd, lockd or another RPC service. */
struct worker {
	s32 pid;
	char comm[COMM_SIZE];
	bool serves_rdma;
	struct server_request *rqst;
	struct server_conn *conn; /* the connection that it took last */
	s64 took_at; /* when it took @conn; NONE once a request has this time */
	s64 idle_since; /* when its last reply had left; NONE once it has a request again */
	s64 last_xid; /* of the last request that it received, or NONE */
	u64 losses; /* server->losses when these were last valid */

	/* For waits.c. */
	s64 wait_since; /* NONE while it runs */
	u8 wait_kind; /* enum xprt_wait_kind */
	bool cause_is_bio;
	enum server_wait cause; /* what it said that it would wait for */
	s64 cause_since; /* NONE once it has taken another step */
	s64 lock;
	s64 cpu_before_take, cpu_after_take; /* its waits for a CPU since it last had a request */
	s64 cpu_holder;
	const char *cpu_holder_comm;
};

/* A client's connection. RDMA events give no port, so a client's RDMA connections are one. */
struct server_conn {
	const char *peer;
	const char *host;
	bool has_port; /* so it is no RDMA connection */

	/* The rest is for TCP. */
	struct server_request *partial; /* read in part */
	s64 *segments; /* a ring of the times at which unread data came */
	u32 first;
	u32 count;
	u32 capacity;
	bool was_empty; /* since the last read */
	s64 last_segment;
	s64 last_read;
	s64 backlog_since; /* when it stopped being empty, or NONE */
	s64 unseen_until; /* it may hold data from before this time; NONE if it cannot */
	s64 segment_size; /* as measured; 0 until then */
	u64 losses; /* server->losses when these were last valid */
};

struct server {
	struct server_config config;
	s64 now;
	s64 gap_until;
	u64 losses;
	u64 seen; /* STEP_BIT() of each kind of step that has come */
	u32 io_ends_seen; /* a bit for each io_proc that STEP_NFSD_IO_DONE has come for */
	bool ends_are_missing; /* a thread left a request, and no event showed that it had ended */
	bool has_fresh_xids; /* the last XID of a STEP_SVC_RECEIVE that could be checked was right
			      */
	bool overflowed;
	bool sees_scheduler; /* put one of its threads to sleep */
	s64 upcall_at;
	s64 io_completed_at;
	s64 flushed_cq;
	struct server_request_list open; /* those that lost events come first */
	struct server_request_list spare;
	size_t nr_open;
	struct map workers; /* by pid */
	struct map cpus; /* what each has run */
	bool sees_all_switches; /* and not only those of its own threads */
	struct map conns; /* by peer */
	struct map receives; /* arrived, by their Receive */
	struct map reads; /* waiting for their payload, by their Read */
	struct map pulled; /* waiting for a thread again, by their Receive */
	struct map parked; /* by XID and client */
	struct map threadless; /* by XID, where the trace names no threads */
	struct map callback_clients; /* by client id */
	struct map retry_logs; /* by peer */
	struct thread_pool pools[SERVER_MAX_POOLS];
	u32 nr_pools;
};

#define STEP_BIT(kind) (1ULL << ((kind)-FIRST_SERVER_STEP))

/* The steps from @first to @last. */
#define STEP_BITS(first, last) (STEP_BIT(last) * 2 - STEP_BIT(first))

/* One of these comes whenever a thread begins to process a request. */
#define OPENING_STEPS STEP_BITS(STEP_SVC_RECEIVE, STEP_SVC_PROCESS)
#define THREAD_STEPS STEP_BITS(STEP_SVC_RECEIVE, STEP_SVC_SENT)

_Static_assert(END_OF_SERVER_STEPS - FIRST_SERVER_STEP <= 64, "a server's steps must fit a u64");

static inline bool has_seen(const struct server *server, enum server_step_kind kind)
{
	return server->seen & STEP_BIT(kind);
}

/* request.c: a request's life. */
struct server_request *rqst_open(struct server *server, enum phase phase, s64 ts);
void rqst_log(struct server_request *rqst, const struct step *step);
void rqst_keep(struct server_request *rqst, const struct step *step);
void rqst_enter(struct server_request *rqst, enum phase phase, s64 ts);
void rqst_repaint(struct server_request *rqst, s64 from, enum phase phase);
void rqst_identify(struct server_request *rqst, s64 xid);
void rqst_set_conn(struct server_request *rqst, const struct server_conn *conn);
void rqst_set_key(struct server_request *rqst, enum key_kind kind, struct map *map, u64 key);
void rqst_clear_key(struct server_request *rqst, enum key_kind kind);
void rqst_park(struct server_request *rqst);
struct server_request *rqst_find_parked(struct server *server, s64 xid,
					const struct server_conn *conn);
void rqst_detach(struct server_request *rqst);
void rqst_close(struct server_request *rqst, s64 ts);
void rqst_abandon(struct server_request *rqst);
void rqst_drop(struct server_request *rqst, s64 ts);

/* ends.c: requests that no event has ended. */
void rqst_leave(struct server_request *rqst);
void rqst_forget_arrival(struct server_request *rqst);
bool rqst_is_surely_open(const struct server_request *rqst);
bool server_has_rpc_events(const struct server *server);
void close_open_requests(struct server *server);

/* threads.c: threads and connections. */
struct server_conn *conn_of(struct server *server, const char *peer);
struct worker *worker_of(struct server *server, const struct step *step);
struct worker *worker_by_pid(struct server *server, const struct step *step, s64 pid,
			     const char *comm);
void worker_drop_rqst(struct worker *worker);
void worker_take_rqst(struct worker *worker, struct server_request *rqst, s64 ts);
struct server_request *worker_start_rqst(struct server *server, struct worker *worker, s64 ts);

/* rdma.c and tcp.c: from a request's arrival until a thread has all of it. */
struct server_request *rqst_arrive(struct server *server, enum xprt_trace_transport transport,
				   s64 ts);
void server_rdma_step(struct server *server, const struct step *step);
void server_tcp_step(struct server *server, const struct step *step);

/* match.c: the request that a thread's step belongs to, which can be a new one; or NULL. */
struct server_request *rqst_for_step(struct server *server, const struct step *step);

/* nfsd.c */
void rqst_choose_main_op(struct server_request *rqst, const char *op);
void rqst_nfsd_step(struct server_request *rqst, const struct step *step);

/* waits.c */
void server_wait_step(struct server *server, const struct step *step);
void worker_is_running(struct worker *worker, s64 ts);
void waits_take(struct worker *worker, struct server_request *rqst, s64 queued_ns, s64 ts);
void waits_defer(struct server_request *rqst, s64 since, s64 ts);
void waits_describe(struct server_request *rqst);

/* Count the wait that @rqst, which has not ended, is in at @now. */
void waits_add_pending(struct server_request *rqst, s64 now);

/* listed.c and network.c */
void server_list_request(struct server *server, const struct step *step);
void server_network_step(struct server *server, const struct step *step);

/* callback.c */
void callback_step(struct server *server, const struct step *step);
void callbacks_finish(struct server *server);

#endif
