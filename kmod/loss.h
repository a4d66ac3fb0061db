/* SPDX-License-Identifier: GPL-2.0 */
#ifndef XPRT_TRACE_LOSS_H
#define XPRT_TRACE_LOSS_H

#include <trace/events/xprt_probe.h>

#include "attach.h"

/* In xprt_probe_loss: the probe is not attached, so its calls are not counted. */
#define XPRT_TRACE_UNCOUNTED	(-1)

void xprt_trace_report_missed(struct xprt_trace_probe *probe);
void xprt_trace_report_unattached(struct xprt_trace_probe *probe);
u64 xprt_trace_missed_calls(void);

#endif /* XPRT_TRACE_LOSS_H */
