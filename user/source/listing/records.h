/* SPDX-License-Identifier: GPL-2.0 */
/* The records of xprt_listed, and where each kind comes from. An unknown text is empty. */
#ifndef SOURCE_LISTING_RECORDS_H
#define SOURCE_LISTING_RECORDS_H

#include <stdio.h>

#include "source/format.h"

enum listed_kind {
	LISTED_TASK,
	LISTED_THREAD,
	LISTED_WAKE,
	LISTED_CALL,
	LISTED_PORT,
	NR_LISTED_KINDS,
};

struct listed_task {
	s32 client_id;
	u32 task_id;
	u32 xid; /* 0 if it has none yet */
	u32 flags;
	s32 status;
	u32 version;
	char progname[16];
	char procname[32];
	char q_name[32];
	char action[48];
	char netid[8];
	char addr[48];
	char port[8];
};

struct listed_thread {
	s64 age_ns; /* it has slept for at least this long */
	u64 switches; /* how often it has left a CPU */
	s32 tgid;
	u32 uid;
	char comm[16];
	char op[16];
	char wait[16];
	char function[48];
	char cgroup[192];
};

struct listed_wake {
	s32 tgid;
};

struct listed_call {
	s64 age_ns;
	u32 xid;
	u32 prog;
	u32 version;
	u32 proc;
	char addr[48];
	char port[8];
	char ops[64];
};

struct listed_port {
	u32 increase; /* since the last look */
	u32 port;
	char device[32];
	char counter[32];
};

/* It starts as every trace record does. Until it is yielded, @type is an enum listed_kind. */
struct listed {
	u16 type;
	u8 flags;
	u8 preempt_count;
	s32 pid;
	union {
		struct listed_task task;
		struct listed_thread thread;
		struct listed_wake wake;
		struct listed_call call;
		struct listed_port port;
	};
};

struct listed_set {
	struct listed *at;
	size_t count;
};

/* records.c. The event for @record, which gets its id; its type is NULL if it is not wanted. */
void listed_add_format(struct format_table *formats, enum listed_kind kind);
struct event listed_event(struct format_table *formats, struct listed *record, s64 ts);

/*
 * task_list.c. A task list has the lines of debugfs's files "tasks". Where a client's
 * transport is known, a line "client ID NETID ADDRESS PORT" comes before them.
 */
void task_list_parse(struct span text, struct listed_set *tasks);
bool is_task_line(struct span line);

/* Write the "client" line, given the directory's name and the transport's file "info". */
void task_list_put_client(FILE *to, struct span id, struct span info);

/* The list of the directory sunrpc at @path below @dir, for the caller to free. */
struct span task_list_read_directory(int dir, const char *path);

/* These ask the running kernel, and can sleep for ever. They write records to @fd. */
void list_threads(int fd);
void list_calls(int fd);

/* ports.c. A zeroed set has no counters. */
struct port_counters {
	struct port_counter *at;
	size_t count;
};

void ports_open(struct port_counters *ports);
void ports_close(struct port_counters *ports);

/* Add a record for each counter that has risen. */
void ports_check(struct port_counters *ports, struct listed_set *records);

/* 0 if the thread has gone. */
u64 thread_switches(s32 tgid, s32 pid);

#endif
