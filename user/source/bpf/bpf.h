/* SPDX-License-Identifier: GPL-2.0 */
/* The module's op and conn events without the module. In a build without BPF, the calls fail. */
#ifndef SOURCE_BPF_BPF_H
#define SOURCE_BPF_BPF_H

#include "kmod/shared/bpf_records.h"
#include "source/source.h"

/* With this at 0, the kernel accepts a kprobe and never runs it. */
#define KPROBES_SWITCH "/sys/kernel/debug/kprobes/enabled"
#define KPROBES_ARE_OFF "kprobes are switched off; write 1 to " KPROBES_SWITCH

struct source *source_open_bpf(const struct source_config *config, struct error *err);

/* Whether the programs can give @event. The source ignores those that they cannot. */
bool source_bpf_has_event(const struct event_name *event);

/*
 * source_open_bpf() with sums in place of request events, for --light. A sum comes as an
 * EVENT_RECORD without a type, whose data is a struct bpf_sum.
 */
struct source *source_open_bpf_light(const struct source_config *config, struct error *err);

struct bpf_sum {
	const struct xprt_bpf_sum *sum;
	char peer[XPRT_BPF_ADDR_SIZE];
};

/* Load and attach the programs, and remove them again. @notice says what would be missing. */
int source_check_bpf(struct error *notice, struct error *err);

extern const bool source_has_bpf;

#endif
