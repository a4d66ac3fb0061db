/* SPDX-License-Identifier: GPL-2.0 */
/* What went wrong in a trace, and the stage that works it out. */
#ifndef ANALYSIS_FINDING_H
#define ANALYSIS_FINDING_H

#include "model/sink.h"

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

#define FINDING_MAX_EXAMPLES 5
#define FINDING_MAX_EVIDENCE 24

enum evidence_type {
	EVIDENCE_NUMBER,
	EVIDENCE_DURATION, /* in nanoseconds */
	EVIDENCE_TIME, /* a point on the trace's clock */
	EVIDENCE_TEXT,
};

struct evidence {
	const char *key; /* a literal of lower-case letters, digits and underscores */
	enum evidence_type type;
	s64 number; /* NONE if not known */
	char *text; /* NULL if not known */
};

/* Its texts quote the trace, so an output must escape them. What is not known is NONE. */
struct finding {
	s64 id; /* from 1, in the order given */
	enum finding_kind kind;
	s64 caused_by; /* NONE for a root cause */
	unsigned int depth; /* 0 for a root cause, 1 for its consequences, and so on */
	char *summary;
	char *next_step;
	char *command; /* a shell command that belongs after @next_step, or NULL */
	s64 time_ns; /* the request time that it explains */
	s64 start_ns; /* on the trace's clock, as is the next */
	s64 end_ns;
	s64 requests;
	u32 examples[FINDING_MAX_EXAMPLES]; /* XIDs, the worst first */
	unsigned int nr_examples;
	struct evidence evidence[FINDING_MAX_EVIDENCE];
	unsigned int nr_evidence;
};

const char *finding_kind_name(enum finding_kind kind);

/* A copy has texts of its own, which finding_clear() frees. */
void finding_copy(struct finding *copy, const struct finding *f);
void finding_clear(struct finding *f);

/*
 * Passes everything on to @next. Just before the summary it gives @next the
 * findings: the gravest root cause first, each followed by its consequences.
 * The rules see hidden operations too, but a finding about those alone is left out.
 */
struct sink *explain_stage(struct sink *next);

/* What can be said of a trace even if nothing is wrong with it. */
struct overview {
	u64 requests; /* that the filters chose */
	u64 hidden; /* the others */
	u64 unjudged; /* for lost events, or too many peers or procedures */
	u64 findings;
	s64 span_ns;
	s64 min_rtt_ns;
	s64 min_server_ns; /* in a server's own capture, which has no round trips */
};

/* The same stage, which also fills @overview by the time that @next gets the summary. */
struct sink *explain_stage_with(struct overview *overview, struct sink *next);

#endif
