/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs and the reader share: records, and memory that both map. */
#ifndef XPRT_BPF_RECORDS_H
#define XPRT_BPF_RECORDS_H

#include "bpf_members.h"
#include "events.h"
#include "fsm.h"

#define XPRT_BPF_COMM_SIZE 16
#define XPRT_BPF_SIZE_program 16
#define XPRT_BPF_SIZE_proc 32
#define XPRT_BPF_ADDR_SIZE 112 /* holds a struct sockaddr_un */

enum xprt_bpf_type {
	XPRT_BPF_CONN_REPORT,

	XPRT_BPF_BEGIN,
	XPRT_BPF_ALLOCATE,
	XPRT_BPF_SEND,
	XPRT_BPF_REPLY,
	XPRT_BPF_FREE,
	XPRT_BPF_SUM,

	/* The reader completes these: see bpf_app_records.h. */
	XPRT_BPF_APP_BEGIN,
	XPRT_BPF_APP_FILE,
	XPRT_BPF_APP_WAIT,
	XPRT_BPF_APP_END,
	XPRT_BPF_APP_REQUEST,
	XPRT_BPF_APP_OPEN,
	XPRT_BPF_WAIT_SERVER,
	XPRT_BPF_WAIT_SERVED,

	/* The reader makes these from the reports. */
	XPRT_BPF_CONNECT,
	XPRT_BPF_CLOSE,
	XPRT_BPF_DESTROY,
	XPRT_BPF_CREATE,
	XPRT_BPF_START,
	XPRT_BPF_DONE,
	XPRT_BPF_RECONNECT,
	XPRT_BPF_REMOVE,
	XPRT_BPF_REINSERT,
	XPRT_BPF_QP_EVENT,
	XPRT_BPF_STATE,

	XPRT_BPF_LOSS, /* only within the reader */
	XPRT_BPF_NR_TYPES
};

/* A format's id is this number times 256, plus the type. No kernel has so many events. */
#define XPRT_BPF_ID_HIGH 0xeb
#define XPRT_BPF_FORMAT_ID(type) (XPRT_BPF_ID_HIGH << 8 | (type))

/* It begins with the common fields of a little-endian trace record. */
struct xprt_bpf_head {
	u8 type;
	u8 id_high;
	u16 flags; /* always 0 */
	s32 pid;
	s64 ts;
	char comm[XPRT_BPF_COMM_SIZE];
	u32 cpu;
	u32 unused;
};

#define XPRT_BPF_INT(field)		s32 field
#define XPRT_BPF_UINT(field)		u32 field
#define XPRT_BPF_XID(field)		u32 field
#define XPRT_BPF_TRANSPORT(field)	u32 field
#define XPRT_BPF_NS(field)		s64 field
#define XPRT_BPF_STRING(field)		char field[XPRT_BPF_SIZE_##field]
#define XPRT_BPF_COMM(field)		char field[XPRT_BPF_COMM_SIZE]
#define XPRT_BPF_FIELD(event, type, field) XPRT_BPF_##type(field);

/* A request's records have the fields of the module's events. */
#define XPRT_BPF_RECORD(event)							\
	struct xprt_bpf_##event {						\
		struct xprt_bpf_head head;					\
		XPRT_TRACE_FIELDS(event, XPRT_BPF_FIELD, XPRT_BPF_FIELD)	\
	}

XPRT_BPF_RECORD(begin);
XPRT_BPF_RECORD(allocate);
XPRT_BPF_RECORD(send);
XPRT_BPF_RECORD(reply);
XPRT_BPF_RECORD(free);

/* A transport as it was when something happened to it. */
struct xprt_bpf_conn_report {
	struct xprt_bpf_head head;
	struct xprt_fsm_view view;
	struct xprt_fsm_event event;
	u32 xprt_id;
	bool failed_setup;
	bool late; /* the kernel has already applied this result of a connect */
	u8 addr[XPRT_BPF_ADDR_SIZE];
};

#define XPRT_BPF_NR_SUMS 256 /* for each CPU */
#define XPRT_BPF_SLICE_NS 100000000

/* The first three are addresses. @bucket is 0 for a slow request. */
struct xprt_bpf_sum_key {
	u64 xprt;
	u64 proc;
	u64 client;
	s32 owner;
	s32 status;
	u64 bucket;
};

/* As the kernel adds them to the mount's statistics. */
struct xprt_bpf_amounts {
	s64 total_ns;
	s64 queue_ns;
	s64 rtt_ns;
	s64 bytes_sent;
	s64 bytes_received;
};

