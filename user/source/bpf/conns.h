/* SPDX-License-Identifier: GPL-2.0 */
/* Turns the reports of transports, in time order, into the module's connection records. */
#ifndef SOURCE_BPF_CONNS_H
#define SOURCE_BPF_CONNS_H

#include "source/bpf/records.h"
#include "util/map.h"

/* The most that one report gives: state, close, start, reconnect, done and reinsert. */
#define CONNS_MAX_RECORDS 6

/* A zeroed table is empty. */
struct conns {
	struct map by_id;
	s64 blind_until; /* reports may be missing before this */
	s64 lost_until; /* records of any kind may be missing before this */
	struct conn_record records[CONNS_MAX_RECORDS];
	size_t nr_records;
};

/* @bytes are those of a socket address. */
void format_peer(char *text, size_t size, const u8 *bytes);

/* Replace @conns's records with those that follow from @report. */
void conns_apply_report(struct conns *conns, const struct xprt_bpf_conn_report *report);
void conns_clear(struct conns *conns);

#endif
