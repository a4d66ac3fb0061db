// SPDX-License-Identifier: GPL-2.0
/*
 * Drop a connection on request: the one thing this module changes.
 *
 * SunRPC offers no lookup by transport id, and ->inject_disconnect() is not
 * safe to call from outside. So a write arms a one-shot, and the transport's
 * next transmission fires it. The sender holds a reference and the send lock
 * there, and no spinlock, as it does at the kernel's own injection point.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/completion.h>
#include <linux/debugfs.h>
#include <linux/module.h>
#include <trace/events/sunrpc.h>

#include "attach.h"
#include "conn.h"
#include "inject.h"

static bool allow_inject;
module_param(allow_inject, bool, 0444);
MODULE_PARM_DESC(allow_inject,
		 "Create xprt_trace/inject_disconnect in debugfs (default off)");

static unsigned int inject_timeout_ms = 5000;
module_param(inject_timeout_ms, uint, 0644);
MODULE_PARM_DESC(inject_timeout_ms,
		 "How long an injection waits for a transmission (default 5000)");

static struct dentry *debugfs_dir;

/* One injection at a time. Whoever resets armed_id decides its outcome. */
static DEFINE_MUTEX(inject_mutex);
static atomic_t armed_id = ATOMIC_INIT(XPRT_TRACE_NO_ID);
static void (*force_disconnect)(struct rpc_xprt *xprt);
static DECLARE_COMPLETION(fired);

static bool disarm(int id)
{
	return atomic_cmpxchg(&armed_id, id, XPRT_TRACE_NO_ID) == id;
}

static void on_transmit(void *data, const struct rpc_rqst *req, int status)
{
	struct rpc_xprt *xprt = req->rq_xprt;
	int id = atomic_read(&armed_id);

	if (status || id == XPRT_TRACE_NO_ID || id != xprt_trace_id(xprt) || !disarm(id))
		return;
	xprt_trace_report(xprt, INJECT);
	force_disconnect(xprt);
	complete(&fired);
}

struct xprt_trace_probe xprt_trace_inject_probes[] = {
	XPRT_TRACE_TRACEPOINT(SUNRPC, xprt_transmit, on_transmit, NEED_INJECT),
	{}
};

static int arm_and_wait(int id)
{
	unsigned long timeout = msecs_to_jiffies(READ_ONCE(inject_timeout_ms));
	long left;

	/* Publishes force_disconnect. Pairs with the cmpxchg in disarm(). */
	atomic_set_release(&armed_id, id);
	left = wait_for_completion_interruptible_timeout(&fired, timeout);
	if (left > 0)
		return 0;
	if (disarm(id))
		return left ? -EINTR : -ETIMEDOUT;
	wait_for_completion(&fired);
	return 0;
}

static int inject(int id)
{
	int err;

	/* Pins sunrpc, but only for this write. */
	force_disconnect = symbol_get(xprt_force_disconnect);
	if (!force_disconnect)
		return -ENODEV;
	err = xprt_trace_attach_get(NEED_INJECT);
	if (!err) {
		err = arm_and_wait(id);
		xprt_trace_attach_put(NEED_INJECT);
	}
	symbol_put(xprt_force_disconnect);
	return err;
}

static ssize_t inject_write(struct file *file, const char __user *buf,
			    size_t count, loff_t *pos)
{
	int id, err;

	err = kstrtoint_from_user(buf, count, 10, &id);
	if (err)
		return err;
	if (id < 0)
		return -EINVAL;
	if (mutex_lock_interruptible(&inject_mutex))
		return -EINTR;
	err = inject(id);
	mutex_unlock(&inject_mutex);
	return err ?: count;
}

static int inject_open(struct inode *inode, struct file *file)
{
	return capable(CAP_SYS_ADMIN) ? nonseekable_open(inode, file) : -EPERM;
}

static const struct file_operations inject_fops = {
	.owner	= THIS_MODULE,
	.open	= inject_open,
	.write	= inject_write,
};

int __init xprt_trace_inject_init(void)
{
	if (!allow_inject)
		return 0;
	/* There, xprt_force_disconnect() can sleep, which a probe must not. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT)) {
		pr_err("allow_inject is not supported with PREEMPT_RT\n");
		return -EOPNOTSUPP;
	}
	debugfs_dir = debugfs_create_dir(KBUILD_MODNAME, NULL);
	debugfs_create_file("inject_disconnect", 0200, debugfs_dir, NULL,
			    &inject_fops);
	return 0;
}

void xprt_trace_inject_exit(void)
{
	debugfs_remove(debugfs_dir);
}
