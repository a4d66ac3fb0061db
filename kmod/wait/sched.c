// SPDX-License-Identifier: GPL-2.0
/*
 * Time each sleep of an nfsd thread, and each of its waits for a CPU.
 *
 * These probes run inside the scheduler, at every switch on every CPU. For a
 * task that is not nfsd they only test its flags and name, and note how long it ran.
 */
#include <linux/mm.h>
#include <linux/timekeeping.h>
#include <trace/events/sched.h>
#include <trace/events/xprt_wait.h>

#include "app/slots.h"
#include "shared/cpu_holder.h"
#include "wait/wait.h"

/* Twice the most threads that nfsd starts in one network namespace. */
#define NR_THREADS	16384

static struct xprt_slots threads;
static atomic_long_t missed;
static DEFINE_PER_CPU(struct xprt_cpu_runs, cpu_runs);

/* The current thread's entry, or NULL if there is no room. Needs preemption off. */
struct nfsd_thread *xprt_wait_own_thread(void)
{
	struct nfsd_thread *thread = xprt_slots_find(&threads, current);

	if (thread)
		return thread;
	thread = xprt_slots_add(&threads, current);
	if (thread)
		*thread = (struct nfsd_thread) {};
	else
		atomic_long_inc(&missed);
	return thread;
}

static void begin_wait(struct nfsd_thread *thread, enum xprt_wait_kind kind, u64 now)
{
	WRITE_ONCE(thread->kind, kind);
	/* Pairs with xchg() in end_wait(). */
	smp_store_release(&thread->since, now);
}

/* A wake-up can race with the switch to its task. Only one of them gets the start time. */
static void end_wait(struct nfsd_thread *thread, const struct task_struct *task,
		     bool current_woke_it, u64 now)
{
	u64 since = xchg(&thread->since, 0);
	enum xprt_wait_kind kind = READ_ONCE(thread->kind);
	const struct xprt_cpu_runs *cpu = this_cpu_ptr(&cpu_runs);
	s64 ns = max_t(s64, now - since, 0);
	enum xprt_cpu_holder holder;

	if (!since || (kind == XPRT_WAIT_CPU && ns < XPRT_WAIT_MIN_CPU_NS) ||
	    (kind == XPRT_WAIT_INTERRUPTIBLE && ns < XPRT_WAIT_MIN_INTERRUPTIBLE_NS))
		return;
	holder = kind == XPRT_WAIT_CPU ? xprt_cpu_holder(cpu, since, now) : XPRT_CPU_NOBODY;
	if (holder == XPRT_CPU_REMEMBERED)
		trace_xprt_wait_server(task, kind, ns, cpu->pid, cpu->comm);
	else if (holder == XPRT_CPU_CURRENT || current_woke_it)
		trace_xprt_wait_server(task, kind, ns, current->tgid, current->comm);
	else
		trace_xprt_wait_server(task, kind, ns, 0, NULL);
}

static void switch_out(bool preempt, u64 now)
{
	char state = preempt ? 'R' : task_state_to_char(current);
	struct nfsd_thread *thread = xprt_wait_own_thread();
	enum xprt_wait_kind kind;

	if (!thread)
		return;
	if (current->exit_state) {
		xprt_slots_remove(&threads, thread);
		return;
	}
	if (state == 'I') {
		WRITE_ONCE(thread->since, 0);
		return;
	}

	if (state == 'R')
		kind = XPRT_WAIT_CPU;
	else if (current->in_iowait)
		kind = XPRT_WAIT_IO;
	else
		kind = state == 'S' ? XPRT_WAIT_INTERRUPTIBLE : XPRT_WAIT_BLOCKED;
	if (kind == XPRT_WAIT_IO || kind == XPRT_WAIT_BLOCKED)
		trace_xprt_wait_server(current, kind, XPRT_WAIT_BEGINS, 0, NULL);
	begin_wait(thread, kind, now);
}

static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next XPRT_TRACE_PREV_STATE)
{
	struct nfsd_thread *thread = is_nfsd_thread(next) ? xprt_slots_find(&threads, next) : NULL;
	struct xprt_cpu_runs *cpu = this_cpu_ptr(&cpu_runs);
	u64 now = ktime_get_mono_fast_ns();

	if (is_nfsd_thread(prev))
		switch_out(preempt, now);
	if (thread)
		end_wait(thread, next, false, now);
	if (xprt_cpu_note_switch(cpu, now, !prev->pid)) {
		cpu->pid = prev->tgid;
		memcpy(cpu->comm, prev->comm, sizeof(cpu->comm));
	}
}

/*
 * The waker of a lock's waiter held the lock. If @task is still on its CPU, the wait
 * that begins here is never reported: switch_out() comes first, and replaces it.
 */
static void on_waking(void *data, struct task_struct *task)
{
	struct nfsd_thread *thread = is_nfsd_thread(task) ? xprt_slots_find(&threads, task) : NULL;
	u64 now;

	if (!thread || task == current)
		return;
	if (READ_ONCE(thread->since) && READ_ONCE(thread->kind) == XPRT_WAIT_CPU)
		return;
	now = ktime_get_mono_fast_ns();
	end_wait(thread, task, in_task(), now);
	begin_wait(thread, XPRT_WAIT_CPU, now);
}

static unsigned long count_missed(void)
{
	return atomic_long_read(&missed);
}

struct xprt_trace_probe xprt_wait_probes[] = {
	XPRT_TRACE_TRACEPOINT(KERNEL, sched_switch, on_switch, NEED_WAIT | NEED_SERVED,
			      .gate = TARGET_NFSD, .count_missed = count_missed),
	XPRT_TRACE_TRACEPOINT(KERNEL, sched_waking, on_waking, NEED_WAIT, .gate = TARGET_NFSD),
	XPRT_TRACE_KPROBE(NFSD, nfsd_permission, xprt_wait_on_permission, NEED_SERVED),
	{}
};

/* Allocate the table when an xprt_wait event is first enabled. It stays until unloading. */
int xprt_wait_prepare(void)
{
	int err = 0;

	if (!threads.keys)
		err = xprt_slots_init(&threads, NR_THREADS, sizeof(struct nfsd_thread));
	if (err)
		xprt_slots_free(&threads);
	return err;
}

/* Threads wake and exit unseen while the probes are away. */
void xprt_wait_forget_if_detached(void)
{
	const struct xprt_trace_probe *probe;

	for (probe = xprt_wait_probes; probe->name; probe++)
		if (probe->attached)
			return;
	if (threads.keys)
		xprt_slots_clear(&threads);
	atomic_long_set(&missed, 0);
}

void xprt_wait_exit(void)
{
	xprt_slots_free(&threads);
}
