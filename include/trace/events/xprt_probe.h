/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Faults of the module's own probes.
 * docs/reference/events.md describes the fields.
 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM xprt_probe

#if !defined(_TRACE_XPRT_PROBE_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TRACE_XPRT_PROBE_H

#include <trace/misc/xprt_trace.h>

TRACE_EVENT(xprt_probe_loss,
	TP_PROTO(const char *module, const char *probe, long missed),

	TP_ARGS(module, probe, missed),

	TP_STRUCT__entry(
		__string(module, module)
		__string(probe, probe)
		__field(int, missed)
	),

	TP_fast_assign(
		xprt_trace_assign_str(module, module);
		xprt_trace_assign_str(probe, probe);
		__entry->missed = min_t(long, missed, INT_MAX);
	),

	XPRT_TRACE_PRINT_LIST(XPRT_TRACE_LOSS_FIELDS, loss)
);

#endif /* _TRACE_XPRT_PROBE_H */

#include <trace/define_trace.h>
