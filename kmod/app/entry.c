// SPDX-License-Identifier: GPL-2.0
/*
 * The probes where the VFS enters NFS. The first one that a thread hits opens
 * its call, and each tells the call which file it has come to.
 *
 * They read only the VFS's own types.
 */
#include <linux/magic.h>
#include <linux/mm.h>
#include <linux/mount.h>
#include <linux/timekeeping.h>

#include "app.h"
#include "call.h"
#include "layout.h"

/* A step of a path walk, which can be part of any operation. */
#define XPRT_APP_OP_WALK	XPRT_APP_NO_OP

static struct xprt_app_call *call_for(int op)
{
	struct xprt_app_call *call = xprt_app_current_call();

	if (call && call->async && op != XPRT_APP_OP_WALK)
		xprt_app_end_call(call, 0);
	if (!call || !call->open)
		call = xprt_app_open_call(XPRT_APP_OP_LOOKUP, ktime_get_mono_fast_ns());
	if (op != XPRT_APP_OP_WALK && !call->has_op) {
		call->op = op;
		call->has_op = true;
	}
	return call;
}

static void move_to(struct xprt_app_call *call, const struct vfsmount *mnt,
		    const struct dentry *dentry, const struct inode *inode)
{
	struct xprt_app_file *file = &call->file;

	/* An inode alone would only replace the name with one of its hard links. */
	if (inode && file->inode == inode && (!dentry || dentry == file->dentry) &&
	    (!mnt || mnt == file->mnt) && !call->lacks_mount)
		return;
	if (!dentry && file->inode == inode)
		file->mnt = mnt ?: file->mnt;
	else
		xprt_app_file_set(file, mnt, dentry, inode);
	call->file_is_new = true;
}

/* @mnt may be NULL, and so may one of @dentry and @inode. */
static void enter(int op, const struct vfsmount *mnt, const struct dentry *dentry,
		  const struct inode *inode)
{
	if (!READ_ONCE(xprt_app_active) || !xprt_app_is_application())
		return;
	if (mnt)
		xprt_app_learn_mount(mnt);
	preempt_disable();
	if (READ_ONCE(xprt_app_active))
		move_to(call_for(op), mnt, dentry, inode ?: d_inode_rcu(dentry));
	preempt_enable();
}

static void enter_file(int op, const struct file *file)
{
	enter(op, file->f_path.mnt, file->f_path.dentry, file_inode(file));
}

/*
 * io_submit() starts many calls in one system call. io_uring's workers never
 * return to user mode, but these calls of theirs end at their completion.
 */
static void open_async_call(int op, const struct file *file)
{
	struct xprt_app_call *call = xprt_app_current_call();

	if (call)
		xprt_app_end_call(call, 0);
	call = call_for(op);
	call->async = true;
	move_to(call, file->f_path.mnt, file->f_path.dentry, file_inode(file));
}

static void enter_async(int op, const struct file *file)
{
	if (!READ_ONCE(xprt_app_active) || current->flags & PF_KTHREAD)
		return;
	xprt_app_learn_mount(file->f_path.mnt);
	preempt_disable();
	if (READ_ONCE(xprt_app_active))
		open_async_call(op, file);
	preempt_enable();
}

static noinline void enter_io(int op, struct kiocb *iocb)
{
	bool direct = iocb->ki_flags & IOCB_DIRECT;

	if (direct && !is_sync_kiocb(iocb))
		enter_async(op, iocb->ki_filp);
	else
		enter_file(op, iocb->ki_filp);
	this_cpu_write(xprt_app_cpu.call.direct, direct);
}

/*
 * A read that the page cache answers must stay cheap. So a buffered read only
 * leaves a note with its CPU, which becomes a call if the thread sleeps or sends
 * a request before nfs_end_io_read().
 */
XPRT_TRACE_FENTRY_HANDLER(on_read)
{
	struct kiocb *iocb = XPRT_TRACE_FENTRY_ARG(0);

	if (unlikely(iocb->ki_flags & (IOCB_DIRECT | IOCB_NOWAIT) ||
		     this_cpu_read(xprt_app_cpu.call.open))) {
		enter_io(XPRT_APP_OP_READ, iocb);
	} else {
		preempt_disable_notrace();
		__this_cpu_write(xprt_app_cpu.read_file, iocb->ki_filp);
		__this_cpu_write(xprt_app_cpu.read_start, ktime_get_mono_fast_ns());
		preempt_enable_notrace();
	}
	return XPRT_TRACE_FENTRY_DONE;
}

