// SPDX-License-Identifier: GPL-2.0
/*
 * Following a call through its sleeps to its end.
 *
 * A return probe would run out of instances during a hang. So a system call ends
 * at the sys_exit tracepoint. A page fault has none, and ends in an fexit program.
 */
#include "app_call.h"

#define VM_FAULT_RETRY		0x400
#define ERESTARTSYS		512
#define ERESTART_RESTARTBLOCK	516
#define MAX_ERRNO		4095

/* The arguments are the registers and the result. */
TRACEPOINT(app_syscall_end, "sys_exit")
{
	struct call *call = current_call();
	s64 status = (s64)args[1];

	if (!call)
		return 0;
	if (status > 0 || status < -MAX_ERRNO)
		status = 0;
	if (status <= -ERESTARTSYS && status >= -ERESTART_RESTARTBLOCK)
		status = -EINTR;
	if (call->is_fault)
		end_unseen_fault(call);
	else
		end_call(call, (s32)status, true);
	return 0;
}

/*
 * This can be preempted, and then misses other threads' faults. Few of those are
 * on NFS, so the loader ignores its misses, and end_unseen_fault() counts them.
 * The result follows the four arguments.
 */
SEC("fexit/handle_mm_fault")
int fault_end(const u64 *args)
{
	struct call *call = current_call();

	if (!call || !call->is_fault)
		return 0;
	call->retries = args[4] & VM_FAULT_RETRY;
	if (!call->retries)
		end_call(call, 0, false);
	return 0;
}

/* The lowest bit marks a reader, which need not hold the lock any more. PREEMPT_RT has no owner. */
static __always_inline void find_holder(struct xprt_bpf_sleep *record, const void *inode)
{
	u64 owner = MEMBER(inode, lock_owner)->size ? READ(inode, inode, lock_owner) : 0;
	const void *task = (const void *)(owner & ~7UL);

	record->holder_pid = XPRT_TRACE_NO_ID;
	if (!task || owner & 1 || task == current_task())
		return;
	record->holder_pid = (s32)READ(task, task_struct, tgid);
	bpf_probe_read_kernel_str(record->holder_comm, sizeof(record->holder_comm),
				  task + MEMBER(task_struct, comm)->offset);
}

/* The reader knows the functions' names, and so decides whether this is a wait. */
static __always_inline void record_sleep(void *context, struct call *call, u32 state)
{
	struct xprt_bpf_sleep *record;
	struct run run;

	/* Most sleeps are for the reply, and are not worth a look at the stack. */
	if (call->awaits_request && state & TASK_WAKEKILL) {
		call->awaits_request = call->direct;
		return;
	}
	if (call->handed_off || !run_begin(&run))
		return;
	record_call(&run, call);
	record = (void *)scratch_record();
	if (record) {
		__builtin_memset(record, 0, __builtin_offsetof(struct xprt_bpf_sleep, frames));
		record->head = run.head;
		record->head.type = XPRT_BPF_APP_WAIT;
		record->call_id = call->id;
		record->is_interruptible = state & TASK_INTERRUPTIBLE;
		find_holder(record, call->file.inode);
		bpf_get_stack(context, record->frames, sizeof(record->frames), 0);
		output_record(&record->head, sizeof(*record));
		call->sleeps = true;
	}
	run_end(&run);
}

/* The arguments: whether this is a preemption, the current task, and the next one. */
RAW_TRACEPOINT(app_switch, "sched_switch")
{
	struct call *call = (u8)args[0] ? NULL : current_call();
	u32 state = call ? READ(POINTER(1), task_struct, state) : 0;
	struct run run;

	if (call && state & TASK_DEAD)
		end_call(call, 0, false);
	else if (call && state)
		record_sleep((void *)args, call, state);

	call = call_of(READ(POINTER(2), task_struct, pid));
	if (!call || !call->sleeps || !run_begin(&run))
		return 0;
	call->sleeps = false;
	output_call_event(&run, XPRT_BPF_APP_WAIT, call->id, 0);
	return run_end(&run);
}
