// SPDX-License-Identifier: GPL-2.0
/* What an nfsd thread waits for, and whom it serves. See kmod/wait. */
#include "kmod/shared/cpu_holder.h"
#include "kmod/shared/wait_events.h"
#include "names.h"
#include "program.h"

#define TASK_NOLOAD	0x400
#define NFSD_NAME	0x6473666eULL /* "nfsd" and its NUL, little-endian */
#define NFSD_NAME_MASK	0xffffffffffULL

/**
 * struct nfsd_thread - what the programs remember about a thread of the server
 * @since: the start of the wait that it is in, or 0
 * @kind: of that wait
 * @xid: of the last request that was reported
 * @dentry: the last one reported for that request
 */
struct nfsd_thread {
	s64 since;
	u32 kind;
	u32 xid;
	u64 dentry;
};

/* By thread id. The loader sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, u32);
	__type(value, struct nfsd_thread);
} nfsd_threads SEC(".maps");

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct xprt_cpu_runs);
} cpu_runs SEC(".maps");

/* The current thread's entry. NULL if it is not nfsd, or there is no room. */
static __always_inline struct nfsd_thread *own_thread(void)
{
	struct nfsd_thread blank = { 0 }, *thread;
	u32 pid = bpf_get_current_pid_tgid();
	u64 name = 0;

	bpf_get_current_comm(&name, sizeof(name));
	if ((name & NFSD_NAME_MASK) != NFSD_NAME || !(current_flags() & PF_KTHREAD))
		return NULL;
	thread = bpf_map_lookup_elem(&nfsd_threads, &pid);
	if (thread)
		return thread;
	if (bpf_map_update_elem(&nfsd_threads, &pid, &blank, BPF_ANY))
		count_drop(&shared.drops[XPRT_BPF_TABLES], (s64)bpf_ktime_get_ns());
	return bpf_map_lookup_elem(&nfsd_threads, &pid);
}

/* With @context, the record has the stack, by which the reader tells an interrupt from a waker. */
static __always_inline void output_wait(const struct run *run, u32 pid, u32 kind, s64 ns,
					bool blames_current, void *context)
{
	struct xprt_bpf_server_wait record;

	record.head = run->head;
	record.head.type = XPRT_BPF_WAIT_SERVER;
	record.pid = (s32)pid;
	record.kind = kind;
	record.ns = ns;
	record.blames_current = blames_current && run->head.pid;
	if (context && record.blames_current) {
		bpf_get_stack(context, record.frames, sizeof(record.frames), 0);
		output_record(&record.head, sizeof(record));
	} else {
		output_record(&record.head, sizeof(record) - sizeof(record.frames));
	}
}

/* The record has no room for another task, so it is written in the holder's name. */
static __always_inline void output_cpu_wait(const struct run *run, const struct xprt_cpu_runs *cpu,
					    u32 pid, s64 ns)
{
	enum xprt_cpu_holder holder = xprt_cpu_holder(cpu, run->head.ts - ns, run->head.ts);
	struct run named = *run;

	if (holder == XPRT_CPU_REMEMBERED) {
		named.head.pid = cpu->pid;
		__builtin_memcpy(named.head.comm, cpu->comm, sizeof(cpu->comm));
	}
	output_wait(&named, pid, XPRT_WAIT_CPU, ns, holder != XPRT_CPU_NOBODY, NULL);
}

/* A wake-up can race with the switch to its task. Only one of them gets the start time. */
static __always_inline void end_wait(const struct run *run, struct nfsd_thread *thread, u32 pid,
				     const struct xprt_cpu_runs *cpu, void *waker_context)
{
	s64 start = __sync_lock_test_and_set(&thread->since, 0);
	s64 ns = run->head.ts > start ? run->head.ts - start : 0;
	u32 kind = READ_ONCE(thread->kind);

	if (!start || (kind == XPRT_WAIT_CPU && ns < XPRT_WAIT_MIN_CPU_NS) ||
	    (kind == XPRT_WAIT_INTERRUPTIBLE && ns < XPRT_WAIT_MIN_INTERRUPTIBLE_NS))
		return;
	if (cpu && kind == XPRT_WAIT_CPU)
		output_cpu_wait(run, cpu, pid, ns);
	else
		output_wait(run, pid, kind, ns, waker_context, waker_context);
}

static __always_inline void begin_wait(const struct run *run, struct nfsd_thread *thread, u32 kind)
{
	WRITE_ONCE(thread->kind, kind);
	__sync_lock_test_and_set(&thread->since, run->head.ts);
}

static __always_inline bool in_iowait(const void *task)
{
	u32 bit = MEMBER(task_struct, iowait_bit)->offset;
	u8 byte = 0;

	bpf_probe_read_kernel(&byte, sizeof(byte), task + bit / 8);
	return byte >> bit % 8 & 1;
}

