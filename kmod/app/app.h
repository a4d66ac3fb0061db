/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The xprt_app events: an application's calls, and whom each request is for.
 *
 *	entry.c		probes where the VFS enters NFS, which open a call
 *	call.c		follows a call through its sleeps to its end
 *	sleep.c		why it sleeps; syscall.c: what it is, and its result
 *	request.c	ties RPC tasks to calls, owners and files
 *	owner.c, path.c	name owners and files, helped by cache.c
 */
#ifndef XPRT_TRACE_APP_APP_H
#define XPRT_TRACE_APP_APP_H

#include "attach.h"

/* In each row: wherever the probe goes, it is attached only while nfs may be probed. */
#define XPRT_APP_PROBE	.gate = TARGET_NFS

extern struct xprt_trace_probe xprt_app_call_probes[];
extern struct xprt_trace_probe xprt_app_entry_probes[];
extern struct xprt_trace_probe xprt_app_request_probes[];

/* The caller of these holds xprt_trace_mutex. */
int xprt_app_prepare_names(void);
int xprt_app_prepare_calls(void);
bool xprt_app_is_started(void);
void xprt_app_start(void);
void xprt_app_pause(void);
void xprt_app_stop(void);
void xprt_app_exit(void);

#endif /* XPRT_TRACE_APP_APP_H */
