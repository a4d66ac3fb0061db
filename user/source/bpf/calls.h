/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what the programs send about calls into the module's xprt_app records. */
#ifndef SOURCE_BPF_CALLS_H
#define SOURCE_BPF_CALLS_H

#include "source/bpf/records.h"
#include "source/bpf/symbols.h"
#include "util/map.h"

struct calls {
	struct map by_id; /* those that are in a wait, or that a sleep has ended */
	struct symbols symbols;
	struct app_record record;
};

/* Also fills in @shared's table of system calls. */
void calls_init(struct calls *calls, struct xprt_bpf_shared *shared);
void calls_clear(struct calls *calls);

/* Make @calls->record from a record of the programs. Returns its size, or 0 if none follows. */
u32 calls_apply(struct calls *calls, const struct xprt_bpf_head *head, u32 size);

#endif
