/* SPDX-License-Identifier: GPL-2.0 */
/* The module's op and conn events without the module. In a build without BPF, both calls fail. */
#ifndef SOURCE_BPF_BPF_H
#define SOURCE_BPF_BPF_H

#include "source/source.h"

/* With this at 0, the kernel accepts a kprobe and never runs it. */
#define KPROBES_SWITCH "/sys/kernel/debug/kprobes/enabled"
#define KPROBES_ARE_OFF "kprobes are switched off; write 1 to " KPROBES_SWITCH

struct source *source_open_bpf(const struct source_config *config, struct error *err);

/* Load and attach the programs, and remove them again. @notice says what would be missing. */
int source_check_bpf(struct error *notice, struct error *err);

extern const bool source_has_bpf;

#endif
