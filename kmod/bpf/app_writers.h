/* SPDX-License-Identifier: GPL-2.0 */
/* Who last wrote through each open file, by its NFS open context. See kmod/app/owner.c. */
#ifndef XPRT_BPF_APP_WRITERS_H
#define XPRT_BPF_APP_WRITERS_H

#include "names.h"

#define WRITER_FRESH_NS 1000000000

struct writer {
	const void *inode;
	const void *mnt;
	s64 seen_at;
	struct xprt_bpf_owner owner;
	u32 gaps;
	u32 cgroup_len;
	char cgroup[XPRT_APP_CGROUP_SIZE];
};

/* The loader sizes it. */
struct {
	__uint(type, BPF_MAP_TYPE_LRU_HASH);
	__type(key, u64);
	__type(value, struct writer);
} writers SEC(".maps");

/* The current thread is about to dirty pages of @file, an NFS file. */
static __noinline int remember_writer(const void *file)
{
	u64 context = READ(file, file, context);
	const void *inode = READ_POINTER(file, file, inode);
	struct writer *writer = bpf_map_lookup_elem(&writers, &context);
	s64 now = (s64)bpf_ktime_get_ns();
	struct xprt_bpf_app *record;

	if (writer && writer->inode == inode && now - writer->seen_at < WRITER_FRESH_NS &&
	    writer->owner.tgid == (s32)(bpf_get_current_pid_tgid() >> 32))
		return 0;
	record = scratch_record();
	if (!record || current_flags() & PF_KTHREAD)
		return 0;
	record->text_len = 0;
	record->gaps = XPRT_BPF_NO_CGROUP;
	add_current_owner(record);

	/* The entry is too large for the stack, so it is built in the unused half of the text. */
	writer = (void *)(record->text + XPRT_BPF_TEXT_SIZE / 2);
	writer->inode = inode;
	writer->mnt = READ_POINTER(file, file, mnt);
	writer->seen_at = now;
	writer->owner = record->owner;
	writer->gaps = record->gaps;
	writer->cgroup_len = record->text_len;
	bpf_probe_read_kernel(writer->cgroup, sizeof(writer->cgroup), record->text);
	bpf_map_update_elem(&writers, &context, writer, BPF_ANY);
	return 0;
}

/* NULL if no write to @inode through @context was seen. */
static __always_inline const struct writer *recall_writer(const void *context, const void *inode)
{
	const struct writer *writer = bpf_map_lookup_elem(&writers, &context);

	return writer && writer->inode == inode ? writer : NULL;
}

static __always_inline void add_writer(struct xprt_bpf_app *record, const struct writer *writer)
{
	record->owner = writer->owner;
	record->gaps = (record->gaps & ~XPRT_BPF_NO_CGROUP) | writer->gaps;
	add_bytes(record, writer->cgroup, writer->cgroup_len);
	record->cgroup_end = record->text_len;
}

#endif
