/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF programs and the reader share: records, and memory that both map. */
#ifndef XPRT_BPF_RECORDS_H
#define XPRT_BPF_RECORDS_H

#include "kmod/fsm.h"

#define XPRT_BPF_COMM_SIZE 16
#define XPRT_BPF_PROGRAM_SIZE 16
#define XPRT_BPF_PROC_SIZE 32
#define XPRT_BPF_ADDR_SIZE 112 /* holds a struct sockaddr_un */

enum xprt_bpf_type {
	XPRT_BPF_CONN_REPORT,

	XPRT_BPF_BEGIN,
	XPRT_BPF_ALLOCATE,
	XPRT_BPF_SEND,
	XPRT_BPF_REPLY,
	XPRT_BPF_FREE,

	/* The reader makes these from sightings. */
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
	XPRT_BPF_NR_TYPES
};

/* It begins as a trace record does, once the reader has taken @cpu out of the flags' place. */
struct xprt_bpf_head {
	u16 type;
	u16 cpu;
	s32 pid;
	s64 ts;
	char comm[XPRT_BPF_COMM_SIZE];
};

/* The fields of request records are those of docs/reference/events.md. */
struct xprt_bpf_key {
	s32 xprt_id;
	u32 generation;
	s32 client_id;
	u32 task_id;
	u32 xid;
};

struct xprt_bpf_name {
	u32 version;
	char program[XPRT_BPF_PROGRAM_SIZE];
	char proc[XPRT_BPF_PROC_SIZE];
};

struct xprt_bpf_begin {
	struct xprt_bpf_head head;
	struct xprt_bpf_key key;
	struct xprt_bpf_name name;
};

struct xprt_bpf_allocate {
	struct xprt_bpf_head head;
	struct xprt_bpf_key key;
	u32 call_size;
	u32 reply_size;
	s32 status;
};

struct xprt_bpf_send {
	struct xprt_bpf_head head;
	struct xprt_bpf_key key;
	u32 bytes;
	s64 send_ns;
	u32 attempt;
	s32 credits_used;
	s32 credits_granted;
	s32 status;
};

struct xprt_bpf_reply {
	struct xprt_bpf_head head;
	struct xprt_bpf_key key;
	u32 bytes;
	s64 rtt_ns;
	s64 reply_ns;
};

struct xprt_bpf_pass {
	s64 queue_ns;
	s64 rtt_ns;
	s64 execute_ns;
	u32 bytes_sent;
	u32 bytes_received;
	u32 attempts;
	s32 status;
};

struct xprt_bpf_free {
	struct xprt_bpf_head head;
	struct xprt_bpf_key key;
	struct xprt_bpf_name name;
	struct xprt_bpf_pass pass;
	s64 total_ns;
	u32 transport;
	u16 final;
	u16 restart;
};

/* A transport as it was when something happened to it. */
struct xprt_bpf_conn_report {
	struct xprt_bpf_head head;
	struct xprt_fsm_view view;
	struct xprt_fsm_event event;
	u32 xprt_id;
	bool failed_setup;
	u8 addr[XPRT_BPF_ADDR_SIZE];
};

/* Sightings have a ring of their own, so that requests cannot crowd them out. */
enum xprt_bpf_ring {
	XPRT_BPF_RING_REQUESTS,
	XPRT_BPF_RING_CONNS,
	XPRT_BPF_NR_RINGS
};

/**
 * struct xprt_bpf_drops - the records for which a ring had no room
 * @count: all so far
 * @earliest: the time of the earliest since the reader last zeroed this
 */
struct xprt_bpf_drops {
	u64 count;
	s64 earliest;
};

/**
 * struct xprt_bpf_shared - the programs' global variables
 * @on: they record
 * @types: a bit for each type of request record that is wanted
 * @hold_ns: a request that takes no longer is discarded; 0 for none
 * @epoch: the reader raises it to have every transport sighted again
 * @blind_until: a pass that started by then may have been counted unseen
 * @reported_at: the time of the last sighting
 * @drops: for each ring
 */
struct xprt_bpf_shared {
	u32 on;
	u32 types;
	s64 hold_ns;
	u64 epoch;
	s64 blind_until;
	s64 reported_at;
	struct xprt_bpf_drops drops[XPRT_BPF_NR_RINGS];
};

/**
 * struct xprt_bpf_cpu - one CPU's variables, on a cache line of their own
 * @busy: records from this time on may be on their way to a ring; 0 if none
 * @discarded_events: the records of the requests that were too fast
 * @discarded_requests: those requests
 * @unused: padding
 */
struct xprt_bpf_cpu {
	s64 busy;
	u64 discarded_events;
	u64 discarded_requests;
	u64 unused[5];
};

#define XPRT_BPF_HELD_BITS 11
#define XPRT_BPF_NR_HELD BIT(XPRT_BPF_HELD_BITS)

/* In the state of a held request, beside a bit for each type of record in it. */
#define XPRT_BPF_RELEASED 0x80
#define XPRT_BPF_SERIAL_SHIFT 8

/**
 * struct xprt_bpf_held - the records of a request that may yet prove fast
 * @task: the owner, from its begin to its end; 0 if there is none
 * @state: changes atomically, and never comes back to a value that has a begin
 * @begin: a record
 * @allocate: a record
 * @send: a record
 * @reply: a record
 *
 * Whoever sets XPRT_BPF_RELEASED answers for the records that @state has at
 * that moment. That is a program that runs for the request, or the reader,
 * which must copy them first: the request can end at any time.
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
