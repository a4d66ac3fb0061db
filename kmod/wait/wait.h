/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The probes behind the xprt_wait events, which follow nfsd's threads.
 */
#ifndef XPRT_TRACE_WAIT_H
#define XPRT_TRACE_WAIT_H

#include <linux/sched.h>

#include "attach.h"
#include "shared/wait_events.h"

/**
 * struct nfsd_thread - what is remembered of a thread between two probes
 * @since: when it went to sleep, or began to wait for a CPU; 0 while it runs
 * @kind: of that wait
 * @xid: of its last xprt_wait_served record
 * @dentry: likewise; only compared
 */
struct nfsd_thread {
	u64			since;
	enum xprt_wait_kind	kind;
	__be32			xid;
	const struct dentry	*dentry;
};

/* By name, so that a thread that is already asleep when tracing starts is known too. */
static inline bool is_nfsd_thread(const struct task_struct *task)
{
	return task->flags & PF_KTHREAD && !memcmp(task->comm, "nfsd", sizeof("nfsd"));
}

struct nfsd_thread *xprt_wait_own_thread(void);
int xprt_wait_on_permission(struct kprobe *kp, struct pt_regs *regs);

extern struct xprt_trace_probe xprt_wait_probes[];

/* The caller of the first two holds xprt_trace_mutex. */
int xprt_wait_prepare(void);
void xprt_wait_forget_if_detached(void);
void xprt_wait_exit(void);

#endif /* XPRT_TRACE_WAIT_H */
