/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The modules that the probes go into.
 */
#ifndef XPRT_TRACE_TARGET_H
#define XPRT_TRACE_TARGET_H

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/tracepoint.h>

enum xprt_trace_target_id {
	TARGET_SUNRPC,
	TARGET_RPCRDMA,
	TARGET_NFS,
	TARGET_NFSD,
	TARGET_KERNEL,
	NR_TARGETS
};

/**
 * struct xprt_trace_target - what is known of one module
 * @name: the module's
 * @builtin: it is part of the kernel's image
 * @module: while it is loaded
 * @replaced: it is not the kernel's own build, or it has no tracepoints
 * @stub: it has the name, but none of the code
 * @layout_confirmed: a check of its private structures has passed
 * @refusal: why it must not be probed, or NULL
 *
 * Protected by xprt_trace_mutex. Probe handlers set the last two without it.
 */
struct xprt_trace_target {
	const char	*name;
	bool		builtin;
	struct module	*module;
	bool		replaced;
	bool		stub;
	bool		layout_confirmed;
	const char	*refusal;
};

extern struct xprt_trace_target xprt_trace_targets[NR_TARGETS];

/* Counts the modules of any name that have been loaded. */
extern unsigned int xprt_trace_module_loads;

/* Protects the targets and the probe tables. attach.c gives the lock order. */
extern struct mutex xprt_trace_mutex;

/* Is there code to probe? */
static inline bool xprt_trace_target_present(const struct xprt_trace_target *target)
{
	return target->builtin || (target->module && !target->stub);
}

const char *xprt_trace_target_refusal(const struct xprt_trace_target *target);
void xprt_trace_target_refuse(enum xprt_trace_target_id id, const char *reason);
struct tracepoint *xprt_trace_target_tracepoint(const struct xprt_trace_target *target,
						const char *name);
int xprt_trace_target_init(void);
void xprt_trace_target_exit(void);

#endif /* XPRT_TRACE_TARGET_H */
