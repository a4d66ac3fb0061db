/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probes on the kernel and its NFS modules, attached only while something needs them.
 */
#ifndef XPRT_TRACE_ATTACH_H
#define XPRT_TRACE_ATTACH_H

#include <linux/build_bug.h>
#include <linux/kprobes.h>
#include <linux/ptrace.h>
#include <linux/tracepoint.h>

#include "compat.h"
#include "target.h"

/* The reasons to have a set of probes attached. */
#define NEED_BEGIN	BIT(0)
#define NEED_ALLOCATE	BIT(1)
#define NEED_SEND	BIT(2)
#define NEED_REPLY	BIT(3)
#define NEED_FREE	BIT(4)
#define NEED_CONN	BIT(5)	/* any connection record: they share one state machine */
#define NEED_STATE	BIT(6)	/* xprt_conn_state, which also follows traffic */
#define NEED_INJECT	BIT(7)
#define NEED_OWN_IDS	BIT(8)	/* see own_id.c */
#define NEED_APP	BIT(9)	/* the xprt_app records of calls: they share tables */
#define NEED_WAIT	BIT(10)
#define NEED_SERVED	BIT(11)
#define NEED_LISTED	BIT(12)	/* xprt_app_open, which costs a request nothing */
#define NR_NEEDS	13

enum xprt_trace_probe_kind {
	PROBE_TRACEPOINT,
	PROBE_KPROBE,
	PROBE_KRETPROBE,
	PROBE_FENTRY,	/* an ftrace callback, at a third of a kprobe's cost */
};

/* The tracepoints of a replaced module can be missing, or have other prototypes. */
enum xprt_trace_probe_use {
	USE_ALWAYS,
	USE_IF_STOCK,
	USE_IF_REPLACED,
	USE_IF_FOUND,	/* a replaced module may lack it */
};

/**
 * struct xprt_trace_probe - one attach point
 * @name: of the tracepoint or function; NULL ends a table
 * @kind: how to attach
 * @target: the module that has it
 * @gate: a module that must be present and accepted too; sunrpc by default
 * @needs: bit mask of what it serves
 * @use: with which builds of @target
 * @handler: called at the tracepoint or on entry to the function
 * @return_handler: of a kretprobe, whose data has room for one pointer
 * @count_missed: optional; the calls that it is known to have missed
 * @runs_last: after the other handlers of its tracepoint
 * @op: for a handler that serves many rows
 * @arg: likewise
 * @attached: it is registered
 * @error: of the last try to attach it to the loaded @target, or 0
 * @reported_missed: the missed calls that have been reported since attaching
 * @symbol: @name as kallsyms knows it
 * @tracepoint: while attached
 * @kretprobe: while attached; a kprobe uses only its kp
 * @ftrace_ops: while attached
 */
struct xprt_trace_probe {
	const char			*name;
	enum xprt_trace_probe_kind	kind;
	enum xprt_trace_target_id	target;
	enum xprt_trace_target_id	gate;
	unsigned long			needs;
	enum xprt_trace_probe_use	use;
	void				*handler;
	kretprobe_handler_t		return_handler;
	unsigned long			(*count_missed)(void);
	bool				runs_last;
	s8				op;
	u8				arg;

	bool				attached;
	int				error;
	unsigned long			reported_missed;
	char				symbol[48];
	struct tracepoint		*tracepoint;
	struct kretprobe		kretprobe;
#ifdef XPRT_TRACE_HAS_FENTRY
	struct ftrace_ops		ftrace_ops;
#endif
};

/*
 * Rows of a probe table. Further arguments set further members.
 *
 * tracepoint_probe_register() takes any function. The sizeof makes the
 * compiler check @fn against the tracepoint's prototype.
 */
#define XPRT_TRACE_TRACEPOINT(mod, event, fn, why, ...) {		\
	.name = #event,							\
	.kind = PROBE_TRACEPOINT +					\
		0 * sizeof((check_trace_callback_type_##event(fn), 0)),	\
	.target = TARGET_##mod,						\
	.needs = (why),							\
	.handler = (fn),						\
	__VA_ARGS__							\
}

#define XPRT_TRACE_KPROBE(mod, function, fn, why, ...) {		\
	.name = #function,						\
	.kind = PROBE_KPROBE,						\
	.target = TARGET_##mod,						\
	.needs = (why),							\
	.handler = (kprobe_pre_handler_t){ fn },			\
	__VA_ARGS__							\
}

/* For a hot function. compat.h has the macros that define @fn. */
#define XPRT_TRACE_FENTRY(mod, function, fn, why, ...) {		\
	.name = #function,						\
	.kind = XPRT_TRACE_FENTRY_KIND,					\
	.target = TARGET_##mod,						\
	.needs = (why),							\
	.handler = (fn),						\
	__VA_ARGS__							\
}

#define XPRT_TRACE_KRETPROBE(mod, function, entry_fn, return_fn, why) {	\
	.name = #function,						\
	.kind = PROBE_KRETPROBE,					\
	.target = TARGET_##mod,						\
	.needs = (why),							\
	.handler = (kretprobe_handler_t){ entry_fn },			\
	.return_handler = (return_fn),					\
}

/* The module in whose status a failure of @probe shows. */
static inline enum xprt_trace_target_id
xprt_trace_probe_module(const struct xprt_trace_probe *probe)
{
	return probe->gate != TARGET_SUNRPC || probe->target == TARGET_KERNEL ? probe->gate :
									       probe->target;
}

/* State, beside a kprobe handler, the prototype whose arguments it reads. */
#define XPRT_TRACE_PROTOTYPE(function, ret, ...)			\
	static_assert(__same_type(&(function), ret(*)(__VA_ARGS__)))

static inline void *xprt_trace_arg(struct pt_regs *regs, unsigned int n)
{
	return (void *)regs_get_kernel_argument(regs, n);
}

extern struct xprt_trace_probe xprt_trace_request_probes[];
extern struct xprt_trace_probe xprt_trace_xprt_probes[];
extern struct xprt_trace_probe xprt_trace_sock_probes[];
extern struct xprt_trace_probe xprt_trace_rdma_probes[];
extern struct xprt_trace_probe xprt_trace_inject_probes[];

int xprt_trace_attach_get(unsigned long needs);
void xprt_trace_attach_put(unsigned long needs);
void xprt_trace_attach_start(void);
void xprt_trace_attach_stop(void);

/* The caller of these holds xprt_trace_mutex. */
void xprt_trace_reconcile(void);
void xprt_trace_report_losses(void);
const struct xprt_trace_probe *xprt_trace_failed_probe(enum xprt_trace_target_id id);

#endif /* XPRT_TRACE_ATTACH_H */
