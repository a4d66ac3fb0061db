/* SPDX-License-Identifier: GPL-2.0 */
/* For an ftrace source that is left unread, so that the kernel keeps only the recent past. */
#ifndef SOURCE_FTRACE_H
#define SOURCE_FTRACE_H

#include "source/source.h"

/* The time from which no CPU has overwritten anything. NONE if none has at all. */
s64 ftrace_whole_from(struct source *src);

/* Begin a new trace, after stop() and reading to the end. */
int ftrace_restart(struct source *src, struct error *err);

#endif
