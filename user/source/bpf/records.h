/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF source's records, and their formats as tracefs would give them. */
#ifndef SOURCE_BPF_RECORDS_H
#define SOURCE_BPF_RECORDS_H

#include "kmod/shared/bpf_app_records.h"
#include "source/source.h"

#define REQUEST_TYPES (BIT(XPRT_BPF_FREE + 1) - BIT(XPRT_BPF_BEGIN))
#define APP_TYPES (BIT(XPRT_BPF_APP_OPEN + 1) - BIT(XPRT_BPF_APP_BEGIN))
#define WAIT_TYPES (BIT(XPRT_BPF_WAIT_SERVER) | BIT(XPRT_BPF_WAIT_SERVED))

/* Any connection record. Each type's format names the members that count. */
struct conn_record {
	struct xprt_bpf_head head;
	s32 xprt_id;
	u32 generation;
	u32 transport;
	s32 status;
	s64 gap_ns;
	u32 kind;
	u32 code;
	u32 vendor_err;
	s32 detail;
	u8 cause;
	u8 connected;
	u8 failed_setup;
	char peer[XPRT_BPF_ADDR_SIZE];
};

/* Where a text lies in its record, as in the kernel's __data_loc. */
struct text_loc {
	u16 offset;
	u16 size;
};

/* Any xprt_app or xprt_wait record, likewise. It ends with its last text. */
struct app_record {
	struct xprt_bpf_head head;
	u64 call_id;
	s64 age_ns;
	s64 ns;
	u64 fileid;
	u64 offset;
	u32 op;
	u32 kind;
	s32 status;
	u32 dev;
	s32 tgid;
	u32 uid;
	s32 holder_pid;
	s32 pid;
	s32 other_pid;
	s32 xprt_id;
	s32 client_id;
	u32 task_id;
	u32 xid;
	u32 version;
	u32 flags;
	u32 fhandle;
	s32 count;
	char comm[XPRT_BPF_COMM_SIZE];
	char holder_comm[XPRT_BPF_COMM_SIZE];
	char other_comm[XPRT_BPF_COMM_SIZE];
	struct text_loc cgroup, mount, path, program, proc, queue, device, export;
	u32 text_len;
	char text[XPRT_BPF_TEXT_SIZE];
};

/* All numbers are then 0, and all texts are empty. */
void record_start(struct app_record *rec, const struct xprt_bpf_head *head);
struct text_loc record_add_text(struct app_record *rec, const char *text);

static inline u32 record_size(const struct app_record *rec)
{
	return offsetof(struct app_record, text) + rec->text_len;
}

/* Add the formats of those of @config's events that exist here. Returns a bit for each type. */
u32 records_add_formats(struct format_table *table, const struct source_config *config);

#endif
