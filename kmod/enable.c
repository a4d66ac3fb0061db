// SPDX-License-Identifier: GPL-2.0
/*
 * Learn when an event is enabled or disabled.
 *
 * The hook meant for that, TRACE_EVENT_FN, runs under tracepoints_mutex,
 * where no probe can be put on another tracepoint, and only for an event's
 * first user. The class's ->reg() runs outside it, for every ftrace instance
 * and every perf event. TRACE_EVENT() offers no way to set it, so the trace_*.c
 * files rename the function that the macro puts there.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/xarray.h>
#include <trace/events/xprt_app.h>
#include <trace/events/xprt_op.h>
#include <trace/events/xprt_wait.h>

#include "attach.h"
#include "conn.h"
#include "enable.h"
#include "loss.h"

/* The event files that hold a reference to the module, indexed by address. */
static DEFINE_XARRAY(pinning_files);

static unsigned long event_needs(const struct trace_event_call *call)
{
	if (call->tp == &__tracepoint_xprt_app_open)
		return NEED_LISTED;
	if (!strcmp(call->class->system, "xprt_app"))
		return NEED_APP;
	if (call->tp == &__tracepoint_xprt_wait_server)
		return NEED_WAIT;
	if (call->tp == &__tracepoint_xprt_wait_served)
		return NEED_SERVED;
	if (call->tp == &__tracepoint_xprt_op_begin)
		return NEED_BEGIN;
	if (call->tp == &__tracepoint_xprt_op_allocate)
		return NEED_ALLOCATE;
	if (call->tp == &__tracepoint_xprt_op_send)
		return NEED_SEND;
	if (call->tp == &__tracepoint_xprt_op_reply)
		return NEED_REPLY;
	if (call->tp == &__tracepoint_xprt_op_free)
		return NEED_FREE;
	if (call->tp == &__tracepoint_xprt_conn_state)
		return NEED_CONN | NEED_STATE;
	return NEED_CONN;
}

static int event_enable(struct trace_event_call *call, enum trace_reg type,
			void *data)
{
	int err;

	err = xprt_trace_attach_get(event_needs(call));
	if (err)
		return err;
	err = trace_event_reg(call, type, data);
	if (err)
		xprt_trace_attach_put(event_needs(call));
	else
		xprt_trace_conn_new_listener();
	return err;
}

/*
 * The tracing core disables a departing module's events, but not one that has
 * a trigger: it warns, and loses the trigger. So an event that is enabled for
 * the sake of a trigger keeps the module loaded.
 */
static int file_enable(struct trace_event_call *call, struct trace_event_file *file)
{
	int err;

	if (!(file->flags & EVENT_FILE_FL_SOFT_DISABLED))
		return event_enable(call, TRACE_REG_REGISTER, file);

	if (!try_module_get(THIS_MODULE))
		return -ENODEV;
	err = xa_insert(&pinning_files, (unsigned long)file, file, GFP_KERNEL);
	err = err ?: event_enable(call, TRACE_REG_REGISTER, file);
	if (err) {
		xa_erase(&pinning_files, (unsigned long)file);
		module_put(THIS_MODULE);
	}
	return err;
}

/*
 * The module outlasts this call: the caller holds event_mutex, which unloading
 * needs, or a reference of its own.
 */
static void file_unpin(const struct trace_event_file *file)
{
	if (xa_erase(&pinning_files, (unsigned long)file))
		module_put(THIS_MODULE);
}

int xprt_trace_event_reg(struct trace_event_call *call, enum trace_reg type,
			 void *data)
{
	switch (type) {
	case TRACE_REG_REGISTER:
		return file_enable(call, data);
	case TRACE_REG_UNREGISTER:
		xprt_trace_attach_put(event_needs(call));
		file_unpin(data);
		break;
#ifdef CONFIG_PERF_EVENTS
	case TRACE_REG_PERF_REGISTER:
		return event_enable(call, type, data);
	case TRACE_REG_PERF_OPEN:
		/* perf sessions after the first share its registration. */
		xprt_trace_conn_new_listener();
		break;
	case TRACE_REG_PERF_UNREGISTER:
		xprt_trace_attach_put(event_needs(call));
		break;
#endif
	default:
		break;
	}
	return trace_event_reg(call, type, data);
}

/* If a later TRACE_EVENT() defeats the renaming, events would stay silent: do not load. */
int __init xprt_trace_check_event_hooks(void)
{
	unsigned int i;

	for (i = 0; i < THIS_MODULE->num_trace_events; i++) {
		struct trace_event_call *call = THIS_MODULE->trace_events[i];

		if (call->class->reg == xprt_trace_event_reg ||
		    call->tp == &__tracepoint_xprt_probe_loss)
			continue;
		pr_err("this kernel does not tell the module when %s is enabled\n",
		       trace_event_name(call));
		return -EOPNOTSUPP;
	}
	return 0;
}
