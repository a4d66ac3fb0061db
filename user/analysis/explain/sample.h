/* SPDX-License-Identifier: GPL-2.0 */
/* What the rules keep of a request, and of the peer that it went to. */
#ifndef ANALYSIS_EXPLAIN_SAMPLE_H
#define ANALYSIS_EXPLAIN_SAMPLE_H

#include "analysis/explain/kinds.h"
#include "model/sink.h"
#include "util/map.h"
#include "util/times.h"

/* Load counts the requests in flight, weighted by size. A level is its logarithm. */
#define NR_LOAD_LEVELS 12

/* The usual round trip at each level of load; 0 where none was measured. */
struct baseline {
	s64 usual[NR_LOAD_LEVELS];
};

/* Requests that can be compared: those with the same peer, procedure and rough size. */
struct request_class {
	struct baseline baseline;
	u64 turns; /* round trips that followed one another */
	s64 busy_until;
	s64 fastest;
	u32 number;
};

/* A server as one client sees it, or as its own capture does. */
struct peer {
	struct analysis *analysis;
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
	void *state[NR_KINDS]; /* what each rule keeps between batches; freed with the peer */
	struct incident *outage; /* the latest, which may go on */
	struct incident *churn; /* the latest series of short-lived transports */
	struct incident *incidents; /* the newest first */
};

/* A request as its server saw it; see struct server_view. */
struct server_times {
	s64 arrived; /* NONE if not known, as is the next */
	s64 taken;
	s64 left;
	s64 thread;
	s64 threads;
	u32 input;
};

/* The parts of a request's time that can be slow. */
enum measure {
	MEASURE_TRIP,
	MEASURE_CLIENT, /* what the client spent on one attempt */
	NR_MEASURES,
};

struct sample {
	struct peer *peer;
	struct request_class *class;
	const char *proc;
	const char *sender; /* only of a request that is known from its server alone */
	s64 start;
	s64 end;
	s64 sent; /* NONE unless it has a round trip, or is on one */
	s64 trip; /* that round trip, however it is split */
	s64 ack;
	s64 phases[NR_REQUEST_PHASES];
	struct server_times server; /* if @has_server */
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
	bool has_server;
	bool unfinished;
	bool start_missing;
	bool cut_short; /* @trip is only a lower bound */
	bool lost_connection;

	/* Set by the passes. */
	u8 level;
	bool in_outage;
	s64 usual; /* the usual round trip of its class; NONE if there is none to compare */
	s64 ceiling; /* a longer round trip is slow, whatever is usual */
	s64 slow_until[NR_MEASURES]; /* the end of the slow run that it is in, or NONE */
};

struct samples {
	struct sample **at;
	size_t count;
};

static inline bool sample_replied(const struct sample *s)
{
	return s->sent != NONE && !s->unfinished;
}

static inline bool sample_is_slow(const struct sample *s)
{
	return s->slow_until[MEASURE_TRIP] != NONE;
}

static inline s64 sample_client_time(const struct sample *s)
{
	return s->phases[PHASE_SCHED] + s->phases[PHASE_CLIENT] + s->phases[PHASE_SEND] +
	       s->phases[PHASE_REPLY];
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

/* Fills all but the peer and the class. */
void sample_take(struct sample *s, const struct request *req);

/* A copy in which each class's samples lie together, in the same order. Free its @at. */
struct samples samples_by_class(struct samples samples);

/* Takes the first class from such a list. */
struct samples samples_next_class(struct samples *rest);

#endif
