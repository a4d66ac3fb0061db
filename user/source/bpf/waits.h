/* SPDX-License-Identifier: GPL-2.0 */
/* Turns what the programs send about a server's threads into the module's xprt_wait records. */
#ifndef SOURCE_BPF_WAITS_H
#define SOURCE_BPF_WAITS_H

#include "source/bpf/records.h"
#include "source/bpf/symbols.h"

struct waits {
	struct symbols symbols;
	struct app_record record;
};

void waits_init(struct waits *waits);

/* Make @waits->record from a record of the programs, and return its size. */
u32 waits_apply(struct waits *waits, const struct xprt_bpf_head *head, u32 size);

#endif
