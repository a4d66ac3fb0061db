/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of the xprt_wait system and their fields, in the manner of events.h.
 * docs/reference/server-waits.md explains them.
 */
#ifndef XPRT_TRACE_SHARED_WAIT_EVENTS_H
#define XPRT_TRACE_SHARED_WAIT_EVENTS_H

#include "app_events.h"

#define XPRT_WAIT_EVENTS(event)						\
	event(xprt_wait, server)					\
	event(xprt_wait, served)

/* A further type: the word WAIT_KIND. */
#define XPRT_WAIT_FIELDS(name, first, next)	XPRT_WAIT_FIELDS_##name(name, first, next)

#define XPRT_TRACE_PRINT_WAIT_KIND	"%s"

/* What the scheduler knows of a wait. The reader learns more from other events. */
enum xprt_wait_kind {
	XPRT_WAIT_CPU,
	XPRT_WAIT_IO,
	XPRT_WAIT_BLOCKED,
	XPRT_WAIT_INTERRUPTIBLE,
};

#define XPRT_WAIT_KINDS(item, last)					\
	item(XPRT_WAIT_CPU,		"cpu")				\
	item(XPRT_WAIT_IO,		"io")				\
	item(XPRT_WAIT_BLOCKED,		"blocked")			\
	last(XPRT_WAIT_INTERRUPTIBLE,	"interruptible")

/* In a record's ns: the sleep begins now. */
#define XPRT_WAIT_BEGINS		(-1)

/*
 * A shorter wait for the CPU gets no record. Nor does a shorter interruptible
 * sleep, or the start of any, because before Linux 6.6 an idle thread sleeps so.
 */
#define XPRT_WAIT_MIN_CPU_NS		100000
#define XPRT_WAIT_MIN_INTERRUPTIBLE_NS	1000000

/* With the NUL. A longer path loses its start, and begins with "...". */
#define XPRT_WAIT_PATH_SIZE		256

#define XPRT_WAIT_FIELDS_server(e, first, f)				\
	first(e, INT, pid) f(e, WAIT_KIND, kind) f(e, NS, ns)		\
	f(e, INT, other_pid) f(e, COMM, other_comm)

#define XPRT_WAIT_FIELDS_served(e, first, f)				\
	first(e, XID, xid) f(e, UINT, uid) XPRT_APP_INODE(e, f)		\
	f(e, STRING, device) f(e, STRING, export) f(e, STRING, path)

#endif /* XPRT_TRACE_SHARED_WAIT_EVENTS_H */
