/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What was already open when a trace began, as events of the system xprt_listed.
 * The kernel lists it in debugfs, /proc and netlink; an sos report has a copy of the first.
 */
#ifndef SOURCE_LISTING_LISTING_H
#define SOURCE_LISTING_LISTING_H

#include "source/source.h"

#define LIST_TASKS BIT(0) /* xprt_listed_task: RPC tasks. Listing them fires xprt_app_open */
#define LIST_THREADS BIT(1) /* xprt_listed_thread and xprt_listed_wake: threads asleep in NFS */
#define LIST_CALLS BIT(2) /* xprt_listed_call: the calls that nfsd is serving */
#define LIST_PORTS BIT(3) /* xprt_listed_port: RDMA retry counters, all through the trace */

/*
 * Look at the running kernel now, and have @live, which is tracing, yield what was
 * found among its own events. Call it before a capture takes @live's formats.
 */
void source_list_open(struct source *live, unsigned int what);

#endif
