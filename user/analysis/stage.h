/* SPDX-License-Identifier: GPL-2.0 */
/* A sink that hands everything to the next one. A stage replaces the members that it needs. */
#ifndef ANALYSIS_STAGE_H
#define ANALYSIS_STAGE_H

#include "model/sink.h"

struct stage {
	struct sink sink;
	struct sink *next;
};

/* @size bytes, zeroed, that start with a struct stage. Destroying it destroys @next. */
void *stage_create(size_t size, struct sink *next);

/* Also gives @branch the header, the operations, losses and findings, and the summary. */
struct sink *tee_stage(struct sink *branch, struct sink *next);

#endif
