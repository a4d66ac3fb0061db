/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF source needs from this machine. */
#ifndef SOURCE_BPF_HOST_H
#define SOURCE_BPF_HOST_H

#include "util/error.h"

struct btf;

/* Fails with the first thing that is missing, and its remedy. */
int host_check_bpf(struct error *err);

/* A number that changes when @module is loaded again; 0 unless it is built in or has started. */
u64 host_module_instance(const char *module);

/* For a module that is there. */
bool host_is_built_in(const char *module);

/* A module's BTF on top of @kernel, for the caller to free. NULL if it has none. */
struct btf *host_module_btf(const char *module, struct btf *kernel);

/* Whether a program on a raw tracepoint may be preempted. In doubt, true. */
bool host_preempts_tracepoints(const struct btf *kernel);

#endif
