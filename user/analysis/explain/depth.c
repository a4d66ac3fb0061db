// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/depth.h"

#include "util/alloc.h"

void depth_add(struct depth *depth, s64 from, s64 to)
{
	if (to <= from)
		return;
	depth->starts = array_grow(depth->starts, depth->count, sizeof(s64));
	depth->starts[depth->count] = from;
	*APPEND(depth->ends, depth->count) = to;
}

static int by_time(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

void depth_sort(struct depth *depth)
{
	if (!depth->count)
		return;
	qsort(depth->starts, depth->count, sizeof(s64), by_time);
	qsort(depth->ends, depth->count, sizeof(s64), by_time);
}

static size_t count_until(const s64 *times, size_t count, s64 ts)
{
	size_t low = 0;

	while (low < count) {
		size_t middle = low + (count - low) / 2;

		if (times[middle] <= ts)
			low = middle + 1;
		else
			count = middle;
	}
	return low;
}

s64 depth_at(const struct depth *depth, s64 ts)
{
	return count_until(depth->starts, depth->count, ts) -
	       count_until(depth->ends, depth->count, ts);
}

size_t depth_begun(const struct depth *depth, s64 ts)
{
	return count_until(depth->starts, depth->count, ts);
}

s64 depth_peak(const struct depth *depth, s64 from, s64 to)
{
	size_t started = count_until(depth->starts, depth->count, from);
	size_t ended = count_until(depth->ends, depth->count, from);
	size_t peak = started - ended;

	while (started < depth->count && depth->starts[started] < to) {
		while (depth->ends[ended] <= depth->starts[started])
			ended++;
		started++;
		peak = MAX(peak, started - ended);
	}
	return peak;
}

void depth_clear(struct depth *depth)
{
	free(depth->starts);
	free(depth->ends);
	*depth = (struct depth){ 0 };
}
