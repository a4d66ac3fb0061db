/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Which task kept another from its CPU.
 *
 * It need not be the one that ran last: when a real-time task is throttled, every
 * thread that it has starved runs for a moment. So each CPU remembers a recent long run.
 */
#ifndef XPRT_TRACE_SHARED_CPU_HOLDER_H
#define XPRT_TRACE_SHARED_CPU_HOLDER_H

#include "types.h"

#define XPRT_CPU_MIN_RUN_NS	1000000
#define XPRT_CPU_MEMORY_NS	1000000000

/**
 * struct xprt_cpu_runs - what one CPU has run
 * @switched_at: when the current task began to run; 0 before the first switch
 * @from: the start of the remembered run
 * @until: its end
 * @pid: its task
 * @comm: likewise
 */
struct xprt_cpu_runs {
	s64	switched_at;
	s64	from;
	s64	until;
	s32	pid;
	char	comm[16];
};

enum xprt_cpu_holder {
	XPRT_CPU_NOBODY,
	XPRT_CPU_CURRENT,
	XPRT_CPU_REMEMBERED,
};

/* Who had the CPU for a third or more of a wait that ends at the switch @now. */
static inline enum xprt_cpu_holder xprt_cpu_holder(const struct xprt_cpu_runs *cpu, s64 since,
						   s64 now)
{
	s64 remembered = cpu->until - (cpu->from > since ? cpu->from : since);
	s64 last = now - (cpu->switched_at > since ? cpu->switched_at : since);

	if (3 * (last > remembered ? last : remembered) < now - since)
		return XPRT_CPU_NOBODY;
	return last >= remembered ? XPRT_CPU_CURRENT : XPRT_CPU_REMEMBERED;
}

/* Call it last at each switch. If it returns true, store the leaving task's @pid and @comm. */
static inline bool xprt_cpu_note_switch(struct xprt_cpu_runs *cpu, s64 now, bool was_idle)
{
	s64 from = cpu->switched_at, kept = cpu->until - cpu->from, age = now - cpu->until;

	cpu->switched_at = now;
	if (was_idle || now - from < XPRT_CPU_MIN_RUN_NS ||
	    (now - from < kept && age < kept && age < XPRT_CPU_MEMORY_NS))
		return false;
	cpu->from = from;
	cpu->until = now;
	return true;
}

#endif /* XPRT_TRACE_SHARED_CPU_HOLDER_H */
