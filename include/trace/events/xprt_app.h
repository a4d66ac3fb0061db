/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An application's calls on NFS files, and whom each request is for.
 * docs/reference/app-events.md describes the fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM xprt_app

#if !defined(_TRACE_XPRT_APP_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_XPRT_APP_H

#include <trace/misc/xprt_trace.h>

#include "app/call.h"
#include "shared/app_events.h"

XPRT_TRACE_EXPORT(XPRT_APP_OPS)
XPRT_TRACE_EXPORT(XPRT_APP_WAITS)

#define XPRT_TRACE_ARG_U64(field)	__entry->field
#define XPRT_TRACE_ARG_HASH(field)	__entry->field
#define XPRT_TRACE_ARG_APP_OP(field)	xprt_trace_show(__entry->field, XPRT_APP_OPS)
#define XPRT_TRACE_ARG_APP_WAIT(field)	xprt_trace_show(__entry->field, XPRT_APP_WAITS)

#define XPRT_APP_FILE_FIELDS(names)					\
	__field(u64, fileid)						\
	__field(u32, dev)						\
	__string(mount, (names)->mount)					\
	__string(path, (names)->path)

#define XPRT_APP_FILE_ASSIGN(names)					\
	do {								\
		__entry->fileid = (names)->fileid;			\
		__entry->dev = (names)->dev;				\
		xprt_trace_assign_str(mount, (names)->mount);		\
		xprt_trace_assign_str(path, (names)->path);		\
	} while (0)

#define XPRT_APP_OWNER_FIELDS(names)					\
	__field(s32, tgid)						\
	__field(u32, uid)						\
	__array(char, comm, TASK_COMM_LEN)				\
	__string(cgroup, (names)->owner.cgroup)

#define XPRT_APP_OWNER_ASSIGN(names)					\
	do {								\
		__entry->tgid = (names)->owner.tgid;			\
		__entry->uid = (names)->owner.uid;			\
		memcpy(__entry->comm, (names)->owner.comm, TASK_COMM_LEN); \
		xprt_trace_assign_str(cgroup, (names)->owner.cgroup);	\
	} while (0)

TRACE_EVENT(xprt_app_begin,
	TP_PROTO(u64 call_id, enum xprt_app_op op, s64 age_ns,
		 const struct xprt_app_names *names),

	TP_ARGS(call_id, op, age_ns, names),

	TP_STRUCT__entry(
		__field(u64, call_id)
		__field(s64, age_ns)
		XPRT_APP_FILE_FIELDS(names)
		XPRT_APP_OWNER_FIELDS(names)
		__field(u32, op)
	),

	TP_fast_assign(
		__entry->call_id = call_id;
		__entry->age_ns = age_ns;
		XPRT_APP_FILE_ASSIGN(names);
		XPRT_APP_OWNER_ASSIGN(names);
		__entry->op = op;
	),

	XPRT_TRACE_PRINT_LIST(XPRT_APP_FIELDS, begin)
);

TRACE_EVENT(xprt_app_file,
	TP_PROTO(u64 call_id, const struct xprt_app_names *names),

	TP_ARGS(call_id, names),

	TP_STRUCT__entry(
		__field(u64, call_id)
		XPRT_APP_FILE_FIELDS(names)
	),

	TP_fast_assign(
		__entry->call_id = call_id;
		XPRT_APP_FILE_ASSIGN(names);
	),

	XPRT_TRACE_PRINT_LIST(XPRT_APP_FIELDS, file)
);

TRACE_EVENT(xprt_app_wait,
	TP_PROTO(u64 call_id, enum xprt_app_wait kind, s64 ns,
		 const struct xprt_app_holder *holder),

	TP_ARGS(call_id, kind, ns, holder),

	TP_STRUCT__entry(
		__field(u64, call_id)
		__field(s64, ns)
		__field(u32, kind)
		__field(s32, holder_pid)
		__array(char, holder_comm, TASK_COMM_LEN)
	),

	TP_fast_assign(
		__entry->call_id = call_id;
		__entry->ns = ns;
		__entry->kind = kind;
		__entry->holder_pid = holder->pid;
		memcpy(__entry->holder_comm, holder->comm, TASK_COMM_LEN);
	),

	XPRT_TRACE_PRINT_LIST(XPRT_APP_FIELDS, wait)
);

TRACE_EVENT(xprt_app_end,
	TP_PROTO(u64 call_id, int status),

	TP_ARGS(call_id, status),

	TP_STRUCT__entry(
		__field(u64, call_id)
		__field(int, status)
	),

	TP_fast_assign(
		__entry->call_id = call_id;
		__entry->status = status;
	),

	XPRT_TRACE_PRINT_LIST(XPRT_APP_FIELDS, end)
);

TRACE_EVENT(xprt_app_request,
	TP_PROTO(const struct rpc_task *task, u64 call_id,
		 const struct xprt_app_range *range,
		 const struct xprt_app_names *names),

	TP_ARGS(task, call_id, range, names),

	TP_STRUCT__entry(
		__field(s32, client_id)
		__field(u32, task_id)
		__field(u64, call_id)
		__field(u64, offset)
		XPRT_APP_FILE_FIELDS(names)
		XPRT_APP_OWNER_FIELDS(names)
		__field(u32, fhandle)
		__field(s32, count)
	),

	TP_fast_assign(
		__entry->client_id = task->tk_client ? task->tk_client->cl_clid :
						       XPRT_TRACE_NO_ID;
		__entry->task_id = task->tk_pid;
		__entry->call_id = call_id;
		__entry->offset = range->offset;
		XPRT_APP_FILE_ASSIGN(names);
		XPRT_APP_OWNER_ASSIGN(names);
		__entry->fhandle = range->fhandle;
		__entry->count = range->count;
	),

	XPRT_TRACE_PRINT_LIST(XPRT_APP_FIELDS, request)
);

TRACE_EVENT(xprt_app_open,
	TP_PROTO(const struct rpc_task *task, const struct xprt_app_open_task *open,
		 const struct xprt_app_names *names),

	TP_ARGS(task, open, names),

	TP_STRUCT__entry(
		__field(s32, xprt_id)
		__field(s32, client_id)
		__field(u32, task_id)
		__field(u32, xid)
		__field(s64, age_ns)
		XPRT_APP_FILE_FIELDS(names)
		XPRT_APP_OWNER_FIELDS(names)
		__string(program, xprt_trace_program(task))
		__string(proc, xprt_trace_proc(task))
		__field(u32, version)
		__field(u32, flags)
		__string(queue, open->queue)
	),

	TP_fast_assign(
		__entry->xprt_id = open->xprt_id;
		__entry->client_id = task->tk_client->cl_clid;
		__entry->task_id = task->tk_pid;
		__entry->xid = open->xid;
		__entry->age_ns = xprt_trace_since(task->tk_start);
		XPRT_APP_FILE_ASSIGN(names);
		XPRT_APP_OWNER_ASSIGN(names);
		xprt_trace_assign_str(program, xprt_trace_program(task));
		xprt_trace_assign_str(proc, xprt_trace_proc(task));
		__entry->version = xprt_trace_version(task);
		__entry->flags = task->tk_flags;
		xprt_trace_assign_str(queue, open->queue);
	),

	XPRT_TRACE_PRINT_LIST(XPRT_APP_FIELDS, open)
);

#endif /* _TRACE_XPRT_APP_H */

#include <trace/define_trace.h>
