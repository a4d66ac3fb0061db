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
#include "model/call.h"
#include "timeline/timeline.h"

/* Servers are read this far ahead of their group's clock, and clients this far behind it. */
#define JOIN_LEAD (10 * NS_PER_MS)

/* In a server request's @marks. */
#define RQST_INDEXED BIT(0) /* by its XID */
#define RQST_REPEATED BIT(1) /* another input shows it */
#define RQST_AWAITED BIT(2) /* it is in that queue */
#define RQST_CLAIMED BIT(3)
#define RQST_CONTESTED BIT(4) /* by two requests */
#define RQST_LOCAL BIT(5) /* the same input has a client's request with its XID */

/* A server's requests that have ended, and that no client has claimed yet. Oldest first. */
struct hold_queue {
	struct server_request_list list;
	size_t count;
};

struct join_config {
	struct sink *sink;
	struct summary *summary; /* added to */
	u64 *last_id;
};

struct join_input {
	/* The caller fills these before join_pair_up(). */
	const char *name;
	bool is_usable;
	struct survey survey;

	/* If this is set after join_pair_up(), the caller fills @resurvey before join_plan(). */
	bool needs_resurvey;
	struct survey resurvey; /* of the XIDs in join->wanted */

	/* The caller connects the input's timelines to the sinks, and keeps the rest up to date. */
	struct sink sink;
	struct server_sink server_sink;
	const struct timeline *timeline; /* NULL again once it has finished */
	const struct server *server;
	s64 read_until; /* with several inputs: the time of its next event */

	/* The caller may read these. */
	u32 index;
	struct join_input *root; /* the input that gives its group's clock; NULL if left out */
	bool is_client;
	bool is_server;
	const struct join_input *overlaps; /* another capture that has some of its requests */
	bool is_cut_off; /* from its server, because too many inputs would be open at once */
	u64 found; /* operations */

	struct join *join;
	struct source *source;
	struct period shown[NR_SIDES]; /* outside these, another input has its requests */
	struct pair **pairs; /* in which it is the client */
	size_t nr_pairs;
	struct pair **clients; /* related ones, in which it is the server */
	size_t nr_clients;
	struct pair *to_root; /* the first pair on the way to @root */

	s64 now; /* of its server */
	struct map by_xid; /* the server's requests, open or held */
	s64 hold_time;
	struct hold_queue recent;
	struct hold_queue awaited;
	struct map hosts; /* the clients that use each address */
	struct map local_hosts; /* the addresses that its own client has come from */
	u64 nr_sent;
	u64 nr_served;
	u64 nr_claimed;
	u64 nr_given_up;
};

struct join {
	struct join_config config;
	struct join_input *inputs;
	struct join_input *end;
	size_t nr_inputs;
	struct join_input *reference; /* the input that gives the output's clock */
	bool has_clients; /* so the servers' own timelines are not the subject */
	struct map wanted[NR_SIDES]; /* XIDs, for the second survey */
	struct source *in_use; /* by the sink */
	struct path path; /* of the operation that is being passed on */
	struct logged_event log[LOG_MAX_EVENTS];
};

/* plan.c */
struct join *join_create(size_t nr_inputs);
void join_destroy(struct join *join);

/* The size of each input's sample. */
size_t join_sample_size(const struct join *join);

/* Relate each client's clock to each server's, as far as the surveys allow. */
void join_pair_up(struct join *join);

/* Form the groups. One has at most @max_open inputs. */
void join_plan(struct join *join, size_t max_open);

/* Instead of a survey and a plan, for the only input. */
void join_plan_alone(struct join *join, bool may_be_client);

/* What to add to a time of @input's, near @ts, to put it on its group's clock. */
s64 join_shift(const struct join_input *input, s64 ts);

/* How much later than join_shift() says a client's time near @ts can be on its servers. */
s64 join_uncertainty(const struct join_input *input, s64 ts);

/* Where the clients are the subject, what a server sends and serves is not. */
static inline bool join_is_subject(const struct join_input *input)
{
	return input->is_client || !input->join->has_clients;
}

/* overlap.c. An input whose requests another has too is no longer usable. */
void join_find_overlaps(struct join *join);

static inline bool join_shows(const struct join_input *input, enum side side, s64 ts)
{
	return ts >= input->shown[side].from && ts < input->shown[side].until;
}

/* report.c: give the sink a report for each pair. */
void join_report(const struct join *join);

/* match.c: prepare @input's sinks. From here on, @join->config is needed. */
void join_open(struct join_input *input, struct source *src);

/* hold.c */
void hold_open(struct join_input *input);
void hold_claim(const struct pair *pair, struct server_request *rqst);

/* @input's server timeline has reached @now. Passes on what no client can match any more. */
void join_advance(struct join_input *input, s64 now);

/* Pass on all that is held, once every timeline of @input's group has finished. */
void join_close(struct join_input *input);

/* emit.c: pass an operation on, moved to the output's clock. */
void emit_request(struct join_input *input, const struct request *req);
void emit_joined(struct pair *pair, const struct request *req, const struct round_trip *trip,
		 const struct server_request *rqst);
void emit_server_request(struct join_input *input, struct server_request *rqst, bool is_subject);
void emit_call(struct join_input *input, const struct call *call, unsigned int flags);
void emit_callback(struct join_input *input, const struct request *req);
void emit_connection(struct join_input *input, const struct connection *conn, unsigned int flags);
void emit_init_sink(struct join_input *input);

#endif
