/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What an application has asked for, and what its thread is sleeping for.
 */
#ifndef XPRT_TRACE_SHARED_APP_RULES_H
#define XPRT_TRACE_SHARED_APP_RULES_H

#include <xprt_trace.h>

/* Sizes of the texts in xprt_app records, with their NUL. */
#define XPRT_APP_CGROUP_SIZE	256
#define XPRT_APP_MOUNT_SIZE	256
#define XPRT_APP_PATH_SIZE	512
#define XPRT_APP_QUEUE_SIZE	32

/* The first six are the waits that records name. */
enum xprt_app_sleep {
	XPRT_APP_SLEEP_BACKOFF		= XPRT_APP_WAIT_BACKOFF,
	XPRT_APP_SLEEP_LOCK		= XPRT_APP_WAIT_LOCK,
	XPRT_APP_SLEEP_RECOVERY		= XPRT_APP_WAIT_RECOVERY,
	XPRT_APP_SLEEP_THROTTLE		= XPRT_APP_WAIT_THROTTLE,
	XPRT_APP_SLEEP_WRITEBACK	= XPRT_APP_WAIT_WRITEBACK,
	XPRT_APP_SLEEP_UPCALL		= XPRT_APP_WAIT_UPCALL,
	XPRT_APP_SLEEP_RWSEM,		/* a lock wait, whose holder may be known */
	XPRT_APP_SLEEP_NO_WAIT,		/* for its own request, or for memory */
	XPRT_APP_SLEEP_UNKNOWN,
};

/*
 * rule(prefix, sleep) applies to each function whose name has that prefix. The
 * innermost function that has a rule decides, and its first rule counts. A
 * function that may be inlined is listed together with its callers.
 */
#define XPRT_APP_SLEEPS(rule)						\
	rule("rpc_wait_bit_killable",		NO_WAIT)		\
	rule("__rpc_execute",			NO_WAIT)		\
	rule("nfs_file_direct_",		NO_WAIT)		\
	rule("__alloc_",			NO_WAIT)		\
	rule("mempool_alloc",			NO_WAIT)		\
	rule("try_to_free_",			NO_WAIT)		\
	rule("rtlock_",				NO_WAIT)		\
	rule("rt_spin_lock",			NO_WAIT)		\
	rule("balance_dirty_pages",		THROTTLE)		\
	rule("folio_wait_",			WRITEBACK)		\
	rule("__folio_lock",			WRITEBACK)		\
	rule("wait_on_page_",			WRITEBACK)		\
	rule("__wait_on_page_",			WRITEBACK)		\
	rule("__lock_page",			WRITEBACK)		\
	rule("generic_file_buffered_read",	WRITEBACK)		\
	rule("nfs_wait_on_request",		WRITEBACK)		\
	rule("nfs_lock_and_join_",		WRITEBACK)		\
	rule("nfs_iocounter_wait",		WRITEBACK)		\
	rule("nfs_writepages",			WRITEBACK)		\
	rule("wait_on_commit",			WRITEBACK)		\
	rule("__nfs_commit_inode",		WRITEBACK)		\
	rule("inode_dio_wait",			WRITEBACK)		\
	rule("__inode_dio_wait",		WRITEBACK)		\
	rule("rwsem_down_",			RWSEM)			\
	rule("rwbase_",				LOCK)			\
	rule("__rwbase_",			LOCK)			\
	rule("rt_mutex_",			LOCK)			\
	rule("__mutex_lock",			LOCK)			\
	rule("d_alloc_parallel",		LOCK)			\
	rule("__d_alloc_parallel",		LOCK)			\
	rule("locks_lock_inode_wait",		LOCK)			\
	rule("posix_lock_inode_wait",		LOCK)			\
	rule("flock_lock_inode_wait",		LOCK)			\
	rule("nfs4_retry_setlk",		LOCK)			\
	rule("nfs4_proc_lock",			LOCK)			\
	rule("nlmclnt_call",			RECOVERY)		\
	rule("nlmclnt_",			LOCK)			\
	rule("nfs4_wait_clnt_recover",		RECOVERY)		\
	rule("nfs4_client_recover_expired",	RECOVERY)		\
	rule("nfs_wait_on_delegation",		RECOVERY)		\
	rule("nfs4_delay",			BACKOFF)		\
	rule("nfs4_handle_exception",		BACKOFF)		\
	rule("nfs3_rpc_wrapper",		BACKOFF)		\
	rule("nfs3_proc_",			BACKOFF)		\
	rule("nfs3_do_create",			BACKOFF)		\
	rule("__nfs3_proc_",			BACKOFF)		\
	rule("gss_create_upcall",		UPCALL)			\
	rule("gss_cred_init",			UPCALL)			\
	rule("request_key",			UPCALL)			\
	rule("wait_for_key_construction",	UPCALL)			\
	rule("nfs_idmap_",			UPCALL)

