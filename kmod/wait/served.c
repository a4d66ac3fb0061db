// SPDX-License-Identifier: GPL-2.0
/*
 * Say whose request an nfsd thread is serving, and on which export and file.
 *
 * nfsd checks permission for every file handle that it uses. The function's
 * first argument has changed, but the export and the dentry have kept their places.
 */
#include <linux/kthread.h>
#include <linux/mount.h>
#include <linux/sunrpc/cache.h>
#include <linux/sunrpc/svc.h>
#include <trace/events/xprt_wait.h>

#include "layout.h"
#include "wait/wait.h"

#define ELLIPSIS	"..."

/* The start of nfsd's private struct svc_export. export_path() checks each value. */
struct export_head {
	struct cache_head	h;
	struct auth_domain	*ex_client;
	int			ex_flags;
	struct path		ex_path;
};

static bool export_path(const struct export_head *export, const struct super_block *sb,
			struct path *path)
{
	return !copy_from_kernel_nofault(path, &export->ex_path, sizeof(*path)) &&
	       xprt_trace_read_pointer(&path->mnt->mnt_sb) == sb &&
	       xprt_trace_read_pointer(&path->dentry->d_sb) == sb;
}

/*
 * The path of @dentry below @root, at the end of @buf. A file that nfsd found by its
 * handle alone has no name, and gives "". A rename can race, so names are read as if freed.
 */
static const char *path_below(char *buf, const struct dentry *dentry, const struct dentry *root)
{
	char *end = buf + XPRT_WAIT_PATH_SIZE - 1;
	char *start = end;

	*end = '\0';
	if (dentry == root)
		return "/";
	while (dentry != root) {
		const struct dentry *parent = READ_ONCE(dentry->d_parent);
		u32 len = READ_ONCE(dentry->d_name.len);

		if (parent == dentry || len + sizeof(ELLIPSIS) > start - buf ||
		    copy_from_kernel_nofault(start - len, READ_ONCE(dentry->d_name.name), len))
			break;
		start -= len + 1;
		*start = '/';
		dentry = parent;
	}
	if (dentry == root || start == end)
		return start;
	return memcpy(start - strlen(ELLIPSIS), ELLIPSIS, strlen(ELLIPSIS));
}

/* With PREEMPT_RT, d_path() can sleep. The export is then named within its filesystem. */
static const char *export_name(char *buf, const struct path *export)
{
	const char *name;

	if (IS_ENABLED(CONFIG_PREEMPT_RT))
		return path_below(buf, export->dentry, export->dentry->d_sb->s_root);
	name = d_path(export, buf, XPRT_WAIT_PATH_SIZE);
	return IS_ERR(name) ? "" : name;
}

static void report(const struct svc_rqst *rqstp, const struct export_head *export,
		   const struct dentry *dentry, const struct inode *inode)
{
	char export_buf[XPRT_WAIT_PATH_SIZE], path_buf[XPRT_WAIT_PATH_SIZE];
	const char *name = "", *path = "";
	struct path root;

	rcu_read_lock();
	if (export_path(export, dentry->d_sb, &root)) {
		name = export_name(export_buf, &root);
		path = path_below(path_buf, dentry, root.dentry);
	}
	trace_xprt_wait_served(be32_to_cpu(rqstp->rq_xid),
			       from_kuid(&init_user_ns, rqstp->rq_cred.cr_uid), inode, name, path);
	rcu_read_unlock();
}

/* The caller holds the export and the dentry. An nfsd thread's data is its request. */
int xprt_wait_on_permission(struct kprobe *kp, struct pt_regs *regs)
{
	const struct dentry *dentry = xprt_trace_arg(regs, 2);
	const struct svc_rqst *rqstp;
	struct nfsd_thread *thread;
	const struct inode *inode;

	if (!is_nfsd_thread(current))
		return 0;
	rqstp = kthread_data(current);
	thread = xprt_wait_own_thread();
	inode = xprt_trace_read_pointer(&dentry->d_inode);
	if (!thread || !inode || (thread->xid == rqstp->rq_xid && thread->dentry == dentry))
		return 0;
	/* Proves that the argument is a dentry, should a later kernel move it. */
	if (xprt_trace_read_pointer(&inode->i_sb) != xprt_trace_read_pointer(&dentry->d_sb))
		return 0;
	thread->xid = rqstp->rq_xid;
	thread->dentry = dentry;
	report(rqstp, xprt_trace_arg(regs, 1), dentry, inode);
	return 0;
}
