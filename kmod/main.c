// SPDX-License-Identifier: GPL-2.0
/*
 * xprt_trace: trace events for the SunRPC client's transports.
 *
 *	trace_*.c	instantiate the events, helped by fields.c
 *	enable.c	sees them enabled and disabled
 *	attach.c	attaches the probes that enabled events need
 *	target.c	follows sunrpc and rpcrdma; layout.c checks their structures
 *	loss.c, status.c
 *			tell the trace and sysfs of probes that do not work
 *	request.c	probes for requests, helped by exit_stats.c
 *	xprt.c, sock.c, rdma.c
 *			probes for connections
 *	conn.c		runs a transport's state machine, kept in conn_table.c
 *	own_id.c	numbers the transports where the kernel does not
 *	inject.c	drops a connection on request
 *	app/		calls and owners: see app/app.h
 *	shared/		the lists and rules that BPF and the reader use too
 */
#include <linux/module.h>

#include "attach.h"
#include "conn.h"
#include "enable.h"
#include "inject.h"
#include "status.h"

static int __init xprt_trace_init(void)
{
	int err;

	err = xprt_trace_check_event_hooks();
	if (err)
		return err;
	err = xprt_trace_conn_init();
	if (err)
		return err;
	err = xprt_trace_target_init();
	if (err)
		goto out_conn;
	xprt_trace_attach_start();
	err = xprt_trace_status_init();
	if (err)
		goto out_attach;
	err = xprt_trace_inject_init();
	if (err)
		goto out_status;
	return 0;

out_status:
	xprt_trace_status_exit();
out_attach:
	xprt_trace_attach_stop();
	xprt_trace_target_exit();
out_conn:
	xprt_trace_conn_exit();
	return err;
}
module_init(xprt_trace_init);

static void __exit xprt_trace_exit(void)
{
	xprt_trace_inject_exit();
	xprt_trace_status_exit();
	xprt_trace_attach_stop();
	xprt_trace_target_exit();
	xprt_trace_conn_exit();
}
module_exit(xprt_trace_exit);

MODULE_DESCRIPTION("Trace events for SunRPC client transports");
MODULE_LICENSE("GPL");
