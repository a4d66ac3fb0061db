// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/histogram.h"

#include <string.h>

#include "util/alloc.h"

#define STEP_BITS 6
#define STEPS (1U << STEP_BITS)
#define COUNT_BITS 52
#define COUNT_MASK ((1ULL << COUNT_BITS) - 1)

/* What malloc() adds to a block, roughly. It matters with very many small histograms. */
#define BLOCK_OVERHEAD 16

static u32 bucket_of(u64 value)
{
	u32 shift = 63 - __builtin_clzll(value | STEPS) - STEP_BITS;

	return shift * STEPS + (value >> shift);
}

static s64 bucket_middle(u32 bucket)
{
	u32 shift = bucket < STEPS ? 0 : bucket / STEPS - 1;

	return (s64)(((u64)(bucket - shift * STEPS) << shift) + (1ULL << shift) / 2);
}

size_t histogram_size(const struct histogram *histogram)
{
	if (!histogram)
		return 0;
	return BLOCK_OVERHEAD + sizeof(*histogram) + histogram->capacity * sizeof(u64);
}

static struct histogram *grow(struct histogram *old)
{
	u32 capacity = old ? old->capacity * 2 : 2;
	bool first = !old;
	struct histogram *new = xrealloc(old, 1, sizeof(*new) + capacity * sizeof(u64));

	if (first)
		*new = (struct histogram){ .min = INT64_MAX };
	new->capacity = capacity;
	return new;
}

/* The place of the first bucket that is not below @entry. Without a branch to mispredict. */
static u32 search(const struct histogram *histogram, u64 entry)
{
	u32 at = 0;

	if (!histogram->used)
		return 0;
	for (u32 len = histogram->used; len > 1; len -= len / 2)
		at += histogram->buckets[at + len / 2] < entry ? len / 2 : 0;
	return at + (histogram->buckets[at] < entry);
}

static struct histogram *count_in(struct histogram *histogram, u32 bucket, u64 count)
{
	u64 entry = (u64)bucket << COUNT_BITS;
	u32 at = search(histogram, entry);

	if (at == histogram->used || histogram->buckets[at] >> COUNT_BITS != bucket) {
		if (histogram->used == histogram->capacity)
			histogram = grow(histogram);
		memmove(histogram->buckets + at + 1, histogram->buckets + at,
			(histogram->used++ - at) * sizeof(u64));
		histogram->buckets[at] = entry;
	}
	histogram->buckets[at] += count;
	histogram->count += count;
	return histogram;
}

static void widen(struct histogram *histogram, s64 min, s64 max, s64 sum)
{
	histogram->min = MIN(histogram->min, min);
	histogram->max = MAX(histogram->max, max);
	histogram->sum = saturating_sum(histogram->sum, sum);
}

size_t histogram_add(struct histogram **histogram, s64 value, u64 count)
{
	size_t before = histogram_size(*histogram);

	*histogram = count_in(*histogram ? *histogram : grow(NULL), bucket_of(value), count);
	widen(*histogram, value, value, saturating_product(value, count));
	return histogram_size(*histogram) - before;
}

size_t histogram_merge(struct histogram **histogram, const struct histogram *from)
{
	size_t before = histogram_size(*histogram);

	if (!from)
		return 0;
	if (!*histogram)
		*histogram = grow(NULL);
	for (u32 i = 0; i < from->used; i++)
		*histogram = count_in(*histogram, from->buckets[i] >> COUNT_BITS,
				      from->buckets[i] & COUNT_MASK);
	widen(*histogram, from->min, from->max, from->sum);
	return histogram_size(*histogram) - before;
}

s64 histogram_percentile(const struct histogram *histogram, unsigned int percent)
{
	return histogram_at_rank(histogram, (histogram->count * percent + 99) / 100);
}

s64 histogram_at_rank(const struct histogram *histogram, u64 rank)
{
	const u64 *entry = histogram->buckets;
	s64 middle;

	if (rank <= 1)
		return histogram->min;
	if (rank >= histogram->count)
		return histogram->max;
	for (; rank > (*entry & COUNT_MASK); entry++)
		rank -= *entry & COUNT_MASK;
	middle = bucket_middle(*entry >> COUNT_BITS);
	return middle < histogram->min ? histogram->min : MIN(middle, histogram->max);
}

double histogram_sum_of_squares(const struct histogram *histogram)
{
	double sum = 0;

	for (u32 i = 0; histogram && i < histogram->used; i++) {
		double middle = (double)bucket_middle(histogram->buckets[i] >> COUNT_BITS);

		sum += middle * middle * (double)(histogram->buckets[i] & COUNT_MASK);
	}
	return sum;
}

void histogram_octaves(const struct histogram *histogram, u64 counts[HISTOGRAM_OCTAVES])
{
	memset(counts, 0, HISTOGRAM_OCTAVES * sizeof(*counts));
	for (u32 i = 0; histogram && i < histogram->used; i++) {
		s64 middle = bucket_middle(histogram->buckets[i] >> COUNT_BITS);

		counts[middle ? 64 - __builtin_clzll(middle) : 0] += histogram->buckets[i] &
								     COUNT_MASK;
	}
}
