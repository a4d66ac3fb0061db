/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Every difference between the kernels that the module supports. Kbuild
 * defines the HAVE_* macros from the kernel's headers.
 */
#ifndef XPRT_TRACE_COMPAT_H
#define XPRT_TRACE_COMPAT_H

#include <linux/ftrace.h>
#include <linux/module.h>
#include <linux/sunrpc/xprt.h>

/* Linux 6.10 dropped the second argument. */
#ifdef HAVE_ASSIGN_STR_SRC
#define xprt_trace_assign_str(dst, src)	__assign_str(dst, src)
#else
#define xprt_trace_assign_str(dst, ...)	__assign_str(dst)
#endif

/* Transports have had an id since Linux 5.14. Before that, own_id.c gives them one. */
#ifdef HAVE_XPRT_ID
#define XPRT_TRACE_OWN_IDS	false

static inline int xprt_trace_id(const struct rpc_xprt *xprt)
{
	return xprt->id;
}

static inline int xprt_trace_id_if_live(const struct rpc_xprt *xprt)
{
	return xprt->id;
}

static inline void xprt_trace_id_release(const struct rpc_xprt *xprt)
{
}

static inline int xprt_trace_id_init(unsigned int count)
{
	return 0;
}

static inline void xprt_trace_id_exit(void)
{
}
#else
#define XPRT_TRACE_OWN_IDS	true

int xprt_trace_id(const struct rpc_xprt *xprt);
int xprt_trace_id_if_live(const struct rpc_xprt *xprt);
void xprt_trace_id_release(const struct rpc_xprt *xprt);
int xprt_trace_id_init(unsigned int count);
void xprt_trace_id_exit(void);
#endif

/* RPC-with-TLS came in Linux 6.5. Many kernels give its transports plain TCP's class. */
#ifdef HAVE_XPRT_TLS
#define IF_TLS(probe)		probe,
#define xprt_trace_is_tls(xprt)	((xprt)->xprtsec.policy != RPC_XPRTSEC_NONE)
#else
#define IF_TLS(...)
#define xprt_trace_is_tls(xprt)	false
#endif

/*
 * The transport's XPRT_TRANSPORT_* number, or 0 if it has none yet. Before
 * Linux 5.14 only its protocol's name tells RDMA from TCP. That name is a
 * string constant, so it outlives the other address strings.
 */
static inline u32 xprt_trace_ident(const struct rpc_xprt *xprt)
{
#ifdef HAVE_XPRT_CLASS
	return xprt->xprt_class ? xprt->xprt_class->ident : 0;
#else
	const char *proto = xprt->address_strings[RPC_DISPLAY_PROTO];

	if (!proto)
		return 0;
	if (proto[0] == 'r')
		return XPRT_TRANSPORT_RDMA;
	if (proto[0] == 'l')
		return XPRT_TRANSPORT_LOCAL;
	return xprt->bc_xprt ? xprt->prot | XPRT_TRANSPORT_BC : xprt->prot;
#endif
}

/*
 * Since Linux 5.11 all completion tracepoints of rpcrdma have one prototype,
 * with public types. Before that, kprobes take their place.
 */
#ifdef HAVE_RDMA_COMPLETION_CLASS
#define RDMA_COMPLETION_PROBES(event, on_event, function, on_function)	\
	XPRT_TRACE_TRACEPOINT(RPCRDMA, event, on_event, NEED_CONN,	\
			      .use = USE_IF_STOCK),			\
	XPRT_TRACE_KPROBE(RPCRDMA, function, on_function, NEED_CONN,	\
			  .use = USE_IF_REPLACED)
#else
#define RDMA_COMPLETION_PROBES(event, on_event, function, on_function)	\
	XPRT_TRACE_KPROBE(RPCRDMA, function, on_function, NEED_CONN)
#endif

/*
 * Since Linux 6.11 rpcrdma learns of device removal from the RDMA core and
 * has a tracepoint for it. Before, it was a connection manager event.
 */
#ifdef HAVE_RDMA_REMOVAL_EVENT
#define IF_RDMA_REMOVAL_EVENT(probe)	probe,
#else
#define IF_RDMA_REMOVAL_EVENT(...)
#endif

/*
 * Since Linux 6.2 an ftrace callback can read a function's arguments without
 * having all registers saved. Before that, a kprobe takes its place.
 */
#if defined(CONFIG_DYNAMIC_FTRACE_WITH_ARGS) && defined(ftrace_regs_get_argument)
#define XPRT_TRACE_HAS_FENTRY
#define XPRT_TRACE_FENTRY_KIND		PROBE_FENTRY
#define XPRT_TRACE_FENTRY_HANDLER(name)					\
	static void notrace name(unsigned long ip, unsigned long parent_ip, \
				 struct ftrace_ops *ops, struct ftrace_regs *regs)
#define XPRT_TRACE_FENTRY_ARG(n)	((void *)ftrace_regs_get_argument(regs, n))
#define XPRT_TRACE_FENTRY_DONE
#else
#define XPRT_TRACE_FENTRY_KIND		PROBE_KPROBE
#define XPRT_TRACE_FENTRY_HANDLER(name)	static int name(struct kprobe *kp, struct pt_regs *regs)
#define XPRT_TRACE_FENTRY_ARG(n)	((void *)regs_get_kernel_argument(regs, n))
#define XPRT_TRACE_FENTRY_DONE		0
#endif

/* Linux 5.14 renamed a task's state. */
#ifndef get_current_state
#define get_current_state()		READ_ONCE(current->state)
#endif

/* sched_switch gained a fourth argument in Linux 5.18. */
#ifdef HAVE_SWITCH_PREV_STATE
#define XPRT_TRACE_PREV_STATE		, unsigned int prev_state
#else
#define XPRT_TRACE_PREV_STATE
#endif

/* Since Linux 5.12 most inode operations take the mount's id map first. */
#ifdef HAVE_IDMAP_ARGUMENT
#define XPRT_TRACE_IDMAP_ARGS		1
#define XPRT_TRACE_NO_IDMAP		NULL,
#else
#define XPRT_TRACE_IDMAP_ARGS		0
#define XPRT_TRACE_NO_IDMAP
#endif

/* Before Linux 6.5, splice() went through nfs_file_read(). */
#ifdef HAVE_FILEMAP_SPLICE_READ
#define IF_SPLICE_READ(probe)		probe,
#else
#define IF_SPLICE_READ(...)
#endif

/* The newest kernels have taken d_alias out of its union. */
#ifdef HAVE_DENTRY_UNION
#define xprt_trace_alias_dentry(node)	hlist_entry(node, struct dentry, d_u.d_alias)
#else
#define xprt_trace_alias_dentry(node)	hlist_entry(node, struct dentry, d_alias)
#endif

/* RCU has protected this name since Linux 6.15. */
#define xprt_trace_kernfs_name(node)	((const char __force *)READ_ONCE((node)->name))

/* The checksums of a module's GPL exports. The newest kernels keep all exports in one table. */
static inline const u32 *xprt_trace_module_crcs(const struct module *mod,
						unsigned int *count)
{
#ifdef HAVE_GPL_CRCS
	*count = mod->gpl_crcs ? mod->num_gpl_syms : 0;
	return (const u32 *)mod->gpl_crcs;
#else
	*count = mod->crcs ? mod->num_syms : 0;
	return (const u32 *)mod->crcs;
#endif
}

#endif /* XPRT_TRACE_COMPAT_H */
