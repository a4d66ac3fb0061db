/* SPDX-License-Identifier: GPL-2.0 */
/* A trace.dat or perf.data that was compressed as a whole. */
#ifndef SOURCE_TEXT_PACKED_H
#define SOURCE_TEXT_PACKED_H

#include "source/containers.h"
#include "source/text/stream.h"

/* The binary container that starts with @head; NULL if there is none. */
const struct container *packed_container(struct span head);

/* Unpack @head and the rest of @stream into an unnamed temporary file, and open that. */
struct source *packed_open(const struct input *in, struct span head, struct stream *stream,
			   const struct source_config *config, struct error *err);

#endif
