// SPDX-License-Identifier: GPL-2.0
/*
 * A file's full path, made without locks and without references.
 *
 * A path is often needed inside the scheduler, or after the file's last use.
 * d_path() works in neither case. So it is called only for a mount point, when
 * a probe is handed the mount, and its result is cached. The rest of the path
 * comes from a walk with nofault reads.
 */
#include <linux/dcache.h>
#include <linux/mount.h>
#include <linux/percpu.h>

#include "cache.h"
#include "layout.h"
#include "names.h"

#define NR_MOUNTS	1024

/* Stands for the directories that are not known, or do not fit. */
#define ELLIPSIS	"/..."

struct mount_point {
	const struct super_block	*sb;
	const struct dentry		*root;
	char				path[XPRT_APP_MOUNT_SIZE];
};

/* Used with preemption disabled, and never from an interrupt. */
struct scratch {
	struct xprt_app_names	names;
	struct mount_point	mount;
	char			path[XPRT_APP_PATH_SIZE];
};

static struct xprt_cache mounts;
static struct scratch __percpu *scratches;

/* A name of @inode, or NULL. A directory has only one. */
static const struct dentry *first_alias(const struct inode *inode)
{
	const struct hlist_node *first = READ_ONCE(inode->i_dentry.first);

	return first ? xprt_trace_alias_dentry(first) : NULL;
}

/* The caller gives a dentry, an inode or both, and keeps them in memory. */
void xprt_app_file_set(struct xprt_app_file *file, const struct vfsmount *mnt,
		       const struct dentry *dentry, const struct inode *inode)
{
	const struct super_block *sb = dentry ? dentry->d_sb : inode->i_sb;

	if (mnt || file->sb != sb)
		file->mnt = mnt;
	file->sb = sb;
	file->dev = sb->s_dev;
	file->inode = inode ?: d_inode_rcu(dentry);
	file->fileid = file->inode ? file->inode->i_ino : 0;
	rcu_read_lock();
	file->dentry = dentry ?: first_alias(inode);
	file->name_hash = file->dentry ? READ_ONCE(file->dentry->d_name.hash_len) : 0;
	rcu_read_unlock();
}

/* @mnt is only compared. */
bool xprt_app_mount_is_fresh(const struct vfsmount *mnt, const struct super_block *sb)
{
	return xprt_cache_is_fresh(&mounts, mnt, (unsigned long)sb);
}

/**
 * xprt_app_learn_mount - cache where a mount is, as the current process sees it
 * @mnt: mount that the caller keeps in memory
 *
 * Context: Process context, with no spinlock held.
 */
void xprt_app_learn_mount(const struct vfsmount *mnt)
{
	struct path root = { .mnt = (struct vfsmount *)mnt, .dentry = mnt->mnt_root };
	struct mount_point point;
	const char *path;

	if (xprt_app_mount_is_fresh(mnt, mnt->mnt_sb) || !current->fs)
		return;
	/* There, d_path() can sleep. */
	if (IS_ENABLED(CONFIG_PREEMPT_RT) && !preemptible())
		return;
	path = d_path(&root, point.path, sizeof(point.path));
	if (IS_ERR(path))
		return;
	memmove(point.path, path, strlen(path) + 1);
	point.sb = mnt->mnt_sb;
	point.root = mnt->mnt_root;
	xprt_cache_store(&mounts, mnt, (unsigned long)point.sb, &point);
}

void xprt_app_forget_mounts(const struct super_block *sb)
{
	xprt_cache_forget(&mounts, (unsigned long)sb);
}

/* The mount through which @file was reached, or else another one of its superblock. */
static bool find_mount(const struct xprt_app_file *file, struct mount_point *point)
{
	const void *mnt = file->mnt ?: xprt_cache_key_with(&mounts, (unsigned long)file->sb);

	return mnt && xprt_cache_load(&mounts, mnt, point) && point->sb == file->sb;
}

/*
 * Put "/NAME" before *@start, which must stay above @limit. Returns the parent,
 * or NULL if there is none or no room.
 */
static const struct dentry *prepend_name(char **start, const char *limit,
					 const struct dentry *dentry)
{
	const struct dentry *parent = xprt_trace_read_pointer(&dentry->d_parent);
	struct { u64 hash_len; const char *name; } name;
	u32 len;

	static_assert(sizeof(name) == sizeof(dentry->d_name));
	if (parent == dentry || copy_from_kernel_nofault(&name, &dentry->d_name, sizeof(name)))
		return NULL;
	len = hashlen_len(name.hash_len);
	if (len >= *start - limit || copy_from_kernel_nofault(*start - len, name.name, len))
		return NULL;
	*start -= len + 1;
	**start = '/';
	return parent;
}

static char *prepend(char *start, const char *text, size_t len)
{
	return memcpy(start - len, text, len);
}

/* Build the path at the end of @buf. Without a mount point it starts with "...". */
static const char *format_path(char *buf, const struct dentry *dentry,
			       const struct mount_point *point)
{
	size_t mount_len = point && point->path[1] ? strlen(point->path) : 0;
	const char *limit = buf + mount_len + strlen(ELLIPSIS);
	char *start = buf + XPRT_APP_PATH_SIZE - 1;

	*start = '\0';
	while (dentry && (!point || dentry != point->root))
		dentry = prepend_name(&start, limit, dentry);
	if (!dentry)
		start = prepend(start, ELLIPSIS, strlen(ELLIPSIS));
	if (!point)
		return start + 1;
	start = prepend(start, point->path, mount_len);
	return *start ? start : "/";
}

static bool still_has_its_name(const struct xprt_app_file *file)
{
	u64 hash;

	return file->dentry &&
	       !copy_from_kernel_nofault(&hash, &file->dentry->d_name.hash_len, sizeof(hash)) &&
	       hash == file->name_hash;
}

/* This CPU's names for the next record, with no owner and no file. Needs preemption off. */
struct xprt_app_names *xprt_app_blank_names(void)
{
	struct xprt_app_names *names = &this_cpu_ptr(scratches)->names;

	names->owner.tgid = XPRT_TRACE_NO_ID;
	names->owner.uid = XPRT_APP_NO_UID;
	memset(names->owner.comm, 0, sizeof(names->owner.comm));
	names->owner.cgroup[0] = '\0';
	names->dev = 0;
	names->fileid = 0;
	names->mount = "";
	names->path = "";
	return names;
}

/* Add @file to what xprt_app_blank_names() returned. False if its mount is not known. */
bool xprt_app_name_file(struct xprt_app_names *names, const struct xprt_app_file *file)
{
	struct scratch *scratch = container_of(names, struct scratch, names);
	bool has_mount = file->sb && find_mount(file, &scratch->mount);

	names->dev = file->dev;
	names->fileid = file->fileid;
	if (has_mount)
		names->mount = scratch->mount.path;
	if (still_has_its_name(file))
		names->path = format_path(scratch->path, file->dentry,
					  has_mount ? &scratch->mount : NULL);
	return has_mount;
}

void xprt_app_paths_clear(void)
{
	xprt_cache_clear(&mounts);
}

int xprt_app_paths_init(void)
{
	scratches = alloc_percpu(struct scratch);
	if (!scratches)
		return -ENOMEM;
	return xprt_cache_init(&mounts, NR_MOUNTS, sizeof(struct mount_point));
}

void xprt_app_paths_free(void)
{
	xprt_cache_free(&mounts);
	free_percpu(scratches);
	scratches = NULL;
}
