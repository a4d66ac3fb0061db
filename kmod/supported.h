/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module needs from a kernel. Kbuild preprocesses this file first.
 */
#if !defined(CONFIG_X86_64) && !defined(CONFIG_ARM64)
#error "xprt_trace supports only x86-64 and arm64"
#elif !IS_ENABLED(CONFIG_SUNRPC)
#error "xprt_trace needs a kernel with CONFIG_SUNRPC"
#elif !defined(CONFIG_EVENT_TRACING) || !defined(CONFIG_KRETPROBES)
#error "xprt_trace needs a kernel with CONFIG_EVENT_TRACING and CONFIG_KPROBES"
#elif !defined(HAVE_XPRT_LIFETIME_EVENTS) || !defined(HAVE_NOFAULT_COPY)
#error "xprt_trace needs Linux 5.10 or later, or a kernel with its SunRPC tracepoints"
#endif
