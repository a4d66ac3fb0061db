/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Putting an owner, a cgroup and a path into a record. The record is built in
 * the CPU's scratch memory, so only programs that cannot be preempted use this.
 *
 * The functions with loops are global, so that the verifier follows them once.
 */
#ifndef XPRT_BPF_NAMES_H
#define XPRT_BPF_NAMES_H

#include "kmod/shared/bpf_app_records.h"
#include "output.h"

#define TASK_INTERRUPTIBLE 0x1
#define TASK_DEAD	0x80
#define TASK_WAKEKILL	0x100

#define PF_EXITING	0x4
#define PF_IO_WORKER	0x10
#define PF_MEMALLOC	0x800
#define PF_KTHREAD	0x200000

#define NAME_SIZE	256
#define MAX_CGROUP_DEPTH 12
#define MAX_PATH_DEPTH	40
#define MAX_PATH_LEN	(XPRT_APP_PATH_SIZE - sizeof("..."))

/* A name may begin anywhere below this. */
#define TEXT_MASK	(XPRT_BPF_TEXT_SIZE / 2 - 1)

/* No reference is held, so all three are followed only with reads that cannot fault. */
struct file_ref {
	const void *mnt; /* may be NULL, as may the next two */
	const void *dentry;
	const void *inode;
	u64 name_hash; /* shows that the dentry has been renamed or reused */
	u64 fileid;
	u64 dev;
};

struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct xprt_bpf_app);
} scratch SEC(".maps");

/* For a file whose mount is not known: the last one that was seen of each device. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__uint(max_entries, 1024);
	__type(key, u64);
	__type(value, u64);
} mounts SEC(".maps");

static __always_inline const void *current_task(void)
{
	return (const void *)bpf_get_current_task();
}

static __always_inline u32 current_flags(void)
{
	return READ(current_task(), task_struct, flags);
}

static __always_inline struct xprt_bpf_app *scratch_record(void)
{
	u32 zero = 0;

	return bpf_map_lookup_elem(&scratch, &zero);
}

/* A record with no owner and no file. */
static __always_inline struct xprt_bpf_app *blank_record(const struct run *run, u8 type)
{
	struct xprt_bpf_app *record = scratch_record();

	if (!record)
		return NULL;
	__builtin_memset(record, 0, __builtin_offsetof(struct xprt_bpf_app, text));
	record->head = run->head;
	record->head.type = type;
	record->owner.tgid = XPRT_TRACE_NO_ID;
	record->owner.uid = XPRT_APP_NO_UID;
	record->count = -1;
	record->gaps = XPRT_BPF_NO_CGROUP | XPRT_BPF_NO_PATH | XPRT_BPF_NO_MOUNT;
	return record;
}

static __always_inline void output_app_record(struct xprt_bpf_app *record)
{
	output_record(&record->head, __builtin_offsetof(struct xprt_bpf_app, text) +
				     (READ_ONCE(record->text_len) & (XPRT_BPF_TEXT_SIZE - 1)));
}

/* False, with nothing added, if the name cannot be read or would end beyond @limit. */
static __always_inline bool add_name(struct xprt_bpf_app *record, const void *name, u32 limit)
{
	char *end = record->text + (READ_ONCE(record->text_len) & TEXT_MASK);
	long len = bpf_probe_read_kernel_str(end, NAME_SIZE, name);

	if (len <= 0 || READ_ONCE(record->text_len) + len > limit)
		return false;
	WRITE_ONCE(record->text_len, READ_ONCE(record->text_len) + len);
	return true;
}

/* @size is below NAME_SIZE. */
static __always_inline void add_bytes(struct xprt_bpf_app *record, const void *bytes, u32 size)
{
	size &= NAME_SIZE - 1;
	if (!bpf_probe_read_kernel(record->text + (READ_ONCE(record->text_len) & TEXT_MASK), size,
				   bytes))
		record->text_len += size;
}

/* The task's group in the version 2 hierarchy. The text must still be empty. */
__noinline int add_cgroup(u64 task)
{
	const void *groups = READ_POINTER((const void *)task, task_struct, cgroups);
	const void *node = READ_POINTER(READ_POINTER(groups, css_set, cgroup), cgroup, node);
	struct xprt_bpf_app *record = scratch_record();

	if (!record || !node)
		return 0;
	record->gaps = (record->gaps & ~XPRT_BPF_NO_CGROUP) | XPRT_BPF_CGROUP_CUT;
	for (int i = 0; i < MAX_CGROUP_DEPTH; i++) {
		const void *parent = READ_POINTER(node, kernfs_node, parent);

		if (!parent) {
			record->gaps &= ~XPRT_BPF_CGROUP_CUT;
			break;
		}
		if (!add_name(record, READ_POINTER(node, kernfs_node, name),
			      XPRT_APP_CGROUP_SIZE - sizeof("...")))
			break;
		node = parent;
	}
	record->cgroup_end = READ_ONCE(record->text_len);
	return 0;
}

