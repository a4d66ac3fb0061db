// SPDX-License-Identifier: GPL-2.0
/*
 * The probes where the VFS enters NFS. The first one that a thread hits opens its
 * call, and each tells the call which file it has come to. See kmod/app/entry.c.
 */
#include "app_call.h"
#include "app_writers.h"

#define NFS_SUPER_MAGIC	0x6969
#define IOCB_DIRECT	BIT(17)

/* A step of a path walk, which can be part of any operation. */
#define XPRT_APP_OP_WALK NO_OP

static __always_inline void move_to(struct call *call, const void *mnt, const void *dentry,
				    const void *inode)
{
	struct file_ref *file = &call->file;

	/* An inode alone would only replace the name with one of its hard links. */
	if (inode && file->inode == inode && (!dentry || dentry == file->dentry)) {
		if (!mnt || mnt == file->mnt)
			return;
		file->mnt = mnt;
	} else {
		set_file(file, mnt, dentry, inode);
	}
	call->file_is_new = true;
}

/* @mnt may be NULL, and so may one of @dentry and @inode. Whether the thread now has a call. */
static __noinline bool enter(int op, const void *mnt, const void *dentry, const void *inode,
			     bool async)
{
	u32 flags = current_flags();
	struct call *call;

	if (!READ_ONCE(shared.follows_calls) ||
	    (async ? flags & PF_KTHREAD : !is_application(flags)))
		return false;
	call = current_call();
	if (!call) {
		call = open_call(XPRT_APP_OP_LOOKUP, (s64)bpf_ktime_get_ns());
		if (!call)
			return false;
		call->is_fault = op == XPRT_APP_OP_FAULT;
	}
	if (op != XPRT_APP_OP_WALK && !call->has_op) {
		call->op = op;
		call->has_op = true;
	}
	move_to(call, mnt, dentry, inode ?: READ_POINTER(dentry, dentry, inode));
	return true;
}

static __always_inline bool enter_file(int op, const void *file, bool async)
{
	return enter(op, READ_POINTER(file, file, mnt), READ_POINTER(file, file, dentry),
		     READ_POINTER(file, file, inode), async);
}

/* io_submit() starts many calls in one system call. Each ends at its completion. */
static __always_inline void enter_io(int op, const void *iocb)
{
	bool direct = READ(iocb, kiocb, flags) & IOCB_DIRECT;
	bool async = direct && READ(iocb, kiocb, complete);
	struct call *call = async ? current_call() : NULL;

	if (call)
		end_call(call, 0, false);
	if (!enter_file(op, READ_POINTER(iocb, kiocb, file), async) || !direct)
		return;
	call = current_call();
	if (call) {
		call->direct = true;
		call->async = async;
	}
}

KPROBE(nfs_on_read, "nfs_file_read")
{
	enter_io(XPRT_APP_OP_READ, POINTER(0));
	return 0;
}

KPROBE(nfs_on_write, "nfs_file_write")
{
	enter_io(XPRT_APP_OP_WRITE, POINTER(0));
	return remember_writer(READ_POINTER(POINTER(0), kiocb, file));
}

static __always_inline const void *file_of_fault(const void *fault)
{
	return READ_POINTER(READ_POINTER(fault, vm_fault, vma), vm_area_struct, file);
}

/* Every filesystem's faults come here. NFS has no function of its own for a read fault. */
KPROBE(app_read_fault, "filemap_fault")
{
	const void *file = file_of_fault(POINTER(0));
	const void *sb = READ_POINTER(READ_POINTER(file, file, inode), inode, sb);
	struct call *call;

	if (READ(sb, super_block, magic) != NFS_SUPER_MAGIC || !shared.follows_faults)
		return 0;
	call = current_call();
	if (call && call->is_fault && !call->retries)
		end_unseen_fault(call);
	return enter_file(XPRT_APP_OP_FAULT, file, false);
}

KPROBE(nfs_on_write_fault, "nfs_vm_page_mkwrite")
{
	const void *file = file_of_fault(POINTER(0));

	if (shared.follows_faults)
		enter_file(XPRT_APP_OP_FAULT, file, false);
	return remember_writer(file);
}

/* A walk asks for permission in each directory. The methods that follow are not told the mount. */
KPROBE(nfs_on_permission, "nfs_permission")
{
	const void *walk = READ_POINTER(current_task(), task_struct, nameidata);
	const void *mnt = READ_POINTER(walk, nameidata, mnt);
	bool is_its_mount = READ(mnt, vfsmount, sb) == READ(POINTER(1), inode, sb);

	return enter(XPRT_APP_OP_WALK, is_its_mount ? mnt : NULL, NULL, POINTER(1), false);
}

static __always_inline bool on_file(int op, const void *file)
{
	return enter_file(op, file, false);
}

static __always_inline bool on_path(int op, const void *path)
{
	return enter(op, READ_POINTER(path, path, mnt), READ_POINTER(path, path, dentry), NULL,
		     false);
}

static __always_inline bool on_dentry(int op, const void *dentry)
{
	return enter(op, NULL, dentry, NULL, false);
}

static __always_inline bool on_inode(int op, const void *inode)
{
	return enter(op, NULL, NULL, inode, false);
}

/* Since Linux 5.12, most inode operations take the mount's id map first. */
ARGUMENT_KPROBE(nfs_on_splice_optional, "nfs_file_splice_read", on_file, XPRT_APP_OP_READ, 0)
ARGUMENT_KPROBE(nfs_on_fsync, "nfs_file_fsync", on_file, XPRT_APP_OP_FSYNC, 0)
ARGUMENT_KPROBE(nfs_on_readdir, "nfs_readdir", on_file, XPRT_APP_OP_READDIR, 0)
ARGUMENT_KPROBE(nfs_on_lock, "nfs_lock,nfs_flock", on_file, XPRT_APP_OP_LOCK, 0)
ARGUMENT_KPROBE(nfs_on_release, "nfs_file_release", on_file, XPRT_APP_OP_CLOSE, 1)
ARGUMENT_KPROBE(nfs_on_flush, "nfs_wb_all", on_inode, XPRT_APP_OP_WALK, 0)
ARGUMENT_KPROBE(nfs_on_revalidate, "__nfs_revalidate_inode", on_inode, XPRT_APP_OP_WALK, 1)
ARGUMENT_KPROBE(nfs_on_lookup, "nfs_lookup", on_dentry, XPRT_APP_OP_WALK, 1)
ARGUMENT_KPROBE(nfs_on_open, "alloc_nfs_open_context", on_dentry, XPRT_APP_OP_OPEN, 0)
ARGUMENT_KPROBE(nfs_on_getattr, "nfs_getattr", on_path, XPRT_APP_OP_STAT, 1)
ARGUMENT_KPROBE(nfs_on_statfs, "nfs_statfs", on_dentry, XPRT_APP_OP_STAT, 0)
ARGUMENT_KPROBE(nfs_on_setattr, "nfs_setattr", on_dentry, XPRT_APP_OP_SETATTR, 1)
ARGUMENT_KPROBE(nfs_on_create, "nfs_create,nfs_mkdir,nfs_mknod,nfs_symlink,nfs_link", on_dentry,
		XPRT_APP_OP_CREATE, 2)
ARGUMENT_KPROBE(nfs_on_remove, "nfs_unlink,nfs_rmdir", on_dentry, XPRT_APP_OP_REMOVE, 1)
ARGUMENT_KPROBE(nfs_on_rename, "nfs_rename", on_dentry, XPRT_APP_OP_RENAME, 2)
