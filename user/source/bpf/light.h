/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF source's sums of requests, which kmod/bpf/light.c makes. */
#ifndef SOURCE_BPF_LIGHT_H
#define SOURCE_BPF_LIGHT_H

#include "source/bpf/programs.h"

/* The last moment of the last slice that is over at @ts. */
s64 light_slices_end(const struct programs *programs, s64 ts);

/* Move the entries of the slices that are over at @limit from the CPUs' tables to the rings. */
void light_take_sums(struct programs *programs, s64 limit);

#endif
