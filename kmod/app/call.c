// SPDX-License-Identifier: GPL-2.0
/*
 * The life of a call, from the probe that opens it to its end.
 *
 * A return probe would cost every cached call, and would run out of instances
 * during a hang. So a call ends when its thread returns to user mode: opening
 * it sets TIF_NOTIFY_RESUME, which only makes the kernel look for pending work
 * on the way out, and a probe sits in that path. The call then covers what the
 * application saw, and has the system call's result.
 *
 * A call lives with the CPU that runs its thread, and is parked in a table while
 * the thread does not run. It gets its first record only when it sends a request
 * or begins a wait.
 */
#include <linux/mm.h>
#include <linux/timekeeping.h>
#include <trace/events/sched.h>
#include <trace/events/signal.h>
#include <trace/events/xprt_app.h>

#include "app.h"
#include "call.h"

DEFINE_PER_CPU(struct xprt_app_cpu, xprt_app_cpu);

static struct xprt_slots parked;
static atomic_long_t dropped_calls;

/* @start is 0 if the call's start was not seen. */
struct xprt_app_call *xprt_app_open_call(enum xprt_app_op op, u64 start)
{
	struct xprt_app_call *call = this_cpu_ptr(&xprt_app_cpu.call);

	*call = (struct xprt_app_call) { .open = true, .op = op, .start = start };
	set_thread_flag(TIF_NOTIFY_RESUME);
	return call;
}

/* The current thread's call, or NULL. A buffered read becomes a call here. */
struct xprt_app_call *xprt_app_current_call(void)
{
	struct xprt_app_cpu *cpu = this_cpu_ptr(&xprt_app_cpu);
	const struct file *file = cpu->read_file;

	cpu->read_file = NULL;
	if (file && !cpu->call.open && xprt_app_is_application()) {
		xprt_app_open_call(XPRT_APP_OP_READ, cpu->read_start)->has_op = true;
		xprt_app_file_set(&cpu->call.file, file->f_path.mnt, file->f_path.dentry,
				  file_inode(file));
	}
	return cpu->call.open ? &cpu->call : NULL;
}

static void record_begin(struct xprt_app_call *call, struct xprt_app_names *names)
{
	int op = call->op == XPRT_APP_OP_FAULT || call->async ? XPRT_APP_NO_OP :
								xprt_app_syscall_op();

	if (op != XPRT_APP_NO_OP)
		call->op = op;
	call->has_op = true;
	call->id = __this_cpu_inc_return(xprt_app_cpu.nr_ids) * nr_cpu_ids + smp_processor_id();
	xprt_app_owner_of(&names->owner, current);
	trace_xprt_app_begin(call->id, call->op,
			     call->start ? (s64)(ktime_get_mono_fast_ns() - call->start) : -1,
			     names);
}

/* Bring the trace up to date with the call, before another record about it. */
void xprt_app_record_call(struct xprt_app_call *call)
{
	struct xprt_app_names *names;

	if (call->id && (!call->file_is_new || call->handed_off))
		return;
	names = xprt_app_blank_names();
	call->lacks_mount = !xprt_app_name_file(names, &call->file);
	call->file_is_new = false;
	if (call->id)
		trace_xprt_app_file(call->id, names);
	else
		record_begin(call, names);
}

void xprt_app_end_call(struct xprt_app_call *call, int status)
{
	if (call->id && !call->handed_off) {
		xprt_app_record_call(call);
		trace_xprt_app_end(call->id, status);
	}
	if (call->flushed)
		xprt_app_flush_ended(call);
	call->open = false;
}

static void begin_wait(struct xprt_app_call *call, enum xprt_app_sleep sleep)
{
	call->holder = (struct xprt_app_holder) { .pid = XPRT_TRACE_NO_ID };
	if (sleep == XPRT_APP_SLEEP_RWSEM) {
		xprt_app_find_holder(call->file.inode, &call->holder);
		sleep = XPRT_APP_SLEEP_LOCK;
	}
	xprt_app_record_call(call);
	call->wait = sleep;
	call->wait_start = ktime_get_mono_fast_ns();
	if (XPRT_APP_WAIT_IS_ANNOUNCED(call->wait))
		trace_xprt_app_wait(call->id, call->wait, -1, &call->holder);
}

/*
 * Nothing in NFS sleeps interruptibly, except in the waits that have a rule. So
 * any other such sleep is in the rest of a longer system call: for example in a
 * poll() that has touched a mapped NFS page.
 */
