// SPDX-License-Identifier: GPL-2.0
/*
 * Why the current thread is going to sleep.
 *
 * Most of these waits have no tracepoint, and their functions are inlined in
 * some kernels and not in others. The stack shows them all. A function that a
 * later kernel renames makes its wait unknown; it cannot make it another wait.
 */
#include <linux/kallsyms.h>
#include <linux/percpu.h>
#include <linux/stacktrace.h>

#include "call.h"
#include "layout.h"
#include "target.h"

/* The probe and the scheduler take about seven frames. */
#define MAX_FRAMES	16
#define KNOWN_BITS	8

/* Looking a name up is slow, so each CPU remembers the result by return address. */
struct known_frames {
	unsigned int	module_loads;
	unsigned long	address[BIT(KNOWN_BITS)];
	u8		sleep[BIT(KNOWN_BITS)];
	char		name[KSYM_SYMBOL_LEN];
};

static struct known_frames __percpu *known_frames;

#define RULE(prefix, sleep)	{ prefix, XPRT_APP_SLEEP_##sleep },

static const struct {
	const char		*prefix;
	enum xprt_app_sleep	sleep;
} rules[] = { XPRT_APP_SLEEPS(RULE) };

static enum xprt_app_sleep sleep_in_function(const char *name)
{
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(rules); i++)
		if (strstarts(name, rules[i].prefix))
			return rules[i].sleep;
	return XPRT_APP_SLEEP_UNKNOWN;
}

static enum xprt_app_sleep sleep_at(struct known_frames *known, unsigned long address)
{
	unsigned int slot = hash_long(address, KNOWN_BITS);

	if (known->address[slot] != address) {
		sprint_symbol_no_offset(known->name, address);
		known->address[slot] = address;
		known->sleep[slot] = sleep_in_function(known->name);
	}
	return known->sleep[slot];
}

/* Called from the probe on sched_switch. */
enum xprt_app_sleep xprt_app_why_sleeping(void)
{
	struct known_frames *known = this_cpu_ptr(known_frames);
	enum xprt_app_sleep sleep = XPRT_APP_SLEEP_UNKNOWN;
	unsigned long frames[MAX_FRAMES];
	unsigned int count = stack_trace_save(frames, MAX_FRAMES, 0);
	unsigned int loads = READ_ONCE(xprt_trace_module_loads);
	unsigned int i;

	/* A new module can have the addresses of an old one. */
	if (known->module_loads != loads) {
		known->module_loads = loads;
		memset(known->address, 0, sizeof(known->address));
	}
	for (i = 0; i < count && sleep == XPRT_APP_SLEEP_UNKNOWN; i++)
		sleep = sleep_at(known, frames[i]);
	return sleep;
}

/**
 * xprt_app_find_holder - who holds an inode's lock for writing
 * @inode: may have been freed
 * @holder: left alone if nobody does, or the kernel does not say
 */
void xprt_app_find_holder(const struct inode *inode, struct xprt_app_holder *holder)
{
#ifndef CONFIG_PREEMPT_RT
	/* The lowest bit marks a reader, which need not hold the lock any more. */
	long owner = inode ? (long)xprt_trace_read_pointer(&inode->i_rwsem.owner) : 0;
	const struct task_struct *task = (const void *)(owner & ~7UL);
	struct xprt_app_holder found = {};

	if (!task || owner & 1 || task == current ||
	    copy_from_kernel_nofault(&found.pid, &task->tgid, sizeof(found.pid)) ||
	    copy_from_kernel_nofault(found.comm, task->comm, sizeof(found.comm) - 1))
		return;
	*holder = found;
#endif
}

int xprt_app_sleeps_init(void)
{
	known_frames = alloc_percpu(struct known_frames);
	return known_frames ? 0 : -ENOMEM;
}

void xprt_app_sleeps_free(void)
{
	free_percpu(known_frames);
	known_frames = NULL;
}
