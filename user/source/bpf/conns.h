/* SPDX-License-Identifier: GPL-2.0 */
/* Turns sightings of transports, in time order, into the module's connection records. */
#ifndef SOURCE_BPF_CONNS_H
#define SOURCE_BPF_CONNS_H

#include "source/bpf/records.h"
#include "util/map.h"

/* The most that one sighting gives: state, close, start, reconnect, done and reinsert. */
#define CONNS_MAX_RECORDS 6

/* A zeroed table is empty. */
struct conns {
	struct map by_id;
	s64 blind_until; /* sightings may be missing before this */
	s64 lost_until; /* some records may be */
	struct conn_record records[CONNS_MAX_RECORDS];
	size_t nr_records;
};

/* Replace @conns's records with those that follow from @seen. */
void conns_apply_report(struct conns *conns, const struct xprt_bpf_conn_report *report);
void conns_clear(struct conns *conns);

#endif
