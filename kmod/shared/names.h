/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The words that stand for the values in <xprt_trace.h>, in every output.
 *
 * A list applies @item to each value and its word, and @last to the last pair,
 * because __print_symbolic() accepts no comma at the end.
 */
#ifndef XPRT_TRACE_SHARED_NAMES_H
#define XPRT_TRACE_SHARED_NAMES_H

#include <xprt_trace.h>

#define XPRT_TRACE_TRANSPORTS(item, last)				\
	item(XPRT_TRACE_TRANSPORT_OTHER,	"other")		\
	item(XPRT_TRACE_TRANSPORT_RDMA,		"rdma")			\
	item(XPRT_TRACE_TRANSPORT_TCP,		"tcp")			\
	item(XPRT_TRACE_TRANSPORT_UDP,		"udp")			\
	last(XPRT_TRACE_TRANSPORT_LOCAL,	"local")

#define XPRT_TRACE_CAUSES(item, last)					\
	item(XPRT_TRACE_CAUSE_UNKNOWN,		"unknown")		\
	item(XPRT_TRACE_CAUSE_IDLE,		"idle")			\
	item(XPRT_TRACE_CAUSE_UNMOUNT,		"unmount")		\
	item(XPRT_TRACE_CAUSE_PEER,		"peer")			\
	item(XPRT_TRACE_CAUSE_TIMEOUT,		"timeout")		\
	item(XPRT_TRACE_CAUSE_COMPLETION_ERROR,	"completion_error")	\
	item(XPRT_TRACE_CAUSE_DEVICE_REMOVAL,	"device_removal")	\
	item(XPRT_TRACE_CAUSE_INJECTED,		"injected")		\
	item(XPRT_TRACE_CAUSE_CONNECT_FAILED,	"connect_failed")	\
	last(XPRT_TRACE_CAUSE_ADDRESS_CHANGE,	"address_change")

#define XPRT_TRACE_QP_KINDS(item, last)					\
	item(XPRT_TRACE_QP_CM,			"cm")			\
	last(XPRT_TRACE_QP_COMPLETION,		"completion")

#endif /* XPRT_TRACE_SHARED_NAMES_H */
