// SPDX-License-Identifier: GPL-2.0
/*
 * A process's identity, and who last wrote through each open file.
 *
 * Writeback runs in a kernel thread, often after the writer has exited. But
 * each dirty page keeps the NFS open context through which it was written, and
 * the WRITE and COMMIT carry it. So the writer is remembered by that context.
 */
#include <linux/cgroup.h>
#include <linux/cred.h>

#include "cache.h"
#include "compat.h"
#include "names.h"

/* Files that are open for writing at once. Beyond that, the least recent is forgotten. */
#define NR_WRITERS	8192

#define ELLIPSIS	"..."

struct writer {
	struct xprt_app_owner	owner;
	const struct inode	*inode;
	const struct vfsmount	*mnt;
};

static struct xprt_cache writers;

/*
 * The path in the version 2 hierarchy, whose groups cannot be renamed.
 * cgroup_path() takes a lock, which a probe in the scheduler must not.
 */
static void format_cgroup(char *buf, struct task_struct *task)
{
	char *end = buf + XPRT_APP_CGROUP_SIZE - 1, *start = end;
#ifdef CONFIG_CGROUPS
	struct cgroup *cgroup = task_dfl_cgroup(task);

	for (; cgroup_parent(cgroup); cgroup = cgroup_parent(cgroup)) {
		const char *name = xprt_trace_kernfs_name(cgroup->kn);
		size_t len = strlen(name);

		if (len + sizeof(ELLIPSIS) > start - buf) {
			start -= strlen(ELLIPSIS);
			memcpy(start, ELLIPSIS, strlen(ELLIPSIS));
			break;
		}
		start -= len + 1;
		*start = '/';
		memcpy(start + 1, name, len);
	}
	if (start == end)
		*--start = '/';
#endif
	*end = '\0';
	memmove(buf, start, end + 1 - start);
}

void xprt_app_owner_of(struct xprt_app_owner *owner, struct task_struct *task)
{
	owner->tgid = task_tgid_nr(task);
	memcpy(owner->comm, task->comm, sizeof(owner->comm));
	owner->comm[sizeof(owner->comm) - 1] = '\0';
	rcu_read_lock();
	owner->uid = __kuid_val(__task_cred(task)->fsuid);
	format_cgroup(owner->cgroup, task);
	rcu_read_unlock();
}

/* The current thread is about to dirty pages of @file, an NFS file. */
void xprt_app_remember_writer(const struct file *file)
{
	u64 tag = (unsigned long)file_inode(file) ^ (u64)task_tgid_nr(current) << 40;
	struct writer writer;

	if (xprt_cache_is_fresh(&writers, file->private_data, tag))
		return;
	xprt_app_owner_of(&writer.owner, current);
	writer.inode = file_inode(file);
	writer.mnt = file->f_path.mnt;
	xprt_cache_store(&writers, file->private_data, tag, &writer);
}

/* Who wrote to @inode through the open context @context. False if that was not seen. */
bool xprt_app_recall_writer(const void *context, const struct inode *inode,
			    struct xprt_app_owner *owner, const struct vfsmount **mnt)
{
	struct writer writer;

	if (!context || !xprt_cache_load(&writers, context, &writer) || writer.inode != inode)
		return false;
	*owner = writer.owner;
	*mnt = writer.mnt;
	return true;
}

void xprt_app_writers_clear(void)
{
	xprt_cache_clear(&writers);
}

int xprt_app_writers_init(void)
{
	return xprt_cache_init(&writers, NR_WRITERS, sizeof(struct writer));
}

void xprt_app_writers_free(void)
{
	xprt_cache_free(&writers);
}
