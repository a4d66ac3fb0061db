/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Finding attach points in one module's BTF. libbpf 1.1 would search all of the
 * kernel's types once for each program and loaded module, which takes seconds.
 */
#ifndef SOURCE_BPF_TARGETS_H
#define SOURCE_BPF_TARGETS_H

#include "util/base.h"

struct btf;

struct targets {
	struct btf *module; /* NULL if it is built in, or has no BTF */
	const struct btf *kernel;
	int fd; /* of the module's BTF; 0 stands for the kernel's */
};

void targets_open(struct targets *targets, struct btf *kernel, const char *module);
void targets_close(struct targets *targets);

/* The type that stands for a tracepoint or a function; 0 if there is none. */
u32 targets_find(const struct targets *targets, const char *name, bool is_tracepoint);

#endif
