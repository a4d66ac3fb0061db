// SPDX-License-Identifier: GPL-2.0
/*
 * Tie each RPC task to its call, its owner and its file.
 */
#include <linux/crc32.h>
#include <linux/nfs_fs.h>
#include <linux/pid_namespace.h>
#include <trace/events/sunrpc.h>
#include <trace/events/xprt_app.h>

#include "app.h"
#include "cache.h"
#include "call.h"
#include "layout.h"

/* What a READ, WRITE or COMMIT is about. */
struct io {
	const struct inode		*inode;
	const struct nfs_open_context	*context;
	const struct nfs_fh		*fh;
	const void			*direct;	/* its struct nfs_direct_req, or NULL */
	u64				offset;
	u32				count;
	bool				writes;
};

/*
 * The call behind a direct I/O that goes on in other threads: nfsiod sends a
 * write's COMMIT, and completes asynchronous I/O.
 */
struct direct_call {
	u64	id;
	int	status;
	bool	async;
};

static struct xprt_slots direct_calls;
static atomic_long_t dropped_direct;

/*
 * The id of the call that is flushing an inode, or 0. When its last WRITE ends,
 * nfsiod sends the COMMIT that the call then waits for.
 */
#define NR_FLUSHES	4096
static struct xprt_cache flushes;

/* These tasks are embedded in their own callback data. False for any other task. */
static bool find_io(const struct rpc_task *task, struct io *io)
{
	const struct nfs_pgio_header *hdr = container_of(task, struct nfs_pgio_header, task);
	const struct nfs_commit_data *commit = container_of(task, struct nfs_commit_data, task);

	if (!task->tk_client || task->tk_client->cl_prog != NFS_PROGRAM)
		return false;
	if (task->tk_calldata == hdr)
		*io = (struct io) { hdr->inode, hdr->args.context, hdr->args.fh, hdr->dreq,
				    hdr->args.offset, hdr->args.count, hdr->rw_mode & FMODE_WRITE };
	else if (task->tk_calldata == commit)
		*io = (struct io) { commit->inode, commit->context, commit->args.fh, commit->dreq,
				    commit->args.offset, commit->args.count, true };
	else
		return false;
	return io->inode;
}

/* The handle's hash as in the stock events of both the client and the server. */
static struct xprt_app_range range_of(const struct io *io)
{
	return (struct xprt_app_range) {
		.fhandle = io->fh ? ~crc32_le(~0U, io->fh->data, io->fh->size) : 0,
		.offset = io->offset,
		.count = io->count,
	};
}

/* The writer owns a WRITE or COMMIT, whoever sends it. @call may be NULL. */
static void name_io(struct xprt_app_names *names, const struct io *io,
		    const struct xprt_app_call *call)
{
	bool is_own_file = call && call->file.inode == io->inode;
	struct xprt_app_file file = {};
	struct xprt_app_owner writer;
	const struct vfsmount *mnt = NULL;

	if (io->writes && xprt_app_recall_writer(io->context, io->inode, &writer, &mnt) &&
	    (!call || writer.tgid != task_tgid_nr(current)))
		names->owner = writer;
	else if (!call && io->context && io->context->cred)
		names->owner.uid = __kuid_val(io->context->cred->fsuid);

	names->dev = io->inode->i_sb->s_dev;
	names->fileid = io->inode->i_ino;
	if (is_own_file && names->owner.tgid == XPRT_TRACE_NO_ID)
		return;
	xprt_app_file_set(&file, mnt, io->context ? io->context->dentry : NULL, io->inode);
	xprt_app_name_file(names, &file);
}

static void follow_direct_io(struct xprt_app_call *call, const struct io *io)
{
	struct direct_call *direct;

	if (!io->direct || !call->direct || !(call->async || io->writes) ||
	    xprt_slots_find(&direct_calls, io->direct))
		return;
	direct = xprt_slots_add(&direct_calls, io->direct);
	if (!direct) {
		atomic_long_inc(&dropped_direct);
		return;
	}
	*direct = (struct direct_call) { .id = call->id, .async = call->async };
	call->handed_off = call->async;
}

