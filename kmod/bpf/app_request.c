// SPDX-License-Identifier: GPL-2.0
/* Tie each RPC task to its call, its owner and its file. See kmod/app/request.c. */
#include "app_call.h"
#include "app_writers.h"

#define NFS_PROGRAM	100003
#define RPC_TASK_ASYNC	0x1
#define RPC_TASK_QUEUED	1
#define RPC_AUTH_UNIX	1
#define FMODE_WRITE	0x2

/* What a READ, WRITE or COMMIT is about. @inode is NULL for any other task. */
struct io {
	const void *inode;
	const void *context;
	const void *fh;
	const void *direct; /* its struct nfs_direct_req, or NULL */
	bool writes;
	bool is_commit;
};

/* The call behind a direct I/O that goes on in other threads. */
struct direct_call {
	u64 id;
	s32 status;
	u32 async;
};

/* By struct nfs_direct_req. The loader sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__type(key, u64);
	__type(value, struct direct_call);
} direct_calls SEC(".maps");

static __always_inline bool is_nfs_task(const void *task)
{
	return READ(READ_POINTER(task, rpc_task, client), rpc_clnt, prog) == NFS_PROGRAM;
}

/* These tasks are embedded in their own callback data. */
static __always_inline void find_io(const void *task, struct io *io)
{
	const void *data = is_nfs_task(task) ? READ_POINTER(task, rpc_task, calldata) : NULL;

	*io = (struct io){ 0 };
	if (data + MEMBER(nfs_pgio_header, task)->offset == task) {
		io->inode = READ_POINTER(data, nfs_pgio_header, inode);
		io->context = READ_POINTER(data, nfs_pgio_header, context);
		io->fh = READ_POINTER(data, nfs_pgio_header, fh);
		io->direct = READ_POINTER(data, nfs_pgio_header, direct);
		io->writes = READ(data, nfs_pgio_header, mode) & FMODE_WRITE;
	} else if (data + MEMBER(nfs_commit_data, task)->offset == task) {
		io->inode = READ_POINTER(data, nfs_commit_data, inode);
		io->context = READ_POINTER(data, nfs_commit_data, context);
		io->fh = READ_POINTER(data, nfs_commit_data, fh);
		io->direct = READ_POINTER(data, nfs_commit_data, direct);
		io->writes = true;
		io->is_commit = true;
	}
}

/* Last, because the handle ends the text. */
static __always_inline void add_range(struct xprt_bpf_app *record, const void *task, const void *fh)
{
	const void *data = READ_POINTER(task, rpc_task, calldata);

	if (data + MEMBER(nfs_pgio_header, task)->offset == task) {
		record->offset = READ(data, nfs_pgio_header, offset);
		record->count = (s32)READ(data, nfs_pgio_header, count);
	} else {
		record->offset = READ(data, nfs_commit_data, offset);
		record->count = (s32)READ(data, nfs_commit_data, count);
	}
	record->mount_end = record->text_len;
	add_bytes(record, fh + MEMBER(nfs_fh, data)->offset, READ(fh, nfs_fh, size));
}

/*
 * The writer owns a WRITE or COMMIT, whoever sends it. @call may be NULL. Failing
 * both, the current thread owns the task if @is_mine.
 */
static __noinline int add_io(struct xprt_bpf_app *record, const struct io *io,
			     const struct call *call, bool is_mine)
{
	const struct writer *writer = io->writes ? recall_writer(io->context, io->inode) : NULL;
	const void *cred = READ_POINTER(io->context, nfs_open_context, cred);
	struct file_ref file = { 0 };

	if (writer && (!call || writer->owner.tgid != (s32)(bpf_get_current_pid_tgid() >> 32))) {
		add_writer(record, writer);
	} else if (call && call->file.inode == io->inode) {
		record->dev = call->file.dev;
		record->fileid = call->file.fileid;
		return 0;
	} else if (!call && is_mine) {
		add_current_owner(record);
	} else if (!call && cred) {
		record->owner.uid = READ(cred, cred, fsuid);
	}
	set_file(&file, writer ? writer->mnt : NULL,
		 READ_POINTER(io->context, nfs_open_context, dentry), io->inode);
	add_file(record, &file);
	return 0;
}

static __always_inline void follow_direct_io(struct call *call, const struct io *io)
{
	struct direct_call direct = { .id = call->id, .async = call->async };

	if (!io->direct || !call->direct || !(call->async || io->writes) ||
	    bpf_map_lookup_elem(&direct_calls, &io->direct))
		return;
	if (bpf_map_update_elem(&direct_calls, &io->direct, &direct, BPF_ANY))
		count_drop(&shared.drops[XPRT_BPF_TABLES], (s64)bpf_ktime_get_ns());
	else
		call->handed_off = call->async;
}

static __always_inline void follow_flush(struct call *call, const struct io *io)
{
	if (!io->writes || io->direct || call->flushed)
		return;
	call->flushed = io->inode;
	bpf_map_update_elem(&flushes, &io->inode, &call->id, BPF_ANY);
}

/* The call for which a kernel thread sends this I/O, or 0. */
static __always_inline u64 call_behind(const struct io *io)
{
	const struct direct_call *direct;

	if (!io->direct)
		return io->is_commit ? flushing_call(io->inode) : 0;
	direct = bpf_map_lookup_elem(&direct_calls, &io->direct);
	return direct ? direct->id : 0;
}

