/* SPDX-License-Identifier: GPL-2.0 */
/* Folds a server's steps into calls: its own timelines of the requests that it serves. */
#ifndef TIMELINE_SERVER_H
#define TIMELINE_SERVER_H

#include <sys/queue.h>

#include "decode/step.h"
#include "model/sink.h"

/* Past this many open calls, the oldest is given up as partial. */
#define SERVER_MAX_CALLS (1U << 16)

/* Times are on the server's clock. */
struct call {
	struct request req; /* without an id */
	struct server_view view;
	const char *host; /* the client, without its port */
	s64 whole_at; /* the client had sent all of it by now */
	bool is_request; /* not yet known, or a reply to a callback, if false */
	bool closed;

	/* The server's, until it is closed. */
	struct worker *worker;
	struct remote *reading; /* the connection that has the rest of it */
	struct map *maps[2]; /* that lead to it */
	u64 keys[2];
	s64 last_ts;
	s64 cq;
	s64 pulled_at;
	bool received;
	bool lost; /* it was open when events were lost */

	TAILQ_ENTRY(call) link; /* the server's, then its receiver's */

	/* Its receiver's, and zeroed. */
	struct call *next_same_xid;
	struct call *prev_same_xid;
	s64 due;
	unsigned int marks;
};

TAILQ_HEAD(call_list, call);

struct server_config {
	struct source *source; /* only for its task names */
	u32 input;
	bool keep_events;
	/* The call has an XID now. May be NULL. */
	void (*identified)(void *context, struct call *call);
	/* It is over, and the receiver's until server_release(). */
	void (*closed)(void *context, struct call *call);
	void *context;
};

struct server;

struct server *server_create(const struct server_config *config);
void server_destroy(struct server *server);

/* Takes a server's steps, losses and quiet spells. */
void server_step(struct server *server, const struct step *step);

/* Close the calls that are still open. */
void server_finish(struct server *server);
void server_release(struct server *server, struct call *call);

/* Bring @call's view, and the end of its path, up to date. It need not be closed. */
void server_describe(const struct server *server, struct call *call);

/* Count the threads that @earlier saw too. It read the same input. */
void server_inherit_threads(struct server *server, const struct server *earlier);

/* Whether @peer has connected to this server. */
bool server_has_client(const struct server *server, const char *peer);

#endif
