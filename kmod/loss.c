// SPDX-License-Identifier: GPL-2.0
/*
 * Put a record into the trace when a probe has missed calls or is not attached.
 * Without it, a request whose end was missed would look like a hang.
 *
 * The callers hold xprt_trace_mutex.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/jiffies.h>

#include "loss.h"

/* A listener can come at any time, and rings overwrite. */
#define REPEAT_UNATTACHED	HZ

static u64 missed_calls;

/*
 * The kernel counts a hit inside another kprobe's handler, and a kretprobe that
 * has no free instance. It counts nothing while kprobes are switched off in
 * debugfs: only a probe with a count of its own notices that.
 */
static unsigned long count_missed(const struct xprt_trace_probe *probe)
{
	const struct kretprobe *rp = &probe->kretprobe;
	unsigned long missed = READ_ONCE(rp->kp.nmissed) + READ_ONCE(rp->nmissed);

	return probe->count_missed ? max(missed, probe->count_missed()) : missed;
}

/* Report the calls that an attached probe has missed since the last report. */
void xprt_trace_report_missed(struct xprt_trace_probe *probe)
{
	unsigned long missed = count_missed(probe);

	if (missed <= probe->reported_missed)
		return;
	if (!probe->reported_missed)
		pr_warn("the probe on %s has missed calls\n", probe->name);
	trace_xprt_probe_loss(xprt_trace_targets[probe->target].name, probe->name,
			      missed - probe->reported_missed);
	missed_calls += missed - probe->reported_missed;
	probe->reported_missed = missed;
}

/* Report a probe that is needed but not attached, at most once a second. */
void xprt_trace_report_unattached(struct xprt_trace_probe *probe)
{
	enum xprt_trace_target_id id = xprt_trace_probe_module(probe);
	const struct xprt_trace_target *target = &xprt_trace_targets[id];
	static u64 next_report[NR_TARGETS];

	if (!trace_xprt_probe_loss_enabled() ||
	    time_before64(get_jiffies_64(), next_report[id]))
		return;
	next_report[id] = get_jiffies_64() + REPEAT_UNATTACHED;
	trace_xprt_probe_loss(target->name,
			      xprt_trace_target_refusal(target) ? "all" : probe->name,
			      XPRT_TRACE_UNCOUNTED);
}

/* All that have been reported since the module was loaded. */
u64 xprt_trace_missed_calls(void)
{
	return missed_calls;
}
