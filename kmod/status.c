// SPDX-License-Identifier: GPL-2.0
/*
 * The files in /sys/module/xprt_trace/status, which say whether the probes
 * work. docs/reference/events.md lists what they can hold.
 */
#include <linux/kobject.h>
#include <linux/sysfs.h>

#include "loss.h"
#include "status.h"

static struct kobject *status_dir;

static ssize_t describe_target(enum xprt_trace_target_id id, char *buf)
{
	const struct xprt_trace_target *target = &xprt_trace_targets[id];
	const struct xprt_trace_probe *failed = xprt_trace_failed_probe(id);
	const char *refusal = xprt_trace_target_refusal(target);

	if (target->stub)
		return sysfs_emit(buf, "stub: it is an empty module with no RPC over RDMA\n");
	if (!xprt_trace_target_present(target))
		return sysfs_emit(buf, "absent\n");
	if (refusal)
		return sysfs_emit(buf, "refused: %s\n", refusal);
	if (failed)
		return sysfs_emit(buf, "failed: cannot attach to %s (error %d)\n",
				  failed->name, failed->error);
	if (target->module && !target->module->num_tracepoints)
		return sysfs_emit(buf, "ok: it has no tracepoints, so only kprobes are used\n");
	return sysfs_emit(buf, "ok\n");
}

static ssize_t show_target(enum xprt_trace_target_id id, char *buf)
{
	ssize_t len;

	mutex_lock(&xprt_trace_mutex);
	len = describe_target(id, buf);
	mutex_unlock(&xprt_trace_mutex);
	return len;
}

static ssize_t sunrpc_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return show_target(TARGET_SUNRPC, buf);
}

static ssize_t rpcrdma_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return show_target(TARGET_RPCRDMA, buf);
}

static ssize_t nfs_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return show_target(TARGET_NFS, buf);
}

static ssize_t nfsd_show(struct kobject *kobj, struct kobj_attribute *attr, char *buf)
{
	return show_target(TARGET_NFSD, buf);
}

static ssize_t missed_calls_show(struct kobject *kobj, struct kobj_attribute *attr,
				 char *buf)
{
	u64 missed;

	mutex_lock(&xprt_trace_mutex);
	xprt_trace_report_losses();
	missed = xprt_trace_missed_calls();
	mutex_unlock(&xprt_trace_mutex);
	return sysfs_emit(buf, "%llu\n", missed);
}

static struct kobj_attribute sunrpc_attr = __ATTR_RO(sunrpc);
static struct kobj_attribute rpcrdma_attr = __ATTR_RO(rpcrdma);
static struct kobj_attribute nfs_attr = __ATTR_RO(nfs);
static struct kobj_attribute nfsd_attr = __ATTR_RO(nfsd);
static struct kobj_attribute missed_calls_attr = __ATTR_RO(missed_calls);

static struct attribute *status_attrs[] = {
	&sunrpc_attr.attr,
	&rpcrdma_attr.attr,
	&nfs_attr.attr,
	&nfsd_attr.attr,
	&missed_calls_attr.attr,
	NULL
};

static const struct attribute_group status_group = {
	.attrs = status_attrs,
};

int __init xprt_trace_status_init(void)
{
	int err;

	status_dir = kobject_create_and_add("status", &THIS_MODULE->mkobj.kobj);
	if (!status_dir)
		return -ENOMEM;
	err = sysfs_create_group(status_dir, &status_group);
	if (err)
		kobject_put(status_dir);
	return err;
}

void xprt_trace_status_exit(void)
{
	sysfs_remove_group(status_dir, &status_group);
	kobject_put(status_dir);
}
