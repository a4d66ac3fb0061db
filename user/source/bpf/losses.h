/* SPDX-License-Identifier: GPL-2.0 */
/* Why the BPF source lost events, and what helps. */
#ifndef SOURCE_BPF_LOSSES_H
#define SOURCE_BPF_LOSSES_H

#include "kmod/shared/bpf_records.h"
#include "util/error.h"

struct loss_counts {
	u64 no_room[XPRT_BPF_NR_STORES];
	u64 skipped; /* runs that the kernel left out */
};

/* Replace @why with one line that gives each cause, its count and its remedy. */
void losses_explain(const struct loss_counts *lost, struct error *why);

#endif
