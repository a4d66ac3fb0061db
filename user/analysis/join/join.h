/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The stage after the timelines. It gives each client's request its server's view,
 * and passes all operations on, on one clock. docs/reference/join.md has the rules.
 *
 * Several inputs are surveyed first, and join_plan() works out which belong
 * together. Each such group is then read side by side, servers a little ahead,
 * so that a server's request is held only briefly until the client's ends. A single
 * input needs no survey: if it holds both ends, they share its clock.
 */
#ifndef ANALYSIS_JOIN_JOIN_H
#define ANALYSIS_JOIN_JOIN_H

#include "analysis/join/pair.h"
#include "timeline/timeline.h"

struct join_config {
	struct sink *sink;
	struct summary *summary; /* added to */
	u64 *last_id;
};

struct join_input {
	/* The caller fills these before join_plan(). */
	const char *name;
	bool is_usable;
	struct survey survey;
	struct survey resurvey; /* of the XIDs from join_wanted() */

	/* The caller connects the input's timelines to the sinks, and sets the three pointers. */
	struct sink sink;
	struct server_sink server_sink;
	struct source *source;
	const struct timeline *timeline; /* NULL again once it has finished */
	const struct server *server;

	/* The caller may read these. */
	u32 index;
	struct join_input *root; /* the input that gives its group's clock; NULL if left out */
	bool is_client;
	bool is_server;
	u64 found; /* operations */

	struct join *join;
	struct pair **pairs; /* in which it is the client */
	size_t nr_pairs;
	struct pair **clients; /* related ones, in which it is the server */
	size_t nr_clients;
	struct pair *to_root; /* the first pair on the way to @root */

	s64 now; /* of its server */
	struct map by_xid; /* the server's requests, open or held */
	struct server_request_list held; /* closed, and not yet matched by a client */
	size_t nr_held;
	struct map local_hosts; /* the addresses that its own client has come from */
	u64 nr_sent;
	u64 nr_served;
	u64 nr_claimed;
};

struct join {
	struct join_config config;
	struct join_input *inputs;
	struct join_input *end;
	size_t nr_inputs;
	struct join_input *reference; /* the input that gives the output's clock */
	bool has_clients; /* so the servers' own timelines are not the subject */
	struct source *in_use; /* by the sink */
	struct path path; /* of the operation that is being passed on */
	struct logged_event log[LOG_MAX_EVENTS];
};

/* plan.c */
struct join *join_create(size_t nr_inputs);
void join_destroy(struct join *join);

/* The XIDs for which @input needs a second survey. The caller clears the map. */
struct map join_wanted(const struct join_input *input);
void join_plan(struct join *join);

/* Instead of a survey and a plan, for the only input. */
void join_plan_alone(struct join *join, bool may_be_client);

/* What to add to a time of @input's, near @ts, to put it on its group's clock. */
s64 join_shift(const struct join_input *input, s64 ts);

/* Give the sink a report for each pair. */
void join_report(const struct join *join);

/* join.c, which needs @join->config. Prepare @input's sinks. */
void join_open(struct join_input *input);

/* @input's server timeline has reached @now. Passes on what no client can match any more. */
void join_advance(struct join_input *input, s64 now);

/* Pass on all that is held, once every timeline of @input's group has finished. */
void join_close(struct join_input *input);

/* emit.c: pass an operation on, moved to the output's clock. */
void emit_request(struct join_input *input, const struct request *req);
void emit_joined(struct pair *pair, const struct request *req, const struct round_trip *trip,
		 const struct server_request *rqst);
void emit_server_request(struct join_input *input, struct server_request *rqst, bool is_subject);
void emit_connection(struct join_input *input, const struct connection *conn, unsigned int flags);
void emit_init_sink(struct join_input *input);

#endif
