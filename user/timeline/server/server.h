/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a server's steps into a timeline for each request that it serves, and each callback. */
#ifndef TIMELINE_SERVER_SERVER_H
#define TIMELINE_SERVER_SERVER_H

#include <sys/queue.h>

#include "decode/step.h"
#include "model/sink.h"

/* Past this many open requests, the oldest is given up as partial. */
#define SERVER_MAX_REQUESTS (1U << 20)

/* Times are on the server's clock. */
struct server_request {
	struct request req; /* without an id, unless it was shown while open */
	struct server_view view;
	const char *host; /* the client, without its port */
	s64 whole_at; /* all of the message had left the client by this time */
	s64 unanswered_at; /* the last time at which the reply surely had not left */
	/*
	 * TCP gives only an estimate of view.arrived. The message did not come before
	 * @backlog_since, and its socket was not empty in between; unless it was sent
	 * before @unseen_until, which is the trace's start, the end of a loss, or NONE.
	 */
	s64 backlog_since;
	s64 unseen_until;
	bool is_request; /* false while the message may still be a reply to a callback */
	bool closed;

	/* Private to the server's timeline. */
	bool received;
	bool lost; /* it was open when events were lost */
	bool is_compound;
	bool began_unseen; /* the trace does not show when its thread began to process it */
	u8 io_proc; /* the NFSv3 number of the file I/O that it has begun and not ended, or 0 */
	bool is_posted;
	u8 last_opener; /* its last step from STEP_SVC_RECEIVE to STEP_NFSD_COMPOUND, or 0 */
	u8 first_step;
	u32 nr_ops_done;
	struct server *server;
	struct worker *worker;
	struct server_conn *reading; /* the connection that has the rest of it */
	struct map *maps[2]; /* the maps that hold it, by enum key_kind */
	u64 keys[2];
	s64 last_ts;
	s64 receive_key; /* of its RDMA Receive, or NONE */
	s64 unconfirmed_xid;
	s64 pull_at; /* when its RDMA Read began, until that is seen to end; else NONE */
	s64 pulled_at;

	/* For waits.c. */
	s64 waited[NR_SERVER_WAITS];
	s64 waited_to_post; /* once its reply was ready */
	s64 pending_ns; /* of view.last_wait, which has not ended */
	s64 culprit_ns; /* its longest wait for a lock or the CPU whose holder is known */
	s64 culprit_pid;
	const char *culprit_comm;
	s64 deferred_at;
	enum server_wait
		storage_wait; /* disk or journal, once its thread has used either; else 0 */
	bool has_waited;

	TAILQ_ENTRY(server_request) link; /* free for the sink's use once it is closed */

	/* For the sink's use. Zero in a new request. */
	struct server_request *next_same_xid;
	struct server_request *prev_same_xid;
	s64 held_at;
	unsigned int marks;
};

TAILQ_HEAD(server_request_list, server_request);

/* Unlike a struct sink, it may keep a request, to join it with a client's that ends later. */
struct server_sink {
	/* The request has an XID now. May be NULL. */
	void (*identified)(struct server_sink *sink, struct server_request *rqst);
	/* The request has ended. The sink owns it until server_release(). */
	void (*closed)(struct server_sink *sink, struct server_request *rqst);
};

struct server_config {
	struct server_sink *sink;
	struct sink *callback_sink; /* callbacks are SIDE_CLIENT requests */
	struct source *source; /* only for its trace_info and its task names */
	u32 input;
	u64 *last_id;
	bool keep_events;
	bool has_all_events; /* the whole server group is known to be recorded */
	bool has_wait_events; /* and so is xprt_wait_server */
	/* Becomes true if the input shows RPC tasks. Callbacks then come from those. */
	const bool *has_rpc_tasks;
};

struct server *server_create(const struct server_config *config);
void server_destroy(struct server *server);

/* Takes a server's steps, losses and quiet spells. */
void server_step(struct server *server, const struct step *step);

/* Close the requests that are still open. */
void server_finish(struct server *server);
void server_release(struct server_request *rqst);

/* Bring @rqst's view, and the end of its path, up to date. It need not be closed. */
void server_describe(struct server_request *rqst);

/* Give @sink, as they stand, the requests that began from @from to @until and are surely open. */
void server_show_open(struct server *server, s64 from, s64 until, struct sink *sink);

/* Start with the threads and kinds of event that @earlier found in the same input. */
void server_inherit(struct server *server, const struct server *earlier);

/* Whether @peer has connected to this server. */
bool server_has_client(const struct server *server, const char *peer);

/* TCP retransmissions to @peer between two times; for NULL, the RDMA ports' retries. */
bool server_has_retries(const struct server *server);
s64 server_count_retries(const struct server *server, const char *peer, s64 from, s64 until);

/* Whether SERVER_MAX_REQUESTS was reached. */
bool server_overflowed(const struct server *server);

#endif
