/* SPDX-License-Identifier: GPL-2.0 */
/* The files data.0, data.1 and so on, which "perf record --threads" writes beside the header. */
#ifndef SOURCE_PERF_PARTS_H
#define SOURCE_PERF_PARTS_H

#include <limits.h>

#include "source/input.h"

struct perf_parts {
	const char *header_path;
	u32 count; /* one more than the highest number */
	u32 next;
	u64 size; /* of them all */
	char path[PATH_MAX]; /* of the one that is open */
	struct input in;
};

void perf_parts_find(struct perf_parts *parts, const char *header_path);

/* Open the next part as @parts->in. Returns 0, or an errno. */
int perf_parts_open_next(struct perf_parts *parts);

#endif
