/* SPDX-License-Identifier: GPL-2.0 */
/* What a server's own events say about a request. */
#ifndef MODEL_SERVER_VIEW_H
#define MODEL_SERVER_VIEW_H

#include "model/operation.h"

/*
 * A request as its server saw it. Times are on the output's clock and in this
 * order. Their differences are the server's own measurements, so they can reach
 * a little outside the phases that they split. A payload that is fetched between
 * @arrived and @taken counts as wire, so the wait for a thread is the
 * server_queue phase, and not the difference of those two.
 */
struct server_view {
	u32 input; /* the server's */
	const char *client; /* the address that the request came from */
	s64 pid; /* of the thread that ran it */
	char comm[COMM_SIZE]; /* empty if not known */
	s64 arrived; /* NONE if not seen; the time in the queue is then not known */
	s64 taken; /* by a thread; NONE if that was before the trace, or lost */
	s64 finished; /* its reply was ready to leave; NONE if that was not seen */
	s64 seen_until; /* @finished, or else the last time it is known to have been there */
	/*
	 * How many threads of that name were seen at work: a lower bound. With a
	 * single input it counts only up to now, so keep the largest.
	 */
	s64 threads;
	/* What an NFSv4 COMPOUND is for: the operation, such as WRITE, that the others serve. */
	const char *main_op;
	bool dropped; /* the server ended it without a reply */
};

#endif