static __always_inline void add_current_owner(struct xprt_bpf_app *record)
{
	record->owner.tgid = (s32)(bpf_get_current_pid_tgid() >> 32);
	record->owner.uid = READ(READ_POINTER(current_task(), task_struct, cred), cred, fsuid);
	bpf_get_current_comm(record->owner.comm, sizeof(record->owner.comm));
	add_cgroup((u64)current_task());
}

/* From a dentry up to the root of the mount namespace. @vfsmount may be 0. */
__noinline int add_path(u64 vfsmount, u64 start)
{
	u32 offset = MEMBER(mount, vfsmount)->offset;
	struct xprt_bpf_app *record = scratch_record();
	const void *mount = (const void *)vfsmount - offset;
	const void *root = READ_POINTER((const void *)vfsmount, vfsmount, root);
	const void *dentry = (const void *)start;

	if (!record)
		return 0;
	record->gaps = (record->gaps & ~XPRT_BPF_NO_PATH) | XPRT_BPF_PATH_CUT;
	for (int i = 0; i < MAX_PATH_DEPTH; i++) {
		const void *parent;

		if (dentry != root) {
			parent = READ_POINTER(dentry, dentry, parent);
			if (parent == dentry ||
			    !add_name(record, READ_POINTER(dentry, dentry, name),
				      READ_ONCE(record->cgroup_end) + MAX_PATH_LEN))
				break;
			dentry = parent;
			continue;
		}
		if (READ_ONCE(record->gaps) & XPRT_BPF_NO_MOUNT)
			record->file_end = READ_ONCE(record->text_len);
		record->gaps &= ~XPRT_BPF_NO_MOUNT;
		parent = READ_POINTER(mount, mount, parent);
		if (parent == mount) {
			record->gaps &= ~XPRT_BPF_PATH_CUT;
			break;
		}
		dentry = READ_POINTER(mount, mount, point);
		mount = parent;
		root = READ_POINTER(mount + offset, vfsmount, root);
	}
	record->mount_end = READ_ONCE(record->text_len);
	return 0;
}

/* The caller gives a dentry, an inode or both. Without @mnt, the last one stays if it can. */
static __always_inline void set_file(struct file_ref *file, const void *mnt, const void *dentry,
				     const void *inode)
{
	const void *sb = dentry ? READ_POINTER(dentry, dentry, sb) : READ_POINTER(inode, inode, sb);
	u64 dev = READ(sb, super_block, dev);

	/* Any name of the inode will do. A directory has only one. */
	if (!dentry) {
		dentry = READ_POINTER(inode, inode, aliases);
		if (dentry)
			dentry -= MEMBER(dentry, alias)->offset;
	}
	if (mnt || dev != file->dev)
		file->mnt = mnt;
	file->dentry = dentry;
	file->inode = inode;
	file->name_hash = READ(dentry, dentry, hash);
	file->fileid = READ(inode, inode, number);
	file->dev = dev;
}

static __always_inline u64 mount_for(const struct file_ref *file)
{
	u64 dev = file->dev, mnt = (u64)file->mnt;
	u64 *last = bpf_map_lookup_elem(&mounts, &dev);

	if (mnt && !last)
		bpf_map_update_elem(&mounts, &dev, &mnt, BPF_ANY);
	if (!last)
		return mnt;

	/* It may have been unmounted since. */
	if (!mnt) {
		const void *sb = READ_POINTER((const void *)*last, vfsmount, sb);

		return READ(sb, super_block, dev) == dev ? *last : 0;
	}
	if (*last != mnt)
		*last = mnt;
	return mnt;
}

/* After the owner. */
static __always_inline void add_file(struct xprt_bpf_app *record, const struct file_ref *file)
{
	record->dev = file->dev;
	record->fileid = file->fileid;
	if (file->dentry && READ(file->dentry, dentry, hash) == file->name_hash)
		add_path(mount_for(file), (u64)file->dentry);
}

#endif
