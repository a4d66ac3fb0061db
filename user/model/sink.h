/* SPDX-License-Identifier: GPL-2.0 */
/* The interface through which each stage hands its results to the next. */
#ifndef MODEL_SINK_H
#define MODEL_SINK_H

#include "model/connection.h"
#include "model/join_report.h"
#include "model/request.h"
#include "model/summary.h"

/*
 * Flags that come with an operation. An operation without any flag is one to
 * show and to count, and each operation comes that way at most once.
 */

/* The filters left it out, but its time and peer are wanted, so it may explain others. */
#define OP_HIDDEN BIT(0)

/*
 * A server's request that matched no client's, when the output is about the
 * clients. It held a server thread, but it is in no count and no filter applies.
 * It can come some seconds of trace time after the requests that ended with it.
 * It does not come if its clock cannot be related to the output's.
 */
#define OP_UNMATCHED BIT(1)

/* Early notice of a connection that was just made. It comes again when it closes. */
#define OP_EARLY BIT(2)

struct finding;

/* A sink leaves NULL the callbacks that it has no use for. Arguments are valid during the call. */
struct sink {
	void (*header)(struct sink *sink, const struct trace_info *info);
	void (*operation)(struct sink *sink, const struct operation *op, unsigned int flags);
	void (*loss)(struct sink *sink, const struct loss *loss);
	/* Only from a capture with counters. */
	void (*slice)(struct sink *sink, const struct slice *slice);
	void (*event)(struct sink *sink, const struct event *ev, const char *comm);
	/* The events that follow come from @src; NULL when it is about to close. */
	void (*use_source)(struct sink *sink, struct source *src);
	/* The source has nothing more before @ts. */
	void (*quiet)(struct sink *sink, s64 ts);
	/* Once for each client and server, after the last request and before the summary. */
	void (*join)(struct sink *sink, const struct join_report *report);
	void (*finding)(struct sink *sink, const struct finding *finding);
	void (*summary)(struct sink *sink, const struct summary *summary);
	/* Frees the sink and those behind it. */
	void (*destroy)(struct sink *sink);

	/* It needs the OP_HIDDEN requests too, so a source must not discard them. */
	bool needs_hidden;
};

#define sink_call(sink, member, ...) \
	((sink)->member ? (sink)->member((sink), ##__VA_ARGS__) : (void)0)

/* The request to show and to count, or NULL if @op is something else. */
static inline const struct request *shown_request(const struct operation *op, unsigned int flags)
{
	return flags ? NULL : as_request(op);
}

/* The connection to show and to count, or NULL if @op is something else. */
static inline const struct connection *shown_connection(const struct operation *op,
							unsigned int flags)
{
	return flags ? NULL : as_connection(op);
}

#endif
