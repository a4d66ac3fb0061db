/* SPDX-License-Identifier: GPL-2.0 */
/* One thing that went wrong in a trace, with its evidence and the next step. */
#ifndef MODEL_FINDING_H
#define MODEL_FINDING_H

#include "util/base.h"

#define FINDING_MAX_EXAMPLES 5
#define FINDING_MAX_EVIDENCE 32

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
	const char *kind; /* a literal, such as "slow_rtt" */
	const char *severity; /* "fault", or "note" where nothing is broken */
	s64 caused_by; /* NONE for a root cause */
	unsigned int depth; /* 0 for a root cause, 1 for its consequences, and so on */
	char *summary;
	char *next_step;
	char *command; /* a shell command that belongs after @next_step, or NULL */
	s64 time_ns; /* what applications waited, where their calls are known; else request time */
	s64 start_ns; /* on the trace's clock, as is the next */
	s64 end_ns;
	s64 requests;
	u32 examples[FINDING_MAX_EXAMPLES]; /* XIDs, the worst first */
	unsigned int nr_examples;
	struct evidence evidence[FINDING_MAX_EVIDENCE];
	unsigned int nr_evidence;
};

bool finding_is_note(const struct finding *f);

/* A copy has texts of its own, which finding_clear() frees. */
void finding_copy(struct finding *copy, const struct finding *f);
void finding_clear(struct finding *f);

/* What can be said of a trace even if nothing is wrong with it. */
struct overview {
	u64 requests; /* that the filters chose */
	u64 hidden; /* the others */
	u64 unjudged; /* of those chosen: events were lost or not recorded, or a limit was reached
		       */
	bool limit_reached; /* there were too many peers or procedures */
	u64 findings;
	u64 notes; /* among the findings */
	s64 span_ns;
	s64 min_rtt_ns;
	s64 min_server_ns; /* in a server's own capture, which has no round trips */
};

#endif
