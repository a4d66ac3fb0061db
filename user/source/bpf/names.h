/* SPDX-License-Identifier: GPL-2.0 */
/* The owner and the file in an app_record. */
#ifndef SOURCE_BPF_NAMES_H
#define SOURCE_BPF_NAMES_H

#include "source/bpf/records.h"

/* Copy them, and join the names in @from's text into paths. */
void names_add(struct app_record *rec, const struct xprt_bpf_app *from);

/* The same for a request that a server serves. */
void names_add_served(struct app_record *rec, const struct xprt_bpf_app *from);

/* Make the process @pid the owner, unless it is a kernel thread or has gone. */
void names_add_process(struct app_record *rec, s32 pid);

#endif
