// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/queue.h"

#include "util/alloc.h"

struct stats_item *stats_queue_push(struct stats_queue *queue, s64 ts)
{
	size_t at = queue->count++;

	if (!queue->heap)
		queue->heap = xcalloc(STATS_QUEUE_LIMIT, sizeof(*queue->heap));
	for (; at && queue->heap[(at - 1) / 2].ts > ts; at = (at - 1) / 2)
		queue->heap[at] = queue->heap[(at - 1) / 2];
	queue->heap[at] = (struct stats_entry){ ts, xcalloc(1, sizeof(struct stats_item)) };
	return queue->heap[at].item;
}

struct stats_entry stats_queue_pop(struct stats_queue *queue)
{
	struct stats_entry *heap = queue->heap;
	struct stats_entry first = heap[0];
	struct stats_entry last = heap[--queue->count];
	size_t at = 0;

	for (size_t child = 1; child < queue->count; at = child, child = 2 * at + 1) {
		child += child + 1 < queue->count && heap[child + 1].ts < heap[child].ts;
		if (last.ts <= heap[child].ts)
			break;
		heap[at] = heap[child];
	}
	heap[at] = last;
	return first;
}

void stats_queue_free(struct stats_queue *queue)
{
	while (queue->count)
		free(queue->heap[--queue->count].item);
	free(queue->heap);
	queue->heap = NULL;
}
