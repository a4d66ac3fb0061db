// SPDX-License-Identifier: GPL-2.0
/*
 * Items are appended to chunks. Each ascending run goes into a heap as a
 * whole, so sorting costs a merge of about as many runs as there are CPUs.
 * When memory is full, all that it holds becomes one run in a temporary file.
 */
#include "source/perf/sorter.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/heap.h"

#define MEMORY_LIMIT (12U << 20)
#define CHUNK_SIZE (128U << 10) /* holds the largest item */

/* The runs on disk share this much, and each has at least its first item's worth. */
#define READ_MEMORY (4U << 20)

struct sort_chunk {
	struct sort_chunk *next_spare;
	size_t users;
	size_t used;
	u64 data[CHUNK_SIZE / sizeof(u64)];
};

struct sort_run {
	u64 key; /* of its first item */
	u64 order; /* breaks ties */
	u8 *pos;
	u8 *end;
	struct sort_chunk *chunk;
	/* on disk */
	u8 *buffer;
	u64 file_start;
	u64 file_pos; /* of what follows @end */
	u64 file_end;
};

static inline size_t item_space(size_t size)
{
	return sizeof(struct sort_item) + ((size + 7) & ~7UL);
}

static inline struct sort_item *first_item(const struct sort_run *run)
{
	return (struct sort_item *)run->pos;
}

static inline bool before(const struct sort_run *a, const struct sort_run *b)
{
	return a->key < b->key || (a->key == b->key && a->order < b->order);
}

DEFINE_HEAP(runs, struct sort_run *, before)

static void heap_add(struct sort_heap *heap, struct sort_run *run)
{
	if (heap->count == heap->capacity) {
		heap->capacity = 2 * heap->count + 2;
		heap->runs = xrealloc(heap->runs, heap->capacity, sizeof(struct sort_run *));
	}
	runs_push(heap->runs, &heap->count, run);
}

static void chunk_put(struct sorter *sorter, struct sort_chunk *chunk)
{
	if (!chunk || --chunk->users)
		return;
	chunk->next_spare = sorter->spare;
	sorter->spare = chunk;
	sorter->memory -= sizeof(*chunk);
}

static struct sort_chunk *chunk_get(struct sorter *sorter)
{
	struct sort_chunk *chunk = sorter->spare;

	if (chunk)
		sorter->spare = chunk->next_spare;
	else
		chunk = xrealloc(NULL, 1, sizeof(*chunk));
	chunk->users = 1;
	chunk->used = 0;
	sorter->memory += sizeof(*chunk);
	return chunk;
}

static struct sort_run *run_create(struct sorter *sorter, u64 key)
{
	struct sort_run *run = xcalloc(1, sizeof(*run));

	run->key = key;
	run->order = sorter->nr_runs++;
	sorter->memory += sizeof(*run);
	return run;
}

static void drop_top(struct sorter *sorter, struct sort_heap *heap)
{
	struct sort_run *run = runs_pop(heap->runs, &heap->count);

	if (run->file_end)
		fallocate(sorter->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)run->file_start, (off_t)(run->file_end - run->file_start));
	chunk_put(sorter, run->chunk);
	sorter->memory -= sizeof(*run);
	free(run->buffer);
	free(run);
}

/* Read at least @need bytes of a run on disk, from its first item on. */
static bool load(struct sorter *sorter, struct sort_run *run, size_t need)
{
	u64 offset = run->file_pos - ((uintptr_t)run->end - (uintptr_t)run->pos);
	size_t share = MIN(READ_MEMORY / sorter->on_disk.count, CHUNK_SIZE);
	size_t len = MIN(MAX(share, need), run->file_end - offset);
	ssize_t got;

	run->buffer = xrealloc(run->buffer, len, 1);
	got = TEMP_FAILURE_RETRY(pread(sorter->fd, run->buffer, len, (off_t)offset));
	if (got != (ssize_t)len) {
		sorter->error = got < 0 ? errno : EIO;
		return false;
	}
	run->pos = run->buffer;
	run->end = run->buffer + len;
	run->file_pos = offset + len;
	return true;
}

static inline bool have(struct sorter *sorter, struct sort_run *run, size_t need)
{
	return (run->pos && (size_t)(run->end - run->pos) >= need) || load(sorter, run, need);
}

/* Remove the item that was handed out. */
static inline void settle(struct sorter *sorter)
{
	struct sort_heap *heap = sorter->taken;
	struct sort_run *run;

	if (!heap)
		return;
	sorter->taken = NULL;
	run = heap->runs[0];
	run->pos += item_space(first_item(run)->size);
	if ((run->pos == run->end && run->file_pos == run->file_end) ||
	    !have(sorter, run, sizeof(struct sort_item))) {
		drop_top(sorter, heap);
		return;
	}
	run->key = first_item(run)->key;
	runs_replace_top(heap->runs, heap->count, run);
}

