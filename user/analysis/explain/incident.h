/* SPDX-License-Identifier: GPL-2.0 */
/* The numbers behind a finding. They outlive the samples that they were drawn from. */
#ifndef ANALYSIS_EXPLAIN_INCIDENT_H
#define ANALYSIS_EXPLAIN_INCIDENT_H

#include "analysis/explain/sample.h"
#include "model/finding.h"

enum finding_kind {
	FINDING_SLOW_RTT,
	FINDING_SLOW_WIRE,
	FINDING_SLOW_SERVER,
	FINDING_SERVER_THREADS,
	FINDING_SESSION_SLOTS,
	FINDING_CREDITS,
	FINDING_BACKLOG,
	FINDING_RECONNECT,
	FINDING_RECONNECT_STORM,
	FINDING_CONNECT_FAILED,
	FINDING_DEVICE_REMOVAL,
	FINDING_COMPLETION_ERROR,
	FINDING_STUCK,
	FINDING_RETRY_LOOP,
	FINDING_ERRORS,
	FINDING_CLIENT_CPU,
	FINDING_LOST_EVENTS,
	NR_FINDING_KINDS,
};

const char *kind_name(enum finding_kind kind);

/* Some requests, and what they have in common. A zeroed one is empty. */
struct crowd {
	u64 count;
	u64 failed;
	u64 unfinished;
	s64 time_ns;
	struct sample worst;
	s64 worst_ns;
	bool has_chosen;
	bool mixed_procs;
	bool mixed_tasks;
	bool mixed_files;
	u32 xids[FINDING_MAX_EXAMPLES];
	s64 xid_ns[FINDING_MAX_EXAMPLES];
	u32 nr_xids;
};

/* @ns is how much of the request's time the crowd stands for. */
void crowd_add(struct crowd *crowd, const struct sample *s, s64 ns);

/* When incidents merge, the first group adds up and the second keeps the larger. */
enum tally {
	TALLY_TRIP_NS, /* the round trips of the requests */
	TALLY_TRIPS,
	TALLY_ACKED, /* requests whose Send completion was seen */
	TALLY_ACK_NS,
	TALLY_JOINED, /* requests that the server's capture has too */
	TALLY_WIRE_NS,
	TALLY_SERVER_NS,
	TALLY_SCHED_NS,
	TALLY_SEND_NS,
	TALLY_REPLY_NS,
	TALLY_AT_LIMIT, /* requests that waited while the limit was seen to be full */
	TALLY_DROPS, /* connections that were lost */
	TALLY_ROUNDS, /* times that a peer was lost, or a transport was made for it */
	TALLY_FAILED_CONNECTS,
	TALLY_NEW_TRANSPORTS,
	TALLY_FAILED_PINGS,
	TALLY_BACKOFF_NS,
	TALLY_RESENT,
	NR_SUMS,

	TALLY_LIMIT = NR_SUMS,
	TALLY_DEMAND,
	TALLY_BUSY,
	TALLY_CONNECTING_NS, /* the longest attempt */
	NR_TALLIES,
};

struct outage {
	struct close_reason drop; /* if there are TALLY_DROPS */
	struct close_reason refusal; /* the last, if there are TALLY_FAILED_CONNECTS */
	s64 first_failure; /* NONE if there is none, as are the next three */
	s64 last_failure; /* not yet followed by an attempt */
	s64 first_attempt;
	s64 recovered;
	s64 down; /* connections not yet replaced */
	bool pending; /* an attempt was under way when the trace ended */
};

/* What held a server's threads. */
struct holders {
	struct crowd crowd;
	s64 all_busy_ns;
};

struct overtaking {
	u64 count;
	bool exact;
};

struct incident {
	struct incident *next;
	struct peer *peer;
	enum finding_kind kind;
	s64 variant; /* the rule's own; only incidents of one kind and variant merge */
	s64 start;
	s64 end;
	s64 covered; /* how much of that span some request was affected */
	u64 episodes; /* more than 1 if it stands for several that lie apart */
	bool always_reported; /* however brief */
	struct crowd crowd;
	s64 tally[NR_TALLIES];
	union {
		struct outage outage;
		struct holders holders;
		struct overtaking overtaking;
	};

	/* Set when the trace has ended. */
	struct incident *cause;
	const struct incident *path; /* an always slow path that it speaks for */
	bool hidden;
	bool wanted; /* it, or something that it causes, is about what the filters chose */
	bool has_effects;
	s64 gravity;
	s64 id;
};

/* The variants of a slow round trip, a limit, a storm, a stuck request and a loop. */
enum {
	SLOW_EPISODE,
	SLOW_LESSER, /* before or after a far worse stall */
	SLOW_ALWAYS,
};

enum {
	WAIT_NAMED,
	WAIT_UNNAMED, /* the phase is "queue" */
};

enum {
	STORM_OF_DROPS,
	STORM_OF_TRANSPORTS,
};

enum {
	STUCK_HERE,
	STUCK_THERE, /* on its round trip */
};

enum {
	LOOP_OF_SENDS,
	LOOP_OF_RESTARTS,
};

/* What is shared by all peers. */
struct ledger {
	size_t nr_incidents;
	bool outages_chosen; /* the filters pass connections, not only requests */
};

void incident_init(struct incident *inc, struct peer *peer, enum finding_kind kind, s64 variant);

/* @s lost @ns to it, from @from on. Add samples roughly in order of time. */
void incident_add(struct incident *inc, const struct sample *s, s64 from, s64 ns);
void incident_cover(struct incident *inc, s64 from, s64 to);

/* Put a copy on its peer's list, as part of the previous one if that is within @reach. */
void incident_file(struct ledger *ledger, const struct incident *inc, s64 reach);

/* Too brief to matter, for as long as its peer was watched. */
bool incident_is_minor(const struct incident *inc);

static inline bool incident_is_outage(const struct incident *inc)
{
	return inc->kind >= FINDING_RECONNECT && inc->kind <= FINDING_COMPLETION_ERROR;
}

static inline s64 incident_overlap(const struct incident *inc, s64 from, s64 to)
{
	return MIN(inc->end, to) - MAX(inc->start, from);
}

static inline s64 incident_mean(const struct incident *inc, enum tally sum, enum tally count)
{
	return inc->tally[count] ? inc->tally[sum] / inc->tally[count] : NONE;
}

static inline void incident_tally(struct incident *inc, enum tally tally, s64 value)
{
	inc->tally[tally] = tally < NR_SUMS ? time_add(inc->tally[tally], value) :
					      MAX(inc->tally[tally], value);
}

#endif
