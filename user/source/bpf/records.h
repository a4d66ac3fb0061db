/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF source's records, and their formats as tracefs would give them. */
#ifndef SOURCE_BPF_RECORDS_H
#define SOURCE_BPF_RECORDS_H

#include "kmod/shared/bpf_records.h"
#include "source/source.h"

#define REQUEST_TYPES (BIT(XPRT_BPF_FREE + 1) - BIT(XPRT_BPF_BEGIN))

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

/* Add the formats of those of @config's events that exist here. Returns a bit for each type. */
u32 records_add_formats(struct format_table *table, const struct source_config *config);

#endif
