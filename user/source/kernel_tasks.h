/* SPDX-License-Identifier: GPL-2.0 */
/* The RPC tasks that the running kernel has right now, as debugfs lists them. */
#ifndef SOURCE_KERNEL_TASKS_H
#define SOURCE_KERNEL_TASKS_H

#include "util/base.h"

enum task_presence {
	TASK_ABSENT,
	TASK_PRESENT,
	TASK_PRESENCE_UNKNOWN, /* debugfs is not mounted, or the kernel lacks SUNRPC_DEBUG */
};

/* The ids are those of the trace. @xid may be NONE. */
enum task_presence kernel_task_presence(s64 client, s64 task, s64 xid);

#endif