static void follow_flush(struct xprt_app_call *call, const struct io *io)
{
	if (!io->writes || io->direct || call->flushed)
		return;
	call->flushed = io->inode;
	xprt_cache_store(&flushes, io->inode, call->id, &call->id);
}

void xprt_app_flush_ended(const struct xprt_app_call *call)
{
	u64 id;

	if (xprt_cache_load(&flushes, call->flushed, &id) && id == call->id)
		xprt_cache_store(&flushes, call->flushed, 0, &(u64){ 0 });
}

/* The call for which a kernel thread sends @task, or 0. */
static u64 call_behind(const struct rpc_task *task, const struct io *io)
{
	const struct direct_call *direct = NULL;
	bool is_commit = task->tk_calldata == container_of(task, struct nfs_commit_data, task);
	u64 id = 0;

	if (io->direct)
		direct = xprt_slots_find(&direct_calls, io->direct);
	else if (is_commit && xprt_cache_load(&flushes, io->inode, &id))
		return id;
	return direct ? direct->id : 0;
}

/* A system call can send a request without passing one of the entry probes. */
static struct xprt_app_call *call_of_request(const struct rpc_task *task)
{
	struct xprt_app_call *call = xprt_app_current_call();
	int op;

	if (call || !xprt_app_is_application() || current->flags & PF_MEMALLOC ||
	    !task->tk_client || task->tk_client->cl_prog != NFS_PROGRAM)
		return call;
	op = xprt_app_syscall_op();
	return op == XPRT_APP_NO_OP ? NULL : xprt_app_open_call(op, 0);
}

/* A synchronous task with Kerberos may first sleep for gssd. */
static bool is_awaited(const struct rpc_task *task, const struct xprt_app_call *call)
{
	const struct rpc_auth *auth = task->tk_client ? task->tk_client->cl_auth : NULL;

	return call->direct ||
	       (!RPC_IS_ASYNC(task) && auth && auth->au_flavor <= RPC_AUTH_UNIX);
}

static void record_request(const struct rpc_task *task)
{
	struct xprt_app_call *call = call_of_request(task);
	struct xprt_app_range range = { .count = -1 };
	struct xprt_app_names *names;
	struct io io = {};
	bool is_io = find_io(task, &io);
	u64 id = 0;

	if (call) {
		/* The mount of a buffered read has not been looked up yet. */
		if (!call->id && call->op == XPRT_APP_OP_READ && io.inode == call->file.inode &&
		    is_io && call->file.mnt)
			xprt_app_learn_mount(call->file.mnt);
		xprt_app_record_call(call);
		call->awaits_request = is_awaited(task, call);
		follow_direct_io(call, &io);
		follow_flush(call, &io);
		id = call->id;
	} else if (is_io) {
		id = call_behind(task, &io);
	} else if (current->flags & PF_KTHREAD) {
		return;
	}

	names = xprt_app_blank_names();
	if (is_io) {
		range = range_of(&io);
		name_io(names, &io, call);
	}
	if (!call && names->owner.tgid == XPRT_TRACE_NO_ID && !(current->flags & PF_KTHREAD))
		xprt_app_owner_of(&names->owner, current);
	trace_xprt_app_request(task, id, &range, names);
}

static void on_task_begin(void *data, const struct rpc_task *task, const void *action)
{
	preempt_disable();
	if (READ_ONCE(xprt_app_active) && in_task())
		record_request(task);
	preempt_enable();
}

/* void nfs_direct_read_completion(struct nfs_pgio_header *), and the same for writes */
static int on_direct_part(struct kprobe *kp, struct pt_regs *regs)
{
	const struct nfs_pgio_header *hdr = xprt_trace_arg(regs, 0);
	struct direct_call *direct;

	if (!test_bit(NFS_IOHDR_ERROR, &hdr->flags) || !READ_ONCE(xprt_app_active))
		return 0;
	direct = xprt_slots_find(&direct_calls, hdr->dreq);
	if (direct)
		WRITE_ONCE(direct->status, hdr->error);
	return 0;
}

