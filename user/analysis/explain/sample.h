/* SPDX-License-Identifier: GPL-2.0 */
/* What the rules keep of a request, and of the peer that it went to. */
#ifndef ANALYSIS_EXPLAIN_SAMPLE_H
#define ANALYSIS_EXPLAIN_SAMPLE_H

#include <string.h>

#include "analysis/explain/kinds.h"
#include "model/call.h"
#include "model/sink.h"
#include "util/map.h"
#include "util/times.h"

/* Load counts the requests in flight, weighted by size. A level is its logarithm. */
#define NR_LOAD_LEVELS 12

/* The usual round trip at each level of load; 0 where none was measured. */
struct baseline {
	s64 usual[NR_LOAD_LEVELS];
};

/* What a procedure is for. */
enum purpose {
	PURPOSE_OTHER,
	PURPOSE_DATA,
	PURPOSE_ATTRIBUTES,
	PURPOSE_LOOKUP,
	PURPOSE_OPEN, /* opens, creates or removes a file */
};

/* Requests that can be compared: those with the same peer, procedure and rough size. */
struct request_class {
	struct baseline baseline;
	u64 turns; /* round trips that followed one another */
	s64 busy_until;
	s64 fastest;
	u32 number;
	enum purpose purpose;
	bool was_sent_alone; /* one was sent while no other request was in flight */
	bool ran_alone; /* and no other was sent until its reply came */
	struct earlier_requests *earlier; /* see passes/earlier.c */
};

/* A server as one client sees it, or as its own capture does. */
struct peer {
	struct analysis *analysis;
	const char *name; /* NULL if not known, and in a server's own capture */
	const char *label; /* what a sentence calls it */
	u32 input;
	u32 number;
	bool is_server;
	bool is_joined; /* with its server's capture, so its times are on the output's clock */
	bool closed_when_idle; /* and not connected again since */
	enum xprt_trace_transport transport;
	s64 first; /* the span of its operations so far */
	s64 last;
	struct baseline baseline;
	u64 replies;
	s64 weighted_trips_ns; /* the sum of their round trips, each divided by its weight */
	/* Until then there may have been load that began before the trace; or NONE. */
	s64 unseen_load_until;
	bool shows_sizes;
	bool shows_credit_waits; /* so a wait in the phase "queue" is not for a credit */
	bool hides_sends; /* a request to it succeeded, though no event showed it being sent */
	bool ran_alone; /* as for a class; COMMITs do not count */
	s64 first_sent; /* NONE until there is a reply, as are the next four */
	s64 fastest;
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
	s32 thread; /* 0 if not known */
	s32 threads;
	u32 input;
	s32 culprit_pid; /* 0 if not known */
	const char *culprit_comm;
	const char *device;
	const char *export;
	s64 wait_ns; /* in @wait; 0 if the events do not divide the server's time */
	enum server_wait
		wait : 8; /* what its thread waited for longest; the journal counts as disk */
	bool mostly_journal;
};

/* The application's side of a request. Names are NULL and numbers 0 where not known. */
struct caller {
	const char *comm;
	const char *cgroup;
	const char *mount;
	const char *path;
	const char *call_name;
	u64 call_id;
	s32 pid;
	float share; /* how much of each moment of the request an application waited; else 1 */
};

/* The parts of a request's time that can be slow. */
enum measure {
	MEASURE_TRIP,
	MEASURE_CLIENT, /* what the client spent on one attempt */
	MEASURE_NAMED_WAIT,
	MEASURE_UNNAMED_WAIT, /* before the send */
	MEASURE_UNKNOWN, /* what no other measure, and no rule, accounts for */
	NR_MEASURES,
};
_Static_assert(NR_MEASURES <= 8, "a sample's mask of measures is a u8");

enum service {
	SERVICE_OTHER,
	SERVICE_CALLBACK, /* NFSv4's calls from the server to a client */
	SERVICE_LOCKD,
	SERVICE_HELPER, /* rpcbind and statd, which are asked in the middle of another request */
};

/* The kernel's own limit on a task's name. */
#define SAMPLE_COMM_SIZE 16