static __always_inline void switch_out(const struct run *run, struct nfsd_thread *thread, u32 state)
{
	u32 kind = state & TASK_INTERRUPTIBLE ? XPRT_WAIT_INTERRUPTIBLE : XPRT_WAIT_BLOCKED;

	if (state & TASK_DEAD) {
		bpf_map_delete_elem(&nfsd_threads, &run->head.pid);
		return;
	}
	if (state & TASK_NOLOAD) {
		WRITE_ONCE(thread->since, 0);
		return;
	}
	if (!state)
		kind = XPRT_WAIT_CPU;
	else if (in_iowait(current_task()))
		kind = XPRT_WAIT_IO;
	if (kind == XPRT_WAIT_IO || kind == XPRT_WAIT_BLOCKED)
		output_wait(run, run->head.pid, kind, XPRT_WAIT_BEGINS, false, NULL);
	begin_wait(run, thread, kind);
}

/* The arguments: whether this is a preemption, the current task, and the next one. */
RAW_TRACEPOINT(wait_switch, "sched_switch")
{
	u32 pid = READ(POINTER(2), task_struct, pid);
	struct nfsd_thread *next = bpf_map_lookup_elem(&nfsd_threads, &pid);
	struct nfsd_thread *previous = own_thread();
	struct xprt_cpu_runs *cpu = bpf_map_lookup_elem(&cpu_runs, &(u32){ 0 });
	struct run run;

	if (!cpu || !run_begin(&run))
		return 0;
	if (previous)
		switch_out(&run, previous, (u8)args[0] ? 0 : READ(POINTER(1), task_struct, state));
	if (next)
		end_wait(&run, next, pid, cpu, NULL);
	if (xprt_cpu_note_switch(cpu, run.head.ts, !run.head.pid)) {
		cpu->pid = run.head.pid;
		__builtin_memcpy(cpu->comm, run.head.comm, sizeof(cpu->comm));
	}
	return run_end(&run);
}

/* The waker of a lock's waiter held the lock. */
RAW_TRACEPOINT(wait_waking, "sched_waking")
{
	u32 pid = READ(POINTER(0), task_struct, pid);
	struct nfsd_thread *thread = bpf_map_lookup_elem(&nfsd_threads, &pid);
	struct run run;

	if (!thread || POINTER(0) == current_task() ||
	    (READ_ONCE(thread->since) && READ_ONCE(thread->kind) == XPRT_WAIT_CPU) ||
	    !run_begin(&run))
		return 0;
	end_wait(&run, thread, pid, NULL, (void *)args);
	begin_wait(&run, thread, XPRT_WAIT_CPU);
	return run_end(&run);
}

/* The export's path takes the place of a cgroup's, and the device's name that of a file handle. */
static __always_inline void record_served(const struct run *run, const void *request,
					  const void *export, const void *dentry)
{
	struct xprt_bpf_app *record = blank_record(run, XPRT_BPF_WAIT_SERVED);
	const void *sb = READ_POINTER(dentry, dentry, sb);
	u64 mnt = READ(export, svc_export, mnt);

	if (!record)
		return;
	record->xid = bpf_ntohl(READ(request, svc_rqst, xid));
	record->owner.uid = READ(request, svc_rqst, uid);
	record->dev = READ(sb, super_block, dev);
	record->fileid = READ(READ_POINTER(dentry, dentry, inode), inode, number);
	add_path(mnt, READ(export, svc_export, dentry));
	record->cgroup_end = record->text_len;
	record->gaps = record->gaps & XPRT_BPF_PATH_CUT ? XPRT_BPF_CGROUP_CUT : 0;
	add_path(mnt, (u64)dentry);
	add_name(record, sb + MEMBER(super_block, name)->offset, XPRT_BPF_TEXT_SIZE - 1);
	output_app_record(record);
}

/* nfsd checks permission for every file handle that it uses. A thread's data is its request. */
KPROBE(nfsd_on_permission, "nfsd_permission")
{
	const void *kthread = READ_POINTER(current_task(), task_struct, kthread);
	const void *request = READ_POINTER(kthread, kthread, data);
	struct nfsd_thread *thread = own_thread();
	u32 xid = READ(request, svc_rqst, xid);
	struct run run;

	if (!thread || !READ(POINTER(2), dentry, inode) ||
	    (thread->xid == xid && thread->dentry == args[2]) || !run_begin(&run))
		return 0;
	thread->xid = xid;
	thread->dentry = args[2];
	record_served(&run, request, POINTER(1), POINTER(2));
	return run_end(&run);
}