/*
 * call(name, op) says what a system call asks for. Reads and writes are left
 * out: their probes name them, whichever system call made them.
 */
#define XPRT_APP_SYSCALLS(call) \
	call(openat, OPEN) call(openat2, OPEN) call(open_by_handle_at, OPEN) \
	call(execve, OPEN) call(execveat, OPEN) \
	call(close, CLOSE) call(close_range, CLOSE) call(dup3, CLOSE) \
	call(statx, STAT) call(newfstatat, STAT) call(fstat, STAT) \
	call(statfs, STAT) call(fstatfs, STAT) call(faccessat, STAT) \
	call(faccessat2, STAT) \
	call(getxattr, STAT) call(lgetxattr, STAT) call(fgetxattr, STAT) \
	call(listxattr, STAT) call(llistxattr, STAT) call(flistxattr, STAT) \
	call(lseek, STAT) \
	call(readlinkat, LOOKUP) call(chdir, LOOKUP) \
	call(mkdirat, CREATE) call(mknodat, CREATE) call(symlinkat, CREATE) \
	call(linkat, CREATE) \
	call(unlinkat, REMOVE) \
	call(renameat, RENAME) call(renameat2, RENAME) \
	call(fchmod, SETATTR) call(fchmodat, SETATTR) call(fchown, SETATTR) \
	call(fchownat, SETATTR) call(truncate, SETATTR) call(ftruncate, SETATTR) \
	call(utimensat, SETATTR) call(setxattr, SETATTR) call(lsetxattr, SETATTR) \
	call(fsetxattr, SETATTR) call(removexattr, SETATTR) call(lremovexattr, SETATTR) \
	call(fremovexattr, SETATTR) \
	call(fsync, FSYNC) call(fdatasync, FSYNC) call(msync, FSYNC) \
	call(sync_file_range, FSYNC) \
	call(fallocate, WRITE) call(copy_file_range, WRITE) \
	call(fadvise64, READ) call(readahead, READ)

/* Only where <asm/unistd.h> defines __NR_open. */
#define XPRT_APP_OLD_SYSCALLS(call) \
	call(open, OPEN) call(creat, OPEN) call(dup2, CLOSE) \
	call(stat, STAT) call(lstat, STAT) call(access, STAT) \
	call(readlink, LOOKUP) \
	call(mkdir, CREATE) call(mknod, CREATE) call(symlink, CREATE) \
	call(link, CREATE) \
	call(unlink, REMOVE) call(rmdir, REMOVE) call(rename, RENAME) \
	call(chmod, SETATTR) call(chown, SETATTR) call(lchown, SETATTR) \
	call(utime, SETATTR) call(utimes, SETATTR)

/* Is a record written when this wait begins too? These can last without any request. */
#define XPRT_APP_WAIT_IS_ANNOUNCED(kind)				\
	((kind) != XPRT_APP_WAIT_THROTTLE && (kind) != XPRT_APP_WAIT_WRITEBACK)

#endif /* XPRT_TRACE_SHARED_APP_RULES_H */
