/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs each input's timelines, gives each client's request its server's view,
 * and passes the operations on, on one clock. docs/reference/join.md has the rules.
 *
 * Several inputs are surveyed first, and join_plan() works out which belong
 * together. Each such group is then read side by side, servers a little ahead,
 * so that a call is held only briefly before its client asks for it. A single
 * input needs no survey: if it holds both ends, they share its clock.
 */
#ifndef ANALYSIS_JOIN_JOIN_H
#define ANALYSIS_JOIN_JOIN_H

#include "analysis/join/pair.h"

struct join_config {
	struct sink *sink;
	struct summary *summary; /* added to */
	u64 *last_id;
	bool keep_events;
};

struct join_input {
	/* The caller's to fill before join_plan(). */
	const char *name;
	bool is_usable;
	struct survey survey;
	struct survey resurvey; /* of the XIDs from join_wanted() */

	/* The caller's to read. */
	u32 index;
	struct join_input *root; /* its group's clock is that one's; NULL if it is left out */
	bool is_client;
	bool is_server;
	u64 found; /* operations */
	struct timeline *timeline;

	struct join *join;
	struct pair **pairs; /* in which it is the client */
	size_t nr_pairs;
	struct pair **clients; /* related ones, in which it is the server */
	size_t nr_clients;
	struct pair *to_root; /* the first step towards it */

	struct sink sink; /* of its timeline */
	struct source *source;
	struct server *server;
	s64 now; /* of its server */
	struct map calls; /* by XID */
	struct server_request_list held; /* closed, and not asked for yet */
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
	struct join_input *reference; /* the output's clock is that one's */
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

/* join.c, which needs @join->config. The group of @root ends at once, before its sources close. */
void join_open(struct join_input *input, struct source *src);
void join_finish(struct join *join, const struct join_input *root);
void join_server_step(struct join_input *input, const struct step *step);

static inline void join_step(struct join_input *input, const struct step *step)
{
	if (likely(step->kind < STEP_LOSS))
		timeline_step(input->timeline, step);
	else
		join_server_step(input, step);
}

/* emit.c: pass an operation on, moved to the output's clock. */
void emit_request(struct join_input *input, const struct request *req);
void emit_joined(struct pair *pair, const struct request *req, const struct flight *flight,
		 const struct server_request *call);
void emit_call(struct join_input *input, struct server_request *call, bool is_subject);
void emit_connection(struct join_input *input, const struct connection *conn, unsigned int flags);
void emit_init_sink(struct join_input *input);

#endif
