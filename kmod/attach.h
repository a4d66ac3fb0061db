/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Probes on sunrpc and rpcrdma, attached only while something needs them.
 */
#ifndef XPRT_TRACE_ATTACH_H
#define XPRT_TRACE_ATTACH_H

#include <linux/build_bug.h>
#include <linux/kprobes.h>
#include <linux/ptrace.h>
#include <linux/tracepoint.h>

#include "compat.h"

/* A reason to have a set of probes attached. */
enum xprt_trace_need {
	NEED_BEGIN,
	NEED_ALLOCATE,
	NEED_SEND,
	NEED_REPLY,
	NEED_FREE,
	NEED_CONN,	/* any connection record: they share one state machine */
	NEED_STATE,	/* xprt_conn_state, which also follows traffic */
	NEED_INJECT,
	NR_NEEDS
};

enum xprt_trace_target {
	TARGET_SUNRPC,
	TARGET_RPCRDMA,
	NR_TARGETS
};

enum xprt_trace_probe_kind {
	PROBE_TRACEPOINT,
	PROBE_KPROBE,
	PROBE_KRETPROBE,
};

/**
 * struct xprt_trace_probe - one attach point
 * @name: of the tracepoint or function; NULL ends a table
 * @kind: how to attach
 * @target: the module that has it
 * @need: what it serves
 * @handler: called at the tracepoint or on entry to the function
 * @return_handler: of a kretprobe, whose data has room for one pointer
 * @attached: it is registered
 * @warned: a failure to attach it has been logged
 * @symbol: @name as kallsyms knows it
 * @tracepoint: while attached
 * @kretprobe: while attached; a kprobe uses only its kp
 */
struct xprt_trace_probe {
	const char			*name;
	enum xprt_trace_probe_kind	kind;
	enum xprt_trace_target		target;
	enum xprt_trace_need		need;
	void				*handler;
	kretprobe_handler_t		return_handler;

	bool				attached;
	bool				warned;
	char				symbol[48];
	struct tracepoint		*tracepoint;
	struct kretprobe		kretprobe;
};

/*
 * tracepoint_probe_register() takes any function. The sizeof makes the
 * compiler check @fn against the tracepoint's prototype.
 */
#define XPRT_TRACE_TRACEPOINT(mod, event, fn, why) {			\
	.name = #event,							\
	.kind = PROBE_TRACEPOINT +					\
		0 * sizeof((check_trace_callback_type_##event(fn), 0)),	\
	.target = TARGET_##mod,						\
	.need = (why),							\
	.handler = (fn),						\
}

#define XPRT_TRACE_KPROBE(mod, function, fn, why) {			\
	.name = #function,						\
	.kind = PROBE_KPROBE,						\
	.target = TARGET_##mod,						\
	.need = (why),							\
	.handler = (kprobe_pre_handler_t){ fn },			\
}

#define XPRT_TRACE_KRETPROBE(mod, function, entry_fn, return_fn, why) {	\
	.name = #function,						\
	.kind = PROBE_KRETPROBE,					\
	.target = TARGET_##mod,						\
	.need = (why),							\
	.handler = (kretprobe_handler_t){ entry_fn },			\
	.return_handler = (return_fn),					\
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

void xprt_trace_attach_get(unsigned long needs);
void xprt_trace_attach_put(unsigned long needs);
int xprt_trace_attach_init(void);
void xprt_trace_attach_exit(void);

#endif /* XPRT_TRACE_ATTACH_H */
