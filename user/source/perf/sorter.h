/* SPDX-License-Identifier: GPL-2.0 */
/* A stable priority queue in bounded memory, for items that arrive in ascending runs. */
#ifndef SOURCE_PERF_SORTER_H
#define SOURCE_PERF_SORTER_H

#include "util/base.h"

struct sort_item {
	u64 key;
	u16 size; /* of the data */
	int16_t cpu;
	s32 tid;
	u8 data[];
};

struct sort_heap {
	struct sort_run **runs;
	size_t count;
	size_t capacity;
};

/* A zeroed sorter is empty. */
struct sorter {
	struct sort_heap in_memory;
	struct sort_heap on_disk;
	struct sort_heap *taken; /* its top item has been handed out */
	struct sort_run *open; /* still growing, and in no heap */
	u64 last_key; /* of @open */
	u64 nr_runs;
	struct sort_chunk *chunk; /* where items are added */
	struct sort_chunk *spare;
	size_t memory;
	bool has_file;
	int fd;
	u64 file_size;
	int error; /* errno of the temporary file; items have been lost */
};

/* Room for an item, for the caller to fill in before the next call. */
struct sort_item *sorter_add(struct sorter *sorter, u64 key, u16 size);

/* Remove the first item, unless its key is above @limit. It lasts until the next call. */
const struct sort_item *sorter_next(struct sorter *sorter, u64 limit);
void sorter_clear(struct sorter *sorter);

#endif
