/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The events of the xprt_app system and their fields, in the manner of events.h.
 * docs/reference/app-events.md explains them.
 */
#ifndef XPRT_TRACE_SHARED_APP_EVENTS_H
#define XPRT_TRACE_SHARED_APP_EVENTS_H

#include "events.h"

#define XPRT_APP_EVENTS(event)						\
	event(xprt_app, begin)						\
	event(xprt_app, file)						\
	event(xprt_app, wait)						\
	event(xprt_app, end)						\
	event(xprt_app, request)					\
	event(xprt_app, open)

/* Further types: U64, HASH (32 bits, in hexadecimal), and the words APP_OP and APP_WAIT. */
#define XPRT_APP_FIELDS(name, first, next)	XPRT_APP_FIELDS_##name(name, first, next)

#define XPRT_TRACE_PRINT_U64		"%llu"
#define XPRT_TRACE_PRINT_HASH		"0x%08x"
#define XPRT_TRACE_PRINT_APP_OP		"%s"
#define XPRT_TRACE_PRINT_APP_WAIT	"%s"

#define XPRT_APP_OPS(item, last)					\
	item(XPRT_APP_OP_READ,		"read")				\
	item(XPRT_APP_OP_WRITE,		"write")			\
	item(XPRT_APP_OP_FSYNC,		"fsync")			\
	item(XPRT_APP_OP_OPEN,		"open")				\
	item(XPRT_APP_OP_CLOSE,		"close")			\
	item(XPRT_APP_OP_STAT,		"stat")				\
	item(XPRT_APP_OP_LOOKUP,	"lookup")			\
	item(XPRT_APP_OP_READDIR,	"readdir")			\
	item(XPRT_APP_OP_LOCK,		"lock")				\
	item(XPRT_APP_OP_CREATE,	"create")			\
	item(XPRT_APP_OP_REMOVE,	"remove")			\
	item(XPRT_APP_OP_RENAME,	"rename")			\
	item(XPRT_APP_OP_SETATTR,	"setattr")			\
	last(XPRT_APP_OP_FAULT,		"fault")

#define XPRT_APP_WAITS(item, last)					\
	item(XPRT_APP_WAIT_BACKOFF,	"backoff")			\
	item(XPRT_APP_WAIT_LOCK,	"lock")				\
	item(XPRT_APP_WAIT_RECOVERY,	"recovery")			\
	item(XPRT_APP_WAIT_THROTTLE,	"throttle")			\
	item(XPRT_APP_WAIT_WRITEBACK,	"writeback")			\
	last(XPRT_APP_WAIT_UPCALL,	"upcall")

/* Text comes last, and the path last of all, because they can have blanks. */
#define XPRT_APP_INODE(e, f)	f(e, UINT, dev) f(e, U64, fileid)
#define XPRT_APP_PATHS(e, f)	f(e, STRING, mount) f(e, STRING, path)
#define XPRT_APP_OWNER(e, f)						\
	f(e, INT, tgid) f(e, UINT, uid) f(e, COMM, comm) f(e, STRING, cgroup)

#define XPRT_APP_FIELDS_begin(e, first, f)				\
	first(e, U64, call_id) f(e, APP_OP, op) f(e, NS, age_ns)	\
	XPRT_APP_INODE(e, f) XPRT_APP_OWNER(e, f) XPRT_APP_PATHS(e, f)

#define XPRT_APP_FIELDS_file(e, first, f)				\
	first(e, U64, call_id) XPRT_APP_INODE(e, f) XPRT_APP_PATHS(e, f)

#define XPRT_APP_FIELDS_wait(e, first, f)				\
	first(e, U64, call_id) f(e, APP_WAIT, kind) f(e, NS, ns)	\
	f(e, INT, holder_pid) f(e, COMM, holder_comm)

#define XPRT_APP_FIELDS_end(e, first, f)				\
	first(e, U64, call_id) f(e, INT, status)

#define XPRT_APP_FIELDS_request(e, first, f)				\
	first(e, INT, client_id) f(e, UINT, task_id) f(e, U64, call_id)	\
	XPRT_APP_INODE(e, f) f(e, HASH, fhandle)			\
	f(e, U64, offset) f(e, INT, count)				\
	XPRT_APP_OWNER(e, f) XPRT_APP_PATHS(e, f)

#define XPRT_APP_FIELDS_open(e, first, f)				\
	first(e, INT, xprt_id) XPRT_TRACE_REQUEST_KEY(e, f)		\
	XPRT_TRACE_PROCEDURE(e, f) f(e, UINT, flags)			\
	f(e, NS, age_ns) f(e, STRING, queue)				\
	XPRT_APP_INODE(e, f) XPRT_APP_OWNER(e, f) XPRT_APP_PATHS(e, f)

#endif /* XPRT_TRACE_SHARED_APP_EVENTS_H */
