/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module needs from a kernel, and every difference between the
 * kernels it supports. Kbuild defines the HAVE_* macros.
 */
#ifndef XPRT_TRACE_COMPAT_H
#define XPRT_TRACE_COMPAT_H

#include <linux/version.h>

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 1, 0)
#error "xprt_trace needs Linux 6.1 or later"
#elif !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "xprt_trace supports only x86-64 and arm64"
#elif !IS_ENABLED(CONFIG_SUNRPC)
#error "xprt_trace needs a kernel with CONFIG_SUNRPC"
#elif !defined(CONFIG_EVENT_TRACING) || !defined(CONFIG_KRETPROBES)
#error "xprt_trace needs a kernel with CONFIG_EVENT_TRACING and CONFIG_KPROBES"
#endif

/* Linux 6.10 dropped the second argument. */
#ifdef HAVE_ASSIGN_STR_SRC
#define xprt_trace_assign_str(dst, src)	__assign_str(dst, src)
#else
#define xprt_trace_assign_str(dst, ...)	__assign_str(dst)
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

#endif /* XPRT_TRACE_COMPAT_H */
