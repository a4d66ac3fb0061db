/* SPDX-License-Identifier: GPL-2.0 */
/* A temporary file for the rows that a table has no memory for. A zeroed spill is empty. */
#ifndef ANALYSIS_STATS_SPILL_H
#define ANALYSIS_STATS_SPILL_H

#include <stdio.h>

#include "util/base.h"

#define SPILL_MAX_BYTES (256 << 20)

struct stats_row;

struct spill {
	FILE *file;
	size_t size;
	bool full; /* at its limit, or it cannot be written */
};

/* Store @row without its key. Returns false if there is no room. */
bool spill_write(struct spill *spill, const struct stats_row *row);

/* Pass each stored row to @take, which then owns it. Returns false if some cannot be read. */
bool spill_read(struct spill *spill, void (*take)(void *context, struct stats_row *row),
		void *context);

void spill_clear(struct spill *spill);

#endif
