/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Who a call or request is for, and which file it concerns.
 */
#ifndef XPRT_TRACE_APP_NAMES_H
#define XPRT_TRACE_APP_NAMES_H

#include <linux/fs.h>
#include <linux/sched.h>

#include "shared/app_rules.h"

/**
 * struct xprt_app_file - a file as a probe saw it
 * @mnt: through which it was reached, or NULL
 * @sb: its superblock; NULL if there is no file
 * @inode: NULL if the name does not exist
 * @dentry: its name, or NULL
 * @name_hash: that dentry's, to notice that it has been renamed or reused
 * @fileid: 0 without an inode
 * @dev: of @sb
 *
 * No reference is held. After the probe, the pointers are only compared, or
 * followed with nofault reads.
 */
struct xprt_app_file {
	const struct vfsmount		*mnt;
	const struct super_block	*sb;
	const struct inode		*inode;
	const struct dentry		*dentry;
	u64				name_hash;
	u64				fileid;
	dev_t				dev;
};

struct xprt_app_owner {
	pid_t	tgid;
	uid_t	uid;
	char	comm[TASK_COMM_LEN];
	char	cgroup[XPRT_APP_CGROUP_SIZE];
};

/* What a record says of its owner and its file. */
struct xprt_app_names {
	struct xprt_app_owner	owner;
	dev_t			dev;
	u64			fileid;
	const char		*mount;
	const char		*path;
};

/* The part of a file that a READ, WRITE or COMMIT covers. */
struct xprt_app_range {
	u32	fhandle;
	u64	offset;
	s32	count;
};

/* What xprt_app_open says of a task beside its names. */
struct xprt_app_open_task {
	s32	xprt_id;
	u32	xid;
	char	queue[XPRT_APP_QUEUE_SIZE];
};

/* owner.c */
void xprt_app_owner_of(struct xprt_app_owner *owner, struct task_struct *task);
void xprt_app_remember_writer(const struct file *file);
bool xprt_app_recall_writer(const void *context, const struct inode *inode,
			    struct xprt_app_owner *owner, const struct vfsmount **mnt);
void xprt_app_writers_clear(void);
int xprt_app_writers_init(void);
void xprt_app_writers_free(void);

/* path.c */
void xprt_app_file_set(struct xprt_app_file *file, const struct vfsmount *mnt,
		       const struct dentry *dentry, const struct inode *inode);
bool xprt_app_mount_is_fresh(const struct vfsmount *mnt, const struct super_block *sb);
void xprt_app_learn_mount(const struct vfsmount *mnt);
void xprt_app_forget_mounts(const struct super_block *sb);
struct xprt_app_names *xprt_app_blank_names(void);
bool xprt_app_name_file(struct xprt_app_names *names, const struct xprt_app_file *file);
void xprt_app_paths_clear(void);
int xprt_app_paths_init(void);
void xprt_app_paths_free(void);

#endif /* XPRT_TRACE_APP_NAMES_H */