/* void nfs_direct_complete(struct nfs_direct_req *) */
static int on_direct_complete(struct kprobe *kp, struct pt_regs *regs)
{
	const struct direct_call *direct = READ_ONCE(xprt_app_active) ?
		xprt_slots_find(&direct_calls, xprt_trace_arg(regs, 0)) : NULL;

	if (!direct)
		return 0;
	if (direct->async)
		trace_xprt_app_end(direct->id, READ_ONCE(direct->status));
	xprt_slots_remove(&direct_calls, direct);
	return 0;
}

/* The task keeps running, so its slot, its transport and its queue can go at any time. */
static void read_open_task(const struct rpc_task *task, struct xprt_app_open_task *open)
{
	const struct rpc_xprt *xprt = READ_ONCE(task->tk_xprt);
	const struct rpc_rqst *req = READ_ONCE(task->tk_rqstp);
	const struct rpc_wait_queue *queue = READ_ONCE(task->tk_waitqueue);
	const char *name = NULL;
	__be32 xid = 0;
	int i;

	open->xprt_id = xprt ? xprt_trace_id_if_live(xprt) : XPRT_TRACE_NO_ID;
	if (req && !copy_from_kernel_nofault(&xid, &req->rq_xid, sizeof(xid)))
		open->xid = be32_to_cpu(xid);
	if (queue && RPC_IS_QUEUED(task))
		name = xprt_trace_read_pointer(&queue->name);
	for (i = 0; name && i < sizeof(open->queue) - 1; i++)
		if (copy_from_kernel_nofault(&open->queue[i], name + i, 1) || !open->queue[i])
			break;
}

/*
 * int tasks_show(struct seq_file *, void *task) prints one line of a client's
 * "tasks" file in debugfs, with the lock that keeps the task on its list. No
 * other way to the list of all clients is open to a module.
 */
static int on_task_listed(struct kprobe *kp, struct pt_regs *regs)
{
	const struct rpc_task *task = xprt_trace_arg(regs, 1);
	struct xprt_app_open_task open = {};
	struct xprt_app_names *names;
	struct task_struct *process;
	struct io io;

	names = xprt_app_blank_names();
	rcu_read_lock();
	read_open_task(task, &open);
	if (find_io(task, &io))
		name_io(names, &io, NULL);
	process = pid_task(find_pid_ns(task->tk_owner, &init_pid_ns), PIDTYPE_PID);
	if (names->owner.tgid == XPRT_TRACE_NO_ID && process && !(process->flags & PF_KTHREAD))
		xprt_app_owner_of(&names->owner, process);
	rcu_read_unlock();
	trace_xprt_app_open(task, &open, names);
	return 0;
}

static unsigned long count_dropped(void)
{
	return atomic_long_read(&dropped_direct);
}

struct xprt_trace_probe xprt_app_request_probes[] = {
	XPRT_TRACE_KPROBE(NFS, nfs_direct_complete, on_direct_complete, NEED_APP, XPRT_APP_PROBE,
			  .count_missed = count_dropped),
	XPRT_TRACE_KPROBE(NFS, nfs_direct_read_completion, on_direct_part, NEED_APP,
			  XPRT_APP_PROBE),
	XPRT_TRACE_KPROBE(NFS, nfs_direct_write_completion, on_direct_part, NEED_APP,
			  XPRT_APP_PROBE),
	XPRT_TRACE_TRACEPOINT(SUNRPC, rpc_task_begin, on_task_begin, NEED_APP, XPRT_APP_PROBE,
			      .runs_last = true),
#if IS_ENABLED(CONFIG_SUNRPC_DEBUG)
	XPRT_TRACE_KPROBE(SUNRPC, tasks_show, on_task_listed, NEED_LISTED, XPRT_APP_PROBE),
#endif
	{}
};

void xprt_app_requests_clear(void)
{
	xprt_slots_clear(&direct_calls);
	xprt_cache_clear(&flushes);
	atomic_long_set(&dropped_direct, 0);
}

int xprt_app_requests_init(unsigned int count)
{
	return xprt_slots_init(&direct_calls, count, sizeof(struct direct_call)) ?:
	       xprt_cache_init(&flushes, NR_FLUSHES, sizeof(u64));
}

void xprt_app_requests_free(void)
{
	xprt_slots_free(&direct_calls);
	xprt_cache_free(&flushes);
}
