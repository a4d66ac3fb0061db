// SPDX-License-Identifier: GPL-2.0
/* Finds the threads that sleep in NFS, from their kernel stacks in /proc. */
#include <fcntl.h>

#include "source/listing/records.h"
#include "source/text/scan.h"
#include "util/alloc.h"
#include "util/file.h"

struct meaning {
	const char *function; /* or the start of its name */
	const char *word;
};

/* The outermost frame that is here tells what the thread asked for. */
static const struct meaning ops[] = {
	{ "nfsd_dispatch", "serve" },
	{ "nfs_file_read", "read" },
	{ "nfs_file_splice", "read" },
	{ "nfs_file_write", "write" },
	{ "nfs_file_fsync", "fsync" },
	{ "path_openat", "open" },
	{ "nfs_file_flush", "close" },
	{ "nfs4_file_flush", "close" },
	{ "nfs_file_release", "close" },
	{ "vfs_statx", "stat" },
	{ "nfs_getattr", "stat" },
	{ "nfs_lookup", "lookup" },
	{ "nfs_readdir", "readdir" },
	{ "nfs_lock", "lock" },
	{ "nfs_flock", "lock" },
	{ "nfs_mkdir", "create" },
	{ "nfs_create", "create" },
	{ "nfs_symlink", "create" },
	{ "nfs_unlink", "remove" },
	{ "nfs_rmdir", "remove" },
	{ "nfs_rename", "rename" },
	{ "nfs_setattr", "setattr" },
	{ "handle_mm_fault", "fault" },

	/* A caller that ends in one of these leaves no frame of its own. */
	{ "nfs_file_direct_read", "read" },
	{ "nfs_file_direct_write", "write" },
	{ "do_setlk", "lock" },
	{ 0 },
};

/* The innermost frame that is here tells what it waits for. */
static const struct meaning waits[] = {
	{ "nfs4_wait_clnt_recover", "recovery" },
	{ "gss_create_upcall", "upcall" },
	{ "gss_cred_init", "upcall" },
	{ "nfs_idmap_", "upcall" },
	{ "balance_dirty_pages", "throttle" },
	{ "folio_wait_writeback", "writeback" },
	{ "wait_on_page_writeback", "writeback" },
	{ "wait_on_commit", "writeback" },
	{ "__nfs_commit_inode", "writeback" },
	{ "rwsem_down_", "lock" },
	{ "locks_lock_inode_wait", "lock" },
	{ "nlmclnt_wait", "lock" },
	{ "nlmclnt_block", "lock" },
	{ "rpc_wait_bit_killable", "rpc" },
	{ "__rpc_execute", "rpc" },
	{ "nfs_direct_wait", "rpc" },
	{ "nfs_file_direct_", "rpc" },
	{ "nfs4_delay", "backoff" },
	{ "nfs4_handle_exception", "backoff" },
	{ "nfs3_rpc_wrapper", "backoff" },
	{ "nfs4_retry_setlk", "lock" },
	{ "nfs4_proc_lock", "lock" },
	{ 0 },
};

static const char *meaning_of(const struct meaning *table, struct span function)
{
	while (table->function && !span_starts(function, table->function))
		table++;
	return table->word;
}

static bool is_nfs_function(struct span function)
{
	while (scan_literal(&function, "_"))
		;
	return span_starts(function, "nfs") || span_starts(function, "nlmclnt_") ||
	       span_starts(function, "pnfs_") || span_starts(function, "do_setlk");
}

/* The lines are like "[<0>] nfs_file_read+0x6d/0xa0 [nfs]", innermost first. */
static void read_stack(struct listed_thread *thread, struct span stack)
{
	while (stack.len) {
		struct span line = span_after(span_take(&stack, '\n'), "] ");
		struct span function = span_take(&line, '+');
		const char *op = meaning_of(ops, function);
		const char *wait = meaning_of(waits, function);

		if (op)
			snprintf(thread->op, sizeof(thread->op), "%s", op);
		if (wait && !*thread->wait)
			snprintf(thread->wait, sizeof(thread->wait), "%s", wait);
		if (!*thread->function && is_nfs_function(function))
			span_copy(thread->function, sizeof(thread->function),
				  span_take(&function, '.'));
	}
	if (!*thread->wait)
		strcpy(thread->wait, "client");
}