static inline void close_run(struct sorter *sorter)
{
	settle(sorter);
	if (sorter->open)
		heap_add(&sorter->in_memory, sorter->open);
	sorter->open = NULL;
}

static void create_file(struct sorter *sorter)
{
	sorter->fd = temporary_file();
	sorter->has_file = sorter->fd >= 0;
	if (!sorter->has_file)
		sorter->error = errno;
}

static void write_chunk(struct sorter *sorter, struct sort_chunk *chunk)
{
	if (!sorter->error && write_all(sorter->fd, chunk->data, chunk->used))
		sorter->error = errno;
	sorter->file_size += chunk->used;
	chunk->used = 0;
}

static void spill(struct sorter *sorter)
{
	struct sort_heap *heap = &sorter->in_memory;
	struct sort_run *run = run_create(sorter, heap->runs[0]->key);
	struct sort_chunk *out = chunk_get(sorter);

	if (!sorter->has_file)
		create_file(sorter);
	run->file_start = sorter->file_size;
	run->file_pos = sorter->file_size;
	while (heap->count) {
		const struct sort_item *item = first_item(heap->runs[0]);
		size_t space = item_space(item->size);

		if (out->used + space > CHUNK_SIZE)
			write_chunk(sorter, out);
		memcpy((u8 *)out->data + out->used, item, space);
		out->used += space;
		sorter->taken = heap;
		settle(sorter);
	}
	write_chunk(sorter, out);
	chunk_put(sorter, out);
	run->file_end = sorter->file_size;
	heap_add(&sorter->on_disk, run);
}

static void start_run(struct sorter *sorter, u64 key, size_t space)
{
	struct sort_run *run;

	close_run(sorter);
	if (sorter->memory > MEMORY_LIMIT && sorter->in_memory.count)
		spill(sorter);
	if (!sorter->chunk || sorter->chunk->used + space > CHUNK_SIZE) {
		chunk_put(sorter, sorter->chunk);
		sorter->chunk = chunk_get(sorter);
	}
	run = run_create(sorter, key);
	run->chunk = sorter->chunk;
	run->chunk->users++;
	run->pos = (u8 *)run->chunk->data + run->chunk->used;
	run->end = run->pos;
	sorter->open = run;
}

struct sort_item *sorter_add(struct sorter *sorter, u64 key, u16 size)
{
	size_t space = item_space(size);
	struct sort_item *item;

	if (unlikely(!sorter->open || key < sorter->last_key ||
		     sorter->chunk->used + space > CHUNK_SIZE))
		start_run(sorter, key, space);
	item = (struct sort_item *)sorter->open->end;
	sorter->open->end += space;
	sorter->chunk->used += space;
	sorter->last_key = key;
	item->key = key;
	item->size = size;
	return item;
}

const struct sort_item *sorter_next(struct sorter *sorter, u64 limit)
{
	struct sort_heap *heap = &sorter->in_memory;
	struct sort_run *run;

	close_run(sorter);
	if (unlikely(sorter->on_disk.count) &&
	    (!heap->count || before(sorter->on_disk.runs[0], heap->runs[0])))
		heap = &sorter->on_disk;
	if (!heap->count || heap->runs[0]->key > limit || unlikely(sorter->error))
		return NULL;
	run = heap->runs[0];
	if (unlikely(!run->chunk) && (!have(sorter, run, sizeof(struct sort_item)) ||
				      !have(sorter, run, item_space(first_item(run)->size))))
		return NULL;
	sorter->taken = heap;
	return first_item(run);
}

static void heap_clear(struct sorter *sorter, struct sort_heap *heap)
{
	for (size_t i = 0; i < heap->count; i++) {
		chunk_put(sorter, heap->runs[i]->chunk);
		free(heap->runs[i]->buffer);
		free(heap->runs[i]);
	}
	free(heap->runs);
}

void sorter_clear(struct sorter *sorter)
{
	close_run(sorter);
	heap_clear(sorter, &sorter->in_memory);
	heap_clear(sorter, &sorter->on_disk);
	chunk_put(sorter, sorter->chunk);
	while (sorter->spare) {
		struct sort_chunk *chunk = sorter->spare;

		sorter->spare = chunk->next_spare;
		free(chunk);
	}
	if (sorter->has_file)
		close(sorter->fd);
	*sorter = (struct sorter){ 0 };
}