/* A read that became a call inside the scheduler could not look up its mount there. */
static noinline void learn_mount_late(const struct inode *inode)
{
	const struct vfsmount *mnt = NULL;
	struct xprt_app_call *call;

	preempt_disable();
	call = this_cpu_ptr(&xprt_app_cpu.call);
	if (READ_ONCE(xprt_app_active) && call->lacks_mount && call->op == XPRT_APP_OP_READ &&
	    call->file.inode == inode)
		mnt = call->file.mnt;
	preempt_enable();
	if (mnt)
		enter(XPRT_APP_OP_READ, mnt, NULL, inode);
}

XPRT_TRACE_FENTRY_HANDLER(on_read_end)
{
	this_cpu_write(xprt_app_cpu.read_file, NULL);
	if (unlikely(this_cpu_read(xprt_app_cpu.call.open)))
		learn_mount_late(XPRT_TRACE_FENTRY_ARG(0));
	return XPRT_TRACE_FENTRY_DONE;
}

static void remember_writer(const struct file *file)
{
	if (READ_ONCE(xprt_app_active) && !(current->flags & PF_KTHREAD))
		xprt_app_remember_writer(file);
}

static int on_write(struct kprobe *kp, struct pt_regs *regs)
{
	struct kiocb *iocb = xprt_trace_arg(regs, 0);

	enter_io(XPRT_APP_OP_WRITE, iocb);
	remember_writer(iocb->ki_filp);
	return 0;
}

/* Every filesystem's faults come here. NFS has no function of its own for a read fault. */
XPRT_TRACE_FENTRY_HANDLER(on_fault)
{
	const struct vm_fault *vmf = XPRT_TRACE_FENTRY_ARG(0);
	const struct file *file = vmf->vma->vm_file;

	if (unlikely(file_inode(file)->i_sb->s_magic == NFS_SUPER_MAGIC))
		enter_file(XPRT_APP_OP_FAULT, file);
	return XPRT_TRACE_FENTRY_DONE;
}

static int on_write_fault(struct kprobe *kp, struct pt_regs *regs)
{
	const struct vm_fault *vmf = xprt_trace_arg(regs, 0);

	enter_file(XPRT_APP_OP_FAULT, vmf->vma->vm_file);
	remember_writer(vmf->vma->vm_file);
	return 0;
}

/*
 * The mount that a path walk has come to at @inode, or NULL. The methods that
 * create and remove names are not told it. struct nameidata is private; that it
 * begins with the walk's struct path is checked here.
 */
static const struct vfsmount *mount_of_walk(const struct inode *inode)
{
	const struct path *path = (const void *)current->nameidata;

	if (!path || !path->mnt || !path->dentry)
		return NULL;
	if (xprt_app_mount_is_fresh(path->mnt, inode->i_sb))
		return path->mnt;
	if (xprt_trace_read_pointer(&path->dentry->d_inode) != inode ||
	    xprt_trace_read_pointer(&path->mnt->mnt_sb) != inode->i_sb)
		return NULL;
	return path->mnt;
}

/* A walk asks for permission in each directory, before it takes that one's lock. */
XPRT_TRACE_FENTRY_HANDLER(on_permission)
{
	const struct inode *inode = XPRT_TRACE_FENTRY_ARG(XPRT_TRACE_IDMAP_ARGS);

	if (READ_ONCE(xprt_app_active))
		enter(XPRT_APP_OP_WALK, mount_of_walk(inode), NULL, inode);
	return XPRT_TRACE_FENTRY_DONE;
}

static int on_kill_super(struct kprobe *kp, struct pt_regs *regs)
{
	if (READ_ONCE(xprt_app_active))
		xprt_app_forget_mounts(xprt_trace_arg(regs, 0));
	return 0;
}

/* The handlers below take the operation and the argument's place from their row. */
static const struct xprt_trace_probe *row_of(struct kprobe *kp)
{
	return container_of(kp, struct xprt_trace_probe, kretprobe.kp);
}

static int on_file(struct kprobe *kp, struct pt_regs *regs)
{
	enter_file(row_of(kp)->op, xprt_trace_arg(regs, row_of(kp)->arg));
	return 0;
}

static int on_path(struct kprobe *kp, struct pt_regs *regs)
{
	const struct path *path = xprt_trace_arg(regs, row_of(kp)->arg);

	enter(row_of(kp)->op, path->mnt, path->dentry, NULL);
	return 0;
}

static int on_dentry(struct kprobe *kp, struct pt_regs *regs)
{
	enter(row_of(kp)->op, NULL, xprt_trace_arg(regs, row_of(kp)->arg), NULL);
	return 0;
}

static int on_inode(struct kprobe *kp, struct pt_regs *regs)
{
	enter(row_of(kp)->op, NULL, NULL, xprt_trace_arg(regs, row_of(kp)->arg));
	return 0;
}

