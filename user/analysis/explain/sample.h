/* SPDX-License-Identifier: GPL-2.0 */
/* What the rules keep of a request, and of the peer that it went to. */
#ifndef ANALYSIS_EXPLAIN_SAMPLE_H
#define ANALYSIS_EXPLAIN_SAMPLE_H

#include "model/sink.h"
#include "util/map.h"
#include "util/times.h"

/* Load counts the requests in flight, weighted by size. A level is its logarithm. */
#define NR_LOAD_LEVELS 12
#define NR_CHECKPOINTS 32

/* The usual round trip at each level of load; 0 where none was measured. */
struct baseline {
	s64 usual[NR_LOAD_LEVELS];
};

/* Requests that are alike: one peer, procedure and magnitude of size. */
struct family {
	struct baseline baseline;
	u64 turns; /* round trips that followed one another */
	s64 busy_until;
	s64 fastest;
	u32 number;
};

/* The requests of some batches that have ended. */
struct checkpoint {
	s64 first_start;
	s64 last_start;
	u64 count;
};

struct incident;

/* A server as one client sees it, or as its own capture does. */
struct peer {
	const char *name; /* NULL if not known, and in a server's own capture */
	u32 input;
	u32 number;
	bool is_server;
	enum xprt_trace_transport transport;
	s64 first; /* the span of its operations so far */
	s64 last;
	struct baseline baseline;
	u64 replies;
	s64 fastest; /* NONE until there is a reply, as are the next three */
	s64 floor; /* the same, with each round trip divided by its weight */
	s64 fastest_ack;
	s64 last_reply;
	struct checkpoint checkpoints[NR_CHECKPOINTS];
	u32 nr_checkpoints;
	struct incident *outage; /* the latest, which may go on */
	struct incident *churn;
	struct incident *incidents; /* the newest first */
};

/* A request's stay on a server. */
struct stay {
	s64 arrived; /* NONE if not known, as is the next */
	s64 taken;
	s64 left;
	s64 thread;
	s64 threads;
	u32 input;
};

struct sample {
	struct peer *peer;
	struct family *family;
	const char *proc;
	const char *sender; /* only of a request that is known from its server alone */
	s64 start;
	s64 end;
	s64 sent; /* NONE unless it has a round trip, or is on one */
	s64 trip; /* that round trip, however it is split */
	s64 ack;
	s64 phases[NR_REQUEST_PHASES];
	struct stay stay; /* if @has_stay */
	s64 xid;
	s64 fileid;
	s64 status;
	s64 restart_status;
	s64 pid;
	char comm[COMM_SIZE];
	s32 attempts; /* 0 if not known, as are the next two */
	s32 restarts;
	s32 credits;
	u32 weight; /* its share of the load: 1, and more if it is large */
	enum phase last_phase;
	u8 version;
	bool chosen; /* by the filters */
	bool has_stay;
	bool unfinished;
	bool start_missing;
	bool cut_short; /* @trip is only a lower bound */
	bool lost_connection;

	/* The rules' notes. */
	u8 level;
	bool slow;
	bool in_outage;
	s64 usual; /* the round trip of its like; NONE if there is none to compare */
	s64 bearable; /* beyond this it is slow, whatever is usual */
	s64 run_end; /* NONE unless it is in a slow run */
};

struct samples {
	struct sample **at;
	size_t count;
};

static inline bool sample_replied(const struct sample *s)
{
	return s->sent != NONE && !s->unfinished;
}

static inline s64 sample_reply_time(const struct sample *s)
{
	return s->sent + s->trip;
}

static inline bool phase_is_remote(enum phase phase)
{
	return phase >= PHASE_RTT && phase <= PHASE_SERVER;
}

/* The smaller of two numbers, either of which can be NONE. */
static inline s64 least(s64 a, s64 b)
{
	return a == NONE || (b != NONE && b < a) ? b : a;
}

struct peers {
	struct map by_name;
	struct map families;
	struct peer **at;
	size_t count;
	bool several_inputs;
};

/* Both are NULL once there are too many. */
struct peer *peer_find(struct peers *peers, const struct operation *op, bool is_server);
struct family *family_find(struct peers *peers, const struct sample *s, const struct request *req);
void peers_clear(struct peers *peers);

/* Fills all but the peer and the family. */
void sample_take(struct sample *s, const struct request *req);

#endif
