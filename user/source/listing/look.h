/* SPDX-License-Identifier: GPL-2.0 */
/* One look at what the running kernel has open. */
#ifndef SOURCE_LISTING_LOOK_H
#define SOURCE_LISTING_LOOK_H

#include "source/listing/records.h"

struct look {
	s64 ts; /* when @open were open */
	struct listed_set open; /* tasks and calls */
	s64 threads_ts; /* by when @threads were asleep */
	struct listed_set threads;
};

/* @what is as for source_list_open(). Calls that began after @base_ns are left out. */
void look_at_kernel(struct look *look, unsigned int what, s64 base_ns);

#endif
