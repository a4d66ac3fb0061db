/* SPDX-License-Identifier: GPL-2.0 */
/* What a server's own events say about a request. */
#ifndef MODEL_SERVER_VIEW_H
#define MODEL_SERVER_VIEW_H

#include "model/operation.h"

/* What a server's thread did during the server phase. */
enum server_wait {
	SERVER_WAIT_RUNNING,
	SERVER_WAIT_CPU, /* it could run, but had no CPU */
	SERVER_WAIT_DISK,
	SERVER_WAIT_JOURNAL,
	SERVER_WAIT_FROZEN,
	SERVER_WAIT_LOCK,
	SERVER_WAIT_UPCALL,
	SERVER_WAIT_OTHER, /* also any time that the events do not explain */
	NR_SERVER_WAITS,
};

static inline const char *server_wait_name(enum server_wait wait)
{
	static const char *const names[NR_SERVER_WAITS] = {
		"running", "cpu", "disk", "journal", "frozen", "lock", "upcall", "other",
	};

	return names[wait];
}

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
	const char *export; /* the exported directory */
	const char *device; /* its disk: "dm-0", or "254:0" where only the number is known */

	bool has_waits; /* the events divide the server phase; else the next five are not set */
	s64 waits[NR_SERVER_WAITS]; /* they add up to the server phase, as the server measured it */
	s64 queue_cpu_ns; /* the part of server_queue in which its thread waited for a CPU */
	enum server_wait last_wait; /* if it is unfinished: what it was doing when last seen */
	/* Who held the lock or the CPU in its longest such wait. NONE and NULL if not known. */
	s64 culprit_pid;
	const char *culprit_comm;

	bool dropped; /* the server ended it without a reply */
};

#endif
