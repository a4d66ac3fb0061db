/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What all kinds of operation have in common. Throughout the model, a number
 * that is not known is NONE, a name that is not known is NULL, and names are interned.
 */
#ifndef MODEL_OPERATION_H
#define MODEL_OPERATION_H

#include "model/path.h"
#include "source/source.h"
#include "xprt_trace.h"

/* What an operation's record lacks. */
#define MISSING_START BIT(0)
#define MISSING_END BIT(1)
#define MISSING_EVENTS BIT(2) /* lost, or not certainly its own */
/* With MISSING_END: the trace has no kind of event that would have shown the end. */
#define MISSING_END_EVENTS BIT(3)

enum operation_state {
	STATE_COMPLETE,
	STATE_PARTIAL,
	STATE_UNFINISHED,
};

#define COMM_SIZE 32
#define LOG_MAX_EVENTS 256

struct logged_event {
	struct event event; /* owns its data */
	char comm[COMM_SIZE];
	u8 small[96]; /* its data, if that fits */
};

enum operation_kind {
	OPERATION_REQUEST, /* the first member of a struct request */
	OPERATION_CONNECTION, /* of a struct connection */
	OPERATION_CALL, /* of a struct call */
};

struct operation {
	enum operation_kind kind;
	u64 id; /* unique among all kinds; from 1, in order of first sight */
	u64 parent; /* the id of the operation that it is a part of; 0 if there is none */
	unsigned int missing; /* MISSING_* */
	bool predates_trace; /* the host listed it as open when the trace began */
	u32 input; /* which one it came from, counted from 0 in the order given */
	struct path path; /* what was seen of it */
	enum xprt_trace_transport transport;
	s64 xprt;
	s64 generation;
	const char *peer;
	struct logged_event *log; /* only if the timeline keeps events */
	size_t nr_logged;
	u64 nr_unlogged;
};

static inline enum operation_state operation_state(const struct operation *op)
{
	if (op->predates_trace && op->missing == (MISSING_START | MISSING_END))
		return STATE_UNFINISHED;
	if (op->missing & (MISSING_START | MISSING_EVENTS | MISSING_END_EVENTS))
		return STATE_PARTIAL;
	return op->missing ? STATE_UNFINISHED : STATE_COMPLETE;
}

static inline s64 operation_start(const struct operation *op)
{
	return op->missing & MISSING_START ? NONE : path_begin(&op->path);
}

/* NONE unless both ends were seen; path_length() is then a lower bound. */
static inline s64 operation_total(const struct operation *op)
{
	return op->missing & (MISSING_START | MISSING_END) ? NONE : path_length(&op->path);
}

/* How long an unfinished operation has been open. NONE for others, or if its start is not known. */
static inline s64 operation_age(const struct operation *op)
{
	return op->missing == MISSING_END ? path_length(&op->path) : NONE;
}

/* The kernel's calls to its own rpcbind, which fail and reconnect as a matter of course. */
bool operation_is_local(const struct operation *op);

const char *state_name(enum operation_state state);
const char *transport_name(enum xprt_trace_transport transport);

/* Add @ev to @op's log. */
void operation_keep(struct operation *op, struct source *src, const struct event *ev);
void operation_drop_log(struct operation *op);

/* Give @op, a copy, a log of its own, which must not grow. Returns the bytes that it takes. */
size_t operation_own_log(struct operation *op);

#endif
