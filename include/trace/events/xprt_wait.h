/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an NFS server's threads wait for, and whom they serve.
 * docs/reference/server-waits.md describes the fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM xprt_wait

#if !defined(_TRACE_XPRT_WAIT_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_XPRT_WAIT_H

#include <linux/dcache.h>
#include <linux/fs.h>
#include <trace/misc/xprt_trace.h>

#include "shared/wait_events.h"

#define XPRT_TRACE_ARG_U64(field)	__entry->field
#define XPRT_TRACE_ARG_WAIT_KIND(field)	xprt_trace_show(__entry->field, XPRT_WAIT_KINDS)

XPRT_TRACE_EXPORT(XPRT_WAIT_KINDS)

TRACE_EVENT(xprt_wait_server,
	TP_PROTO(const struct task_struct *thread, enum xprt_wait_kind kind, s64 ns,
		 pid_t other_pid, const char *other_comm),

	TP_ARGS(thread, kind, ns, other_pid, other_comm),

	TP_STRUCT__entry(
		__field(s64, ns)
		__field(s32, pid)
		__field(u32, kind)
		__field(s32, other_pid)
		__array(char, other_comm, TASK_COMM_LEN)
	),

	TP_fast_assign(
		__entry->ns = ns;
		__entry->pid = thread->pid;
		__entry->kind = kind;
		__entry->other_pid = other_pid ?: XPRT_TRACE_NO_ID;
		memset(__entry->other_comm, 0, TASK_COMM_LEN);
		if (other_pid)
			memcpy(__entry->other_comm, other_comm, TASK_COMM_LEN - 1);
	),

	XPRT_TRACE_PRINT_LIST(XPRT_WAIT_FIELDS, server)
);

TRACE_EVENT(xprt_wait_served,
	TP_PROTO(u32 xid, u32 uid, const struct inode *inode, const char *export, const char *path),

	TP_ARGS(xid, uid, inode, export, path),

	TP_STRUCT__entry(
		__field(u64, fileid)
		__field(u32, xid)
		__field(u32, uid)
		__field(u32, dev)
		__string(device, inode->i_sb->s_id)
		__string(export, export)
		__string(path, path)
	),

	TP_fast_assign(
		__entry->fileid = inode->i_ino;
		__entry->xid = xid;
		__entry->uid = uid;
		__entry->dev = inode->i_sb->s_dev;
		xprt_trace_assign_str(device, inode->i_sb->s_id);
		xprt_trace_assign_str(export, export);
		xprt_trace_assign_str(path, path);
	),

	XPRT_TRACE_PRINT_LIST(XPRT_WAIT_FIELDS, served)
);

#endif /* _TRACE_XPRT_WAIT_H */

#include <trace/define_trace.h>