static void going_to_sleep(struct xprt_app_call *call, char state)
{
	enum xprt_app_sleep sleep;

	/*
	 * Most sleeps are for the reply, and are not worth a look at the stack. The
	 * id mapper's can come first, and is not killable.
	 */
	if (call->awaits_request && get_current_state() & TASK_WAKEKILL) {
		call->awaits_request = call->direct;
		return;
	}
	sleep = xprt_app_why_sleeping();
	if (sleep == XPRT_APP_SLEEP_UNKNOWN && state != 'D')
		xprt_app_end_call(call, 0);
	else if (sleep <= XPRT_APP_SLEEP_RWSEM && !call->handed_off)
		begin_wait(call, sleep);
}

static void park(struct xprt_app_call *call, bool preempt)
{
	char state = preempt ? 'R' : task_state_to_char(current);
	struct xprt_app_call *slot;

	if (current->exit_state)
		xprt_app_end_call(call, 0);
	else if (state != 'R')
		going_to_sleep(call, state);
	if (!call->open)
		return;

	slot = xprt_slots_add(&parked, current);
	if (slot)
		*slot = *call;
	else
		atomic_long_inc(&dropped_calls);
	call->open = false;
}

static void unpark(struct xprt_app_call *slot)
{
	struct xprt_app_call *call = this_cpu_ptr(&xprt_app_cpu.call);

	*call = *slot;
	xprt_slots_remove(&parked, slot);
	if (call->wait_start)
		trace_xprt_app_wait(call->id, call->wait,
				    ktime_get_mono_fast_ns() - call->wait_start, &call->holder);
	call->wait_start = 0;
}

/* This runs at every context switch on the host. @prev is still the current thread. */
static void on_switch(void *data, bool preempt, struct task_struct *prev,
		      struct task_struct *next XPRT_TRACE_PREV_STATE)
{
	struct xprt_app_call *call;

	if (!READ_ONCE(xprt_app_active)) {
		__this_cpu_write(xprt_app_cpu.read_file, NULL);
		return;
	}
	call = xprt_app_current_call();
	if (call)
		park(call, preempt);
	call = xprt_slots_find(&parked, next);
	if (call)
		unpark(call);
}

static void leave_kernel(void)
{
	struct xprt_app_call *call;

	preempt_disable();
	call = this_cpu_ptr(&xprt_app_cpu.call);
	if (READ_ONCE(xprt_app_active) && call->open)
		xprt_app_end_call(call, call->op == XPRT_APP_OP_FAULT || !call->id ? 0 :
					xprt_app_syscall_status());
	preempt_enable();
}

/* The kernel calls this function last when it handles TIF_NOTIFY_RESUME. */
XPRT_TRACE_FENTRY_HANDLER(on_resume)
{
	if (this_cpu_read(xprt_app_cpu.call.open))
		leave_kernel();
	return XPRT_TRACE_FENTRY_DONE;
}

/* Setting up a signal's handler overwrites the system call's result. */
static void on_signal(void *data, int sig, struct kernel_siginfo *info, struct k_sigaction *action)
{
	leave_kernel();
}

static unsigned long count_dropped(void)
{
	return atomic_long_read(&dropped_calls);
}

struct xprt_trace_probe xprt_app_call_probes[] = {
	XPRT_TRACE_TRACEPOINT(KERNEL, sched_switch, on_switch, NEED_APP, XPRT_APP_PROBE,
			      .count_missed = count_dropped),
	XPRT_TRACE_TRACEPOINT(KERNEL, signal_deliver, on_signal, NEED_APP, XPRT_APP_PROBE),
	XPRT_TRACE_FENTRY(KERNEL, blkcg_maybe_throttle_current, on_resume, NEED_APP,
			  XPRT_APP_PROBE),
	{}
};

void xprt_app_calls_clear(void)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		per_cpu(xprt_app_cpu, cpu).read_file = NULL;
		per_cpu(xprt_app_cpu, cpu).call.open = false;
	}
	xprt_slots_clear(&parked);
	atomic_long_set(&dropped_calls, 0);
}

int xprt_app_calls_init(unsigned int count)
{
	return xprt_slots_init(&parked, count, sizeof(struct xprt_app_call));
}

void xprt_app_calls_free(void)
{
	xprt_slots_free(&parked);
}
