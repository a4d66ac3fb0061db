/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An application's call: one system call or page fault that reaches NFS.
 */
#ifndef XPRT_TRACE_APP_CALL_H
#define XPRT_TRACE_APP_CALL_H

#include <linux/percpu.h>

#include "names.h"
#include "slots.h"

#define XPRT_APP_NO_OP	(-1)

struct xprt_app_holder {
	pid_t	pid;
	char	comm[TASK_COMM_LEN];
};

/**
 * struct xprt_app_call - a call that is in progress
 * @open: the other members are valid
 * @has_op: @op came from more than a step of a path walk
 * @async: it is asynchronous direct I/O
 * @handed_off: it has sent a request, so that the I/O's completion will end it
 * @direct: it is direct I/O
 * @file_is_new: @file has changed since the last record
 * @lacks_mount: the last record could not name the mount
 * @awaits_request: the next killable sleep is surely for its own request
 * @op: enum xprt_app_op
 * @wait: enum xprt_app_sleep, while it sleeps
 * @id: 0 until it has a record
 * @start: when it reached NFS; 0 if that was not seen
 * @wait_start: when it went to sleep
 * @flushed: the inode to which it has sent a buffered WRITE, or NULL
 * @holder: of the lock that it sleeps on
 * @file: what it is working on now
 */
struct xprt_app_call {
	bool			open;
	bool			has_op;
	bool			async;
	bool			handed_off;
	bool			direct;
	bool			file_is_new;
	bool			lacks_mount;
	bool			awaits_request;
	u8			op;
	u8			wait;
	u64			id;
	u64			start;
	u64			wait_start;
	const struct inode	*flushed;
	struct xprt_app_holder	holder;
	struct xprt_app_file	file;
};

/**
 * struct xprt_app_cpu - the state of the thread that runs on a CPU
 * @read_file: while it is in a buffered read that is not yet a call
 * @read_start: when that read began
 * @nr_ids: how many call ids this CPU has given out
 * @call: its call. The probe on sched_switch moves that out and in.
 */
struct xprt_app_cpu {
	const struct file	*read_file;
	u64			read_start;
	u64			nr_ids;
	struct xprt_app_call	call;
};

DECLARE_PER_CPU(struct xprt_app_cpu, xprt_app_cpu);

/* All the probes are attached. Changes only while handlers are kept out by RCU. */
extern bool xprt_app_active;

/* call.c. All need preemption disabled. */
struct xprt_app_call *xprt_app_current_call(void);
struct xprt_app_call *xprt_app_open_call(enum xprt_app_op op, u64 start);
void xprt_app_record_call(struct xprt_app_call *call);
void xprt_app_end_call(struct xprt_app_call *call, int status);
void xprt_app_calls_clear(void);
int xprt_app_calls_init(unsigned int count);
void xprt_app_calls_free(void);

/* Only a thread that returns to user mode has calls, since that ends them. */
static inline bool xprt_app_is_application(void)
{
	return !(current->flags & (PF_KTHREAD | PF_IO_WORKER));
}

/* syscall.c */
int xprt_app_syscall_op(void);
int xprt_app_syscall_status(void);

/* sleep.c */
enum xprt_app_sleep xprt_app_why_sleeping(void);
void xprt_app_find_holder(const struct inode *inode, struct xprt_app_holder *holder);
int xprt_app_sleeps_init(void);
void xprt_app_sleeps_free(void);

/* request.c */
void xprt_app_flush_ended(const struct xprt_app_call *call);
void xprt_app_requests_clear(void);
int xprt_app_requests_init(unsigned int count);
void xprt_app_requests_free(void);

#endif /* XPRT_TRACE_APP_CALL_H */