/*
 * Requests that are alike: see kmod/bpf/light.c. @head has the time of the last
 * one's end, and the process that ended the first. @task_id and @xid are the
 * first one's. @slice is 0 in an entry that is free.
 */
struct xprt_bpf_sum {
	struct xprt_bpf_head head;
	s64 slice;
	struct xprt_bpf_sum_key key;
	u64 count;
	struct xprt_bpf_amounts all;
	struct xprt_bpf_amounts slowest;
	s32 xprt_id;
	u32 generation;
	u32 transport;
	s32 client_id;
	u32 task_id;
	u32 xid;
	u32 version;
	u32 unused;
	char program[XPRT_BPF_SIZE_program];
	char proc[XPRT_BPF_SIZE_proc];
	u8 addr[XPRT_BPF_ADDR_SIZE];
};

/* Further CPUs share the rings, because each takes an RCU grace period to set up. */
#define XPRT_BPF_MAX_RINGS 32

/* What can be full. Reports have a ring of their own, so that requests cannot crowd them out. */
enum xprt_bpf_store {
	XPRT_BPF_REQUEST_RING,
	XPRT_BPF_REPORT_RING,
	XPRT_BPF_TABLES,
	XPRT_BPF_UNSEEN_ENDS, /* no store: page faults whose end the kernel skipped */
	XPRT_BPF_NR_STORES
};

/**
 * struct xprt_bpf_drops - the records for which a ring or table had no room
 * @count: all so far
 * @earliest: the time of the earliest since the reader last zeroed this
 */
struct xprt_bpf_drops {
	u64 count;
	s64 earliest;
};

#define XPRT_BPF_NR_SYSCALLS 1024

/**
 * struct xprt_bpf_shared - the programs' global variables
 * @on: they record
 * @types: a bit for each type of request record that is wanted
 * @hold_ns: a request that takes no longer is discarded; 0 for none
 * @slow_ns: with --light, a request that takes longer is not added to others
 * @started_at: when the first slice of time began
 * @epoch: the reader raises it to have every transport reported again
 * @blind_until: a pass that started by then may have been counted unseen
 * @reported_at: the time of the last report of a transport
 * @follows_calls: all the programs for calls are attached
 * @follows_faults: and so is the one at the end of a page fault
 * @syscall_ops: for each system call, its enum xprt_app_op plus 1; or 0
 * @drops: for each enum xprt_bpf_store
 * @members: where the kernel has each enum xprt_bpf_member_id
 */
struct xprt_bpf_shared {
	u32 on;
	u32 types;
	s64 hold_ns;
	s64 slow_ns;
	s64 started_at;
	u64 epoch;
	s64 blind_until;
	s64 reported_at;
	u32 follows_calls;
	u32 follows_faults;
	u8 syscall_ops[XPRT_BPF_NR_SYSCALLS];
	struct xprt_bpf_drops drops[XPRT_BPF_NR_STORES];
	struct xprt_bpf_member members[XPRT_BPF_NR_MEMBERS];
};

/**
 * struct xprt_bpf_cpu - one CPU's variables, on a cache line of their own
 * @busy: records from this time on may be on their way to a ring; 0 if none
 * @discarded_events: the records of the requests that were too fast
 * @discarded_requests: those requests
 * @nr_calls: how many call ids it has given out
 * @unused: padding
 */
struct xprt_bpf_cpu {
	s64 busy;
	u64 discarded_events;
	u64 discarded_requests;
	u64 nr_calls;
	u64 unused[4];
};

#define XPRT_BPF_HELD_BITS 11
#define XPRT_BPF_NR_HELD BIT(XPRT_BPF_HELD_BITS)

/* In the state of a held request, beside a bit for each type of record in it. */
#define XPRT_BPF_RELEASED 0x80
#define XPRT_BPF_SERIAL_SHIFT 8

/**
 * struct xprt_bpf_held - the records of a request that may yet prove fast
 * @task: the owner, from its begin to its end; 0 if there is none
 * @state: a serial number and the bits above; it changes atomically
 * @begin: a record
 * @allocate: a record
 * @send: a record
 * @reply: a record
 *
 * Whoever sets XPRT_BPF_RELEASED must output the records that @state lists at
 * that moment. That is a program that runs for the request, or the reader. The
 * reader copies them first, because the request can end at any time.
 */
struct xprt_bpf_held {
	u64 task;
	u64 state;
	struct xprt_bpf_begin begin;
	struct xprt_bpf_allocate allocate;
	struct xprt_bpf_send send;
	struct xprt_bpf_reply reply;
};

#endif