#define ENTRY_PROBE(function, operation, type, place, ...)		\
	XPRT_TRACE_KPROBE(NFS, function, on_##type, NEED_APP, XPRT_APP_PROBE, \
			  .op = XPRT_APP_OP_##operation, .arg = (place), __VA_ARGS__)

/* For the inode operations that take the mount's id map first. */
#define IDMAP	XPRT_TRACE_IDMAP_ARGS

/* The end of a buffered read is attached before its start. */
struct xprt_trace_probe xprt_app_entry_probes[] = {
	XPRT_TRACE_FENTRY(NFS, nfs_end_io_read, on_read_end, NEED_APP, XPRT_APP_PROBE),
	XPRT_TRACE_FENTRY(NFS, nfs_file_read, on_read, NEED_APP, XPRT_APP_PROBE),
	XPRT_TRACE_FENTRY(NFS, nfs_permission, on_permission, NEED_APP, XPRT_APP_PROBE),
	XPRT_TRACE_FENTRY(KERNEL, filemap_fault, on_fault, NEED_APP, XPRT_APP_PROBE),
	XPRT_TRACE_KPROBE(NFS, nfs_file_write, on_write, NEED_APP, XPRT_APP_PROBE),
	XPRT_TRACE_KPROBE(NFS, nfs_vm_page_mkwrite, on_write_fault, NEED_APP, XPRT_APP_PROBE),
	XPRT_TRACE_KPROBE(NFS, nfs_kill_super, on_kill_super, NEED_APP, XPRT_APP_PROBE),
	IF_SPLICE_READ(ENTRY_PROBE(nfs_file_splice_read, READ, file, 0))
	ENTRY_PROBE(nfs_file_fsync,		FSYNC,		file,	0),
	ENTRY_PROBE(nfs_readdir,		READDIR,	file,	0),
	ENTRY_PROBE(nfs_lock,			LOCK,		file,	0),
	ENTRY_PROBE(nfs_flock,			LOCK,		file,	0),
	ENTRY_PROBE(nfs_file_release,		CLOSE,		file,	1),
	ENTRY_PROBE(nfs_wb_all,			WALK,		inode,	0),
	ENTRY_PROBE(__nfs_revalidate_inode,	WALK,		inode,	1),
	ENTRY_PROBE(nfs_lookup,			WALK,		dentry,	1),
	ENTRY_PROBE(alloc_nfs_open_context,	OPEN,		dentry,	0),
	ENTRY_PROBE(nfs_getattr,		STAT,		path,	IDMAP),
	ENTRY_PROBE(nfs_statfs,			STAT,		dentry,	0),
	ENTRY_PROBE(nfs_setattr,		SETATTR,	dentry,	IDMAP),
	ENTRY_PROBE(nfs_create,			CREATE,		dentry,	IDMAP + 1),
	ENTRY_PROBE(nfs_mkdir,			CREATE,		dentry,	IDMAP + 1),
	ENTRY_PROBE(nfs_mknod,			CREATE,		dentry,	IDMAP + 1),
	ENTRY_PROBE(nfs_symlink,		CREATE,		dentry,	IDMAP + 1),
	ENTRY_PROBE(nfs_link,			CREATE,		dentry,	2),
	ENTRY_PROBE(nfs_unlink,			REMOVE,		dentry,	1),
	ENTRY_PROBE(nfs_rmdir,			REMOVE,		dentry,	1),
	ENTRY_PROBE(nfs_rename,			RENAME,		dentry,	IDMAP + 1),
	{}
};

/*
 * A later kernel may move an argument, as Linux 5.12 did. These calls are never
 * made; they stop the build if a row above reads an argument of another type.
 */
static void __maybe_unused check_arguments(const struct inode_operations *iop,
					   const struct file_operations *fop,
					   struct inode *inode, struct dentry *dentry,
					   const struct path *path, struct file *file)
{
	iop->permission(XPRT_TRACE_NO_IDMAP inode, 0);
	iop->lookup(inode, dentry, 0);
	iop->getattr(XPRT_TRACE_NO_IDMAP path, NULL, 0, 0);
	iop->setattr(XPRT_TRACE_NO_IDMAP dentry, NULL);
	iop->mknod(XPRT_TRACE_NO_IDMAP inode, dentry, 0, 0);
	iop->mkdir(XPRT_TRACE_NO_IDMAP inode, dentry, 0);
	iop->symlink(XPRT_TRACE_NO_IDMAP inode, dentry, NULL);
	iop->link(NULL, inode, dentry);
	iop->unlink(inode, dentry);
	iop->rmdir(inode, dentry);
	iop->rename(XPRT_TRACE_NO_IDMAP inode, dentry, inode, dentry, 0);
	fop->fsync(file, 0, 0, 0);
	fop->release(inode, file);
}
