/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRT_TRACE_EXIT_STATS_H
#define XPRT_TRACE_EXIT_STATS_H

#include "fields.h"

void xprt_trace_pass_counted(const struct rpc_task *task, ktime_t execute);
bool xprt_trace_pass_released(const struct rpc_task *task,
			      struct xprt_trace_pass *pass);
unsigned long xprt_trace_missed_releases(void);
void xprt_trace_pass_start(void);
void xprt_trace_pass_stop(void);

#endif /* XPRT_TRACE_EXIT_STATS_H */
