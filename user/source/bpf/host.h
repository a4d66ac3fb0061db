/* SPDX-License-Identifier: GPL-2.0 */
/* What the BPF source needs from this machine. */
#ifndef SOURCE_BPF_HOST_H
#define SOURCE_BPF_HOST_H

#include "util/error.h"

/* Fails with the first thing that is missing, and its remedy. */
int host_check_bpf(struct error *err);

/* Whether @module is built in, or is loaded and has finished starting. */
bool host_has_module(const char *module);

#endif