/* A batch holds many of these, so the fields are as small as they can be. */
struct sample {
	struct peer *peer;
	struct request_class *class;
	const char *proc;
	const char *sender; /* only of a request that is known from its server alone */
	const char *failed_op;
	const char *wait_name; /* of a wait queue, or of a wait just before the request; or NULL */
	s64 wait_ns; /* the time in that wait, which is not in @phases */
	s64 start;
	s64 end;
	s64 sent; /* NONE unless it has a round trip, or is on one */
	s64 trip; /* that round trip, however it is split */
	s64 ack;
	s64 phases[NR_REQUEST_PHASES];
	s64 xid;
	s64 fileid;
	struct server_times server; /* if @has_server */
	struct caller caller;
	char comm[SAMPLE_COMM_SIZE];
	s32 status; /* 0 if not known or not an error, as are the next two */
	s32 restart_status;
	s32 send_status;
	s32 pid; /* 0 if not known, as are the next five */
	s32 attempts;
	s32 restarts;
	s32 failed_sends;
	s32 credits;
	u32 bytes; /* the larger of its call and its reply */
	u16 weight; /* its share of the load: 1, and more if it is large */
	u16 retransmissions;
	u16 rdma_retries;
	u8 version;
	enum phase last_phase : 8;
	enum failure failure : 8;
	enum service service : 8;
	bool chosen : 1; /* by the filters */
	bool is_call : 1; /* it stands for an application's call, and has no class */
	bool predates_trace : 1; /* the host listed it as open when the trace began */
	bool has_server : 1;
	bool unfinished : 1;
	bool start_missing : 1;
	bool began_earlier : 1; /* than the trace, as its own last event says */
	bool end_unknown : 1; /* no event that would show its end was recorded */
	bool cut_short : 1; /* @trip is only a lower bound */
	bool opaque : 1; /* its events show no phases, so @trip stands for its whole life */
	bool lost_connection : 1;
	bool after_idle_close : 1;

	/* Set by the passes. */
	bool was_in_flight : 1; /* when the trace began */
	bool in_outage : 1;
	bool in_run : 1; /* of slow round trips */
	bool in_tail : 1;
	bool call_shows_lock_wait : 1;
	bool is_retried : 1; /* it was told to try again, and its thread did */
	u8 level;
	u8 slow; /* a bit for each measure by which it is slow */
	s64 run_end; /* of the slow runs that it is in */
	s64 usual; /* the usual round trip of its class; NONE if there is none to compare */
	s64 ceiling; /* a longer round trip is slow, whatever is usual */
};

#define NR_CALL_WAITS (PHASE_UPCALL - PHASE_RPC + 1)

/* What the rules keep of an application's call. */
struct call_sample {
	struct sample s;
	s64 waits[NR_CALL_WAITS]; /* see call_time() */
	const char *holder_comm;
	const char *sleeps_in;
	s32 holder_pid;
	s32 requests;
	bool inferred;

	/* Set by the passes, from those of its requests that are in the batch. */
	s64 request_ns;
	bool was_told_to_retry;
	bool has_named_wait;
	bool has_open_request;
};

/* Its time in a @phase from PHASE_RPC to PHASE_UPCALL. The others are in its sample. */
static inline s64 call_time(const struct call_sample *call, enum phase phase)
{
	return call->waits[phase - PHASE_RPC];
}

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
	return s->slow & BIT(MEASURE_TRIP);
}

/* Its time in the client's queues for slots and credits. */
static inline s64 sample_queue_time(const struct sample *s)
{
	return s->phases[PHASE_SESSION] + s->phases[PHASE_BACKLOG] + s->phases[PHASE_CREDIT] +
	       s->phases[PHASE_QUEUE];
}

static inline bool sample_is(const struct sample *s, const char *proc)
{
	return s->proc && !strcmp(s->proc, proc);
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

/* Fills all but the class. @peer is NULL for a request that only occupies a server's thread. */
void sample_take(struct sample *s, const struct request *req, struct peer *peer);

void call_sample_take(struct call_sample *sample, const struct call *call, struct peer *peer);

/* A copy in which each class's samples lie together, in the same order. Free its @at. */
struct samples samples_by_class(struct samples samples);

/* Takes the first class from such a list. */
struct samples samples_next_class(struct samples *rest);

#endif
