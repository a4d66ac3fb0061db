// SPDX-License-Identifier: GPL-2.0
/*
 * Learn when an event is enabled or disabled.
 *
 * The hook meant for that, TRACE_EVENT_FN, runs under tracepoints_mutex,
 * where no probe can be put on another tracepoint, and only for an event's
 * first user. The class's ->reg() runs outside it, for every ftrace instance
 * and every perf event.
 */
#include <trace/events/xprt_op.h>

#include "attach.h"
#include "conn.h"
#include "enable.h"

static unsigned long event_needs(const struct trace_event_call *call)
{
	if (call->tp == &__tracepoint_xprt_op_begin)
		return BIT(NEED_BEGIN);
	if (call->tp == &__tracepoint_xprt_op_allocate)
		return BIT(NEED_ALLOCATE);
	if (call->tp == &__tracepoint_xprt_op_send)
		return BIT(NEED_SEND);
	if (call->tp == &__tracepoint_xprt_op_reply)
		return BIT(NEED_REPLY);
	if (call->tp == &__tracepoint_xprt_op_free)
		return BIT(NEED_FREE);
	if (call->tp == &__tracepoint_xprt_conn_state)
		return BIT(NEED_CONN) | BIT(NEED_STATE);
	return BIT(NEED_CONN);
}

static int event_enable(struct trace_event_call *call, enum trace_reg type,
			void *data)
{
	int err;

	xprt_trace_attach_get(event_needs(call));
	err = trace_event_reg(call, type, data);
	if (err)
		xprt_trace_attach_put(event_needs(call));
	else
		xprt_trace_conn_new_listener();
	return err;
}

int xprt_trace_event_reg(struct trace_event_call *call, enum trace_reg type,
			 void *data)
{
	switch (type) {
	case TRACE_REG_REGISTER:
#ifdef CONFIG_PERF_EVENTS
	case TRACE_REG_PERF_REGISTER:
#endif
		return event_enable(call, type, data);
#ifdef CONFIG_PERF_EVENTS
	case TRACE_REG_PERF_OPEN:
		/* perf sessions after the first share its registration. */
		xprt_trace_conn_new_listener();
		break;
	case TRACE_REG_PERF_UNREGISTER:
#endif
	case TRACE_REG_UNREGISTER:
		xprt_trace_attach_put(event_needs(call));
		break;
	default:
		break;
	}
	return trace_event_reg(call, type, data);
}
