/* SPDX-License-Identifier: GPL-2.0 */
/* An application's call: one system call or page fault that reaches NFS. See kmod/app/call.c. */
#ifndef XPRT_BPF_APP_CALL_H
#define XPRT_BPF_APP_CALL_H

#include "names.h"
#include "program.h"

#define NO_OP (-1)
#define CPU_BITS 16 /* the low bits of a call's id */

/* The members are those of the module's struct xprt_app_call. */
struct call {
	u64 id;
	s64 start;
	const void *flushed;
	struct file_ref file;
	u8 op;
	bool has_op;
	bool async;
	bool handed_off;
	bool direct;
	bool file_is_new;
	bool awaits_request;
	bool sleeps; /* and the reader has been told */
	bool is_fault; /* a page fault opened it, and the fault's end ends it */
	bool retries; /* the kernel is going to try that fault again */
};

/* By thread id. The loader sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, u32);
	__type(value, struct call);
} calls SEC(".maps");

/* By inode, the id of the call that is flushing it. nfsiod sends the COMMIT that it waits for. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 4096);
	__type(key, u64);
	__type(value, u64);
} flushes SEC(".maps");

static __always_inline u64 flushing_call(const void *inode)
{
	const u64 *id = bpf_map_lookup_elem(&flushes, &inode);

	return id ? *id : 0;
}

static __always_inline struct call *call_of(u32 thread)
{
	return bpf_map_lookup_elem(&calls, &thread);
}

static __always_inline struct call *current_call(void)
{
	return call_of(bpf_get_current_pid_tgid());
}

/* Only a thread that returns to user mode has calls, since that ends them. */
static __always_inline bool is_application(u32 flags)
{
	return !(flags & (PF_KTHREAD | PF_IO_WORKER));
}

/* @start is 0 if the call's start was not seen. NULL if the table is full. */
static __always_inline struct call *open_call(u8 op, s64 start)
{
	u32 thread = bpf_get_current_pid_tgid();
	struct call call;

	__builtin_memset(&call, 0, sizeof(call));
	call.op = op;
	call.start = start;
	if (bpf_map_update_elem(&calls, &thread, &call, BPF_ANY))
		count_drop(&shared.drops[XPRT_BPF_TABLES], (s64)bpf_ktime_get_ns());
	return call_of(thread);
}

/* The operation that the current system call stands for, or NO_OP. */
static __always_inline int syscall_op(void)
{
	const u64 *regs = (const void *)bpf_task_pt_regs(bpf_get_current_task_btf());
	u64 mode = 0;
	u32 number = 0;

	if (current_flags() & PF_EXITING)
		return XPRT_APP_OP_CLOSE;
	bpf_probe_read_kernel(&number, sizeof(number), regs + REGISTER_SYSCALL);
	bpf_probe_read_kernel(&mode, sizeof(mode), regs + REGISTER_MODE);
	if (number >= XPRT_BPF_NR_SYSCALLS || IS_32_BIT(mode))
		return NO_OP;
	barrier_var(number);
	return shared.syscall_ops[number & (XPRT_BPF_NR_SYSCALLS - 1)] - 1;
}

static __always_inline void begin_call(const struct run *run, struct call *call,
				       struct xprt_bpf_app *record)
{
	int op = call->is_fault || call->async ? NO_OP : syscall_op();

	if (op != NO_OP)
		call->op = op;
	call->has_op = true;
	call->id = ++run->cpu->nr_calls << CPU_BITS | run->head.cpu;
	record->op = call->op;
	record->age_ns = call->start ? since(run, call->start) : -1;
	add_current_owner(record);
}

/* Bring the trace up to date with the call, before another record about it. */
static __noinline int record_call(const struct run *run, struct call *call)
{
	struct xprt_bpf_app *record;

	if (call->id && (!call->file_is_new || call->handed_off))
		return 0;
	record = blank_record(run, call->id ? XPRT_BPF_APP_FILE : XPRT_BPF_APP_BEGIN);
	if (!record)
		return 0;
	if (!call->id)
		begin_call(run, call, record);
	call->file_is_new = false;
	record->call_id = call->id;
	add_file(record, &call->file);
	output_app_record(record);
	return 0;
}

static __always_inline void output_call_event(const struct run *run, u8 type, u64 id, s32 status)
{
	struct xprt_bpf_call_event record = { run->head, id, status };

	record.head.type = type;
	output_record(&record.head, sizeof(record));
}

/* End the current thread's call. A program that can be preempted must not @update it. */
static __always_inline void end_call(struct call *call, s32 status, bool update)
{
	u32 thread = bpf_get_current_pid_tgid();
	struct run run;

	if (call->id && !call->handed_off && run_begin(&run)) {
		if (update)
			record_call(&run, call);
		output_call_event(&run, XPRT_BPF_APP_END, call->id, status);
		run_end(&run);
	}
	if (call->flushed && flushing_call(call->flushed) == call->id)
		bpf_map_delete_elem(&flushes, &call->flushed);
	bpf_map_delete_elem(&calls, &thread);
}

/* The kernel skipped the program at the end of this call's fault, so its time is not known. */
static __always_inline void end_unseen_fault(struct call *call)
{
	if (call->id)
		count_drop(&shared.drops[XPRT_BPF_UNSEEN_ENDS], (s64)bpf_ktime_get_ns());
	end_call(call, 0, false);
}

#endif