static struct span read_about(s32 tgid, s32 pid, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/%d/task/%d/%s", tgid, pid, name);
	return file_read_at(AT_FDCWD, path);
}

static struct span value_of(struct span text, const char *key)
{
	text = span_after(text, key);
	return span_take(&text, '\n');
}

static u64 number_of(struct span text, const char *key)
{
	u64 number = 0;

	text = value_of(text, key);
	scan_decimal(&text, &number);
	return number;
}

static u64 switches_in(struct span status)
{
	return number_of(status, "\nvoluntary_ctxt_switches:\t") +
	       number_of(status, "\nnonvoluntary_ctxt_switches:\t");
}

u64 thread_switches(s32 tgid, s32 pid)
{
	struct span status = read_about(tgid, pid, "status");
	u64 switches = span_has(status, "\nState:\tR") ? 0 : switches_in(status);

	free((char *)status.ptr);
	return switches;
}

/* Most waits in NFS are uninterruptible. Those for a lock or for gssd are not. */
static bool may_be_in_nfs(struct span status, s32 tgid, s32 pid)
{
	struct span wchan;
	bool found;

	if (!span_has(status, "\nState:\tS"))
		return span_has(status, "\nState:\tD");
	wchan = read_about(tgid, pid, "wchan");

	/* Before Linux 5.16, an x86 kernel without frame pointers says "0" for every thread. */
	found = span_is(wchan, "0") || is_nfs_function(wchan) || meaning_of(waits, wchan);
	free((char *)wchan.ptr);
	return found;
}

static bool describe(struct listed_thread *thread, s32 pid, struct span status)
{
	struct span text = read_about(thread->tgid, pid, "stack");

	read_stack(thread, text);
	free((char *)text.ptr);

	/* Of the kernel's own threads, which have no memory, only a busy nfsd is of interest. */
	if (!*thread->function ||
	    (!span_has(status, "\nVmSize:") && strcmp(thread->op, "serve") != 0))
		return false;
	thread->switches = switches_in(status);
	thread->uid = number_of(status, "\nUid:\t");
	span_copy(thread->comm, sizeof(thread->comm), value_of(status, "Name:\t"));
	text = read_about(thread->tgid, pid, "cgroup");
	span_copy(thread->cgroup, sizeof(thread->cgroup), value_of(text, "0::"));
	free((char *)text.ptr);
	return true;
}

static void list_thread(int fd, s32 tgid, s32 pid)
{
	struct span status = read_about(tgid, pid, "status");
	struct listed record;

	memset(&record, 0, sizeof(record));
	record.type = LISTED_THREAD;
	record.pid = pid;
	record.thread.tgid = tgid;
	if (may_be_in_nfs(status, tgid, pid) && describe(&record.thread, pid, status))
		write_all(fd, &record, sizeof(record));
	free((char *)status.ptr);
}

/* The next entry whose name is a number; NONE at the end. */
static s64 next_number(DIR *dir)
{
	const struct dirent *entry;

	while (dir && (entry = readdir(dir)))
		if (is_digit(*entry->d_name))
			return span_number(span_of(entry->d_name));
	if (dir)
		closedir(dir);
	return NONE;
}

void list_threads(int fd)
{
	DIR *processes = opendir("/proc");

	for (s64 tgid; (tgid = next_number(processes)) != NONE;) {
		char path[32];
		DIR *threads;

		snprintf(path, sizeof(path), "/proc/%d/task", (int)tgid);
		threads = opendir(path);
		for (s64 pid; (pid = next_number(threads)) != NONE;)
			list_thread(fd, (s32)tgid, (s32)pid);
	}
}