/* A system call can send a request without passing one of the entry probes. */
static __always_inline struct call *call_of_request(const void *task, u32 flags)
{
	struct call *call = current_call();
	int op;

	if (call || !is_application(flags) || flags & PF_MEMALLOC || !is_nfs_task(task))
		return call;
	op = syscall_op();
	return op == NO_OP ? NULL : open_call(op, 0);
}

/* A synchronous task with Kerberos may first sleep for gssd. */
static __always_inline bool is_awaited(const void *task, const struct call *call)
{
	const void *auth = READ_POINTER(READ_POINTER(task, rpc_task, client), rpc_clnt, auth);

	return call->direct || (!(READ(task, rpc_task, flags) & RPC_TASK_ASYNC) && auth &&
				READ(auth, rpc_auth, flavor) <= RPC_AUTH_UNIX);
}

static __always_inline void add_task(struct xprt_bpf_app *record, const void *task)
{
	const void *clnt = READ_POINTER(task, rpc_task, client);

	record->client_id = clnt ? (s32)READ(clnt, rpc_clnt, id) : XPRT_TRACE_NO_ID;
	record->task_id = READ(task, rpc_task, pid);
}

/* Runs at rpc_task_begin, after the request's own first record. */
static __always_inline void record_app_request(const struct run *run, const void *task)
{
	u32 flags = current_flags();
	struct call *call = call_of_request(task, flags);
	struct xprt_bpf_app *record;
	struct io io;
	u64 id = 0;

	find_io(task, &io);
	if (call) {
		record_call(run, call);
		call->awaits_request = is_awaited(task, call);
		follow_direct_io(call, &io);
		follow_flush(call, &io);
		id = call->id;
	} else if (io.inode) {
		id = call_behind(&io);
	} else if (flags & PF_KTHREAD) {
		return;
	}
	record = blank_record(run, XPRT_BPF_APP_REQUEST);
	if (!record)
		return;
	record->call_id = id;
	add_task(record, task);
	if (io.inode) {
		add_io(record, &io, call, !(flags & PF_KTHREAD));
		add_range(record, task, io.fh);
	} else if (!call) {
		add_current_owner(record);
	}
	output_app_record(record);
}

/* The argument is the struct nfs_pgio_header of one part of a direct I/O. */
KPROBE(nfs_on_direct_part, "nfs_direct_read_completion,nfs_direct_write_completion")
{
	s32 error = (s32)READ(POINTER(0), nfs_pgio_header, error);
	u64 key = error < 0 ? READ(POINTER(0), nfs_pgio_header, direct) : 0;
	struct direct_call *direct = key ? bpf_map_lookup_elem(&direct_calls, &key) : NULL;

	if (direct)
		direct->status = error;
	return 0;
}

KPROBE(nfs_on_direct_end, "nfs_direct_complete")
{
	u64 key = args[0];
	const struct direct_call *direct = bpf_map_lookup_elem(&direct_calls, &key);
	struct run run;

	if (!direct)
		return 0;
	if (direct->async && run_begin(&run)) {
		output_call_event(&run, XPRT_BPF_APP_END, direct->id, direct->status);
		run_end(&run);
	}
	bpf_map_delete_elem(&direct_calls, &key);
	return 0;
}

static __noinline int add_open_task(struct xprt_bpf_app *record, const void *from)
{
	struct xprt_bpf_open_task open;
	struct rpc_task task;
	struct rpc_rqst req;

	__builtin_memset(&open, 0, sizeof(open));
	copy_task(&task, &req, from);
	record->age_ns = record->head.ts - task.tk_start;
	open.xprt_id = task.tk_xprt ? (s32)READ(task.tk_xprt, rpc_xprt, id) : XPRT_TRACE_NO_ID;
	open.xid = bpf_ntohl(req.rq_xid);
	open.version = read_names(&task, open.program, open.proc);
	open.flags = task.tk_flags;
	open.submitter = (s32)READ(from, rpc_task, owner);
	if (task.tk_runstate & BIT(RPC_TASK_QUEUED) && MEMBER(rpc_wait_queue, name)->size)
		bpf_probe_read_kernel_str(open.queue, sizeof(open.queue),
					  READ_POINTER(READ_POINTER(from, rpc_task, queue),
						       rpc_wait_queue, name));
	record->mount_end = record->text_len;
	add_bytes(record, &open, sizeof(open));
	return 0;
}

/* It prints one task of a client's "tasks" file in debugfs, which needs CONFIG_SUNRPC_DEBUG. */
KPROBE(app_task_listed_optional, "tasks_show")
{
	struct xprt_bpf_app *record;
	struct run run;
	struct io io;

	if (!READ_ONCE(shared.follows_calls) || !run_begin(&run))
		return 0;
	record = blank_record(&run, XPRT_BPF_APP_OPEN);
	if (record) {
		add_task(record, POINTER(1));
		find_io(POINTER(1), &io);
		if (io.inode)
			add_io(record, &io, NULL, false);
		add_open_task(record, POINTER(1));
		output_app_record(record);
	}
	return run_end(&run);
}
