/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the BPF programs send about calls and about a server's threads. The reader
 * makes xprt_app and xprt_wait events of it: it joins the parts of paths, hashes
 * file handles, and names the functions in stacks.
 */
#ifndef XPRT_BPF_APP_RECORDS_H
#define XPRT_BPF_APP_RECORDS_H

#include "app_rules.h"
#include "bpf_records.h"

#define XPRT_BPF_TEXT_SIZE	2048
#define XPRT_BPF_NR_FRAMES	20
#define XPRT_BPF_NR_WAKER_FRAMES 36

/* In a record's @gaps. */
#define XPRT_BPF_CGROUP_CUT	0x1	/* its outermost names are missing */
#define XPRT_BPF_PATH_CUT	0x2	/* likewise */
#define XPRT_BPF_NO_MOUNT	0x4	/* the path does not reach the mount's root */
#define XPRT_BPF_NO_PATH	0x8
#define XPRT_BPF_NO_CGROUP	0x10

struct xprt_bpf_owner {
	s32 tgid;
	u32 uid;
	char comm[XPRT_BPF_COMM_SIZE];
};

/*
 * A record of the type APP_BEGIN, APP_FILE, APP_REQUEST, APP_OPEN or WAIT_SERVED.
 * It ends after @text_len bytes of @text. That holds, in this order:
 *
 *	up to @cgroup_end	the names of a cgroup and its ancestors
 *	up to @file_end		those of a file and its directories, below its mount
 *	up to @mount_end	those of the mount point and its directories
 *	up to @text_len		a file handle
 *
 * Each name ends with a NUL, and the innermost comes first. An open task's
 * record has a struct xprt_bpf_open_task in place of the handle. A server's record
 * has the export's path in place of the cgroup's, and the device's name at the end.
 */
struct xprt_bpf_app {
	struct xprt_bpf_head head;
	u64 call_id;
	s64 age_ns;
	u64 fileid;
	u64 offset;
	struct xprt_bpf_owner owner;
	u32 op;
	u32 dev;
	s32 client_id;
	u32 task_id;
	u32 xid;
	u32 unused;
	s32 count;
	u32 gaps;
	u32 cgroup_end;
	u32 file_end;
	u32 mount_end;
	u32 text_len;
	char text[XPRT_BPF_TEXT_SIZE];
};

struct xprt_bpf_open_task {
	s32 xprt_id;
	u32 xid;
	u32 version;
	u32 flags;
	s32 submitter;
	char program[XPRT_BPF_SIZE_program];
	char proc[XPRT_BPF_SIZE_proc];
	char queue[XPRT_APP_QUEUE_SIZE];
};

/* A record of the type APP_END, or of the type APP_WAIT when the thread runs again. */
struct xprt_bpf_call_event {
	struct xprt_bpf_head head;
	u64 call_id;
	s64 status;
};

/* A record of the type APP_WAIT when the thread goes to sleep. */
struct xprt_bpf_sleep {
	struct xprt_bpf_head head;
	u64 call_id;
	u32 is_interruptible;
	s32 holder_pid; /* of the lock of the call's inode, whatever the sleep is for */
	char holder_comm[XPRT_BPF_COMM_SIZE];
	u64 frames[XPRT_BPF_NR_FRAMES]; /* the innermost first; 0 after the last */
};

/* A record of the type WAIT_SERVER. Only that of a wake-up includes @frames. */
struct xprt_bpf_server_wait {
	struct xprt_bpf_head head;
	s32 pid;
	u32 kind;
	s64 ns;
	u64 blames_current; /* the thread in @head had the CPU, or is the waker */
	u64 frames[XPRT_BPF_NR_WAKER_FRAMES];
};

#endif
