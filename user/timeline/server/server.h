/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a server's steps into a timeline for each request that it serves. */
#ifndef TIMELINE_SERVER_SERVER_H
#define TIMELINE_SERVER_SERVER_H

#include <sys/queue.h>

#include "decode/step.h"
#include "model/sink.h"

/* Past this many open requests, the oldest is given up as partial. */
#define SERVER_MAX_REQUESTS (1U << 16)

/* Times are on the server's clock. */
struct server_request {
	struct request req; /* without an id */
	struct server_view view;
	const char *host; /* the client, without its port */
	s64 whole_at; /* all of the message had left the client by this time */
	bool is_request; /* false while the message may still be a reply to a callback */
	bool closed;

	/* Private to the server's timeline. */
	struct server *server;
	struct worker *worker;
	struct server_conn *reading; /* the connection that has the rest of it */
	struct map *maps[2]; /* the maps that hold it, by enum key_kind */
	u64 keys[2];
	s64 last_ts;
	s64 cq;
	s64 pulled_at;
	bool received;
	bool lost; /* it was open when events were lost */

	TAILQ_ENTRY(server_request) link; /* free for the sink's use once it is closed */

	/* For the sink's use. Zero in a new request. */
	struct server_request *next_same_xid;
	struct server_request *prev_same_xid;
	s64 due;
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
	struct source *source; /* only for its task names */
	u32 input;
	bool keep_events;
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

/* Start with the threads that @earlier found in a first reading of the same input. */
void server_inherit_threads(struct server *server, const struct server *earlier);

/* Whether @peer has connected to this server. */
bool server_has_client(const struct server *server, const char *peer);

#endif
