// SPDX-License-Identifier: GPL-2.0
/*
 * What the current thread's system call is, and how it has ended.
 *
 * open() can send its first request from a lookup, and stat() from a flush. The
 * system call says at once what the application asked for.
 */
#include <linux/compat.h>
#include <linux/sched/task_stack.h>
#include <asm/syscall.h>
#include <asm/unistd.h>

#include "call.h"

#define CALL(name, op) \
	[__NR_##name] = XPRT_APP_OP_##op + 1,

static const u8 op_plus_one[] = {
	XPRT_APP_SYSCALLS(CALL)
#ifdef __NR_open
	XPRT_APP_OLD_SYSCALLS(CALL)
#endif
};

/* The operation that the system call stands for, or XPRT_APP_NO_OP. */
int xprt_app_syscall_op(void)
{
	unsigned int nr = syscall_get_nr(current, task_pt_regs(current));

	if (current->flags & PF_EXITING)
		return XPRT_APP_OP_CLOSE;
	if (nr >= ARRAY_SIZE(op_plus_one) || in_compat_syscall())
		return XPRT_APP_NO_OP;
	return op_plus_one[nr] - 1;
}

/* 0 or -errno, for a thread on its way back to user mode. */
int xprt_app_syscall_status(void)
{
	struct pt_regs *regs = task_pt_regs(current);
	long error = syscall_get_nr(current, regs) < 0 ? 0 : syscall_get_error(current, regs);

	return error <= -ERESTARTSYS && error >= -ERESTART_RESTARTBLOCK ? -EINTR : error;
}
