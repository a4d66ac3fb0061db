/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRT_TRACE_ENABLE_H
#define XPRT_TRACE_ENABLE_H

#include <linux/trace_events.h>

/* Takes the place of trace_event_reg() for every event that needs probes. */
int xprt_trace_event_reg(struct trace_event_call *call, enum trace_reg type,
			 void *data);
int xprt_trace_check_event_hooks(void);

#endif /* XPRT_TRACE_ENABLE_H */
