/* SPDX-License-Identifier: GPL-2.0 */
/* Finds hangs without a trace: the tasks that the kernel lists twice in a row. */
#ifndef ANALYSIS_LINGERING_H
#define ANALYSIS_LINGERING_H

#include "model/sink.h"
#include "util/map.h"

/* A zeroed one has seen nothing. */
struct lingering {
	struct map first_seen; /* an s64 for each task of the last look */
};

/*
 * Look at the kernel's tasks, and give @sink those that the last look saw too,
 * as unfinished requests. Returns the number of the others.
 */
u64 lingering_look(struct lingering *lingering, s64 now, struct sink *sink);
void lingering_clear(struct lingering *lingering);

#endif
