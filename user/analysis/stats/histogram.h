/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A distribution of durations. Each power of two is cut into 64 buckets, so the
 * middle of a bucket is within 1/128 of any value in it. Only the buckets in
 * use take memory: 32 KiB at most. A NULL histogram is an empty one.
 */
#ifndef ANALYSIS_STATS_HISTOGRAM_H
#define ANALYSIS_STATS_HISTOGRAM_H

#include "util/base.h"

#define HISTOGRAM_OCTAVES 64

struct histogram {
	u64 count;
	s64 min; /* exact, as are the next two */
	s64 max;
	s64 sum;
	u32 used;
	u32 capacity;
	u64 buckets[]; /* ascending: a bucket's number in the high bits, its count below */
};

/* Of two numbers that are not negative. Stops at INT64_MAX. */
static inline s64 saturating_sum(s64 a, s64 b)
{
	return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static inline s64 saturating_product(s64 value, u64 count)
{
	return __builtin_mul_overflow(value, count, &value) ? INT64_MAX : value;
}

/* These may move *@histogram, which the caller frees. They return the bytes that it grew by. */
size_t histogram_add(struct histogram **histogram, s64 value, u64 count);
size_t histogram_merge(struct histogram **histogram, const struct histogram *from);

size_t histogram_size(const struct histogram *histogram);

/* The smallest value that @percent of all do not exceed. @histogram is not empty. */
s64 histogram_percentile(const struct histogram *histogram, unsigned int percent);

/* The value at @rank, counted from 1 in ascending order. */
s64 histogram_at_rank(const struct histogram *histogram, u64 rank);
double histogram_sum_of_squares(const struct histogram *histogram);

/* Exact counts: of zeros in @counts[0], and of values in [2^(i-1), 2^i) in @counts[i]. */
void histogram_octaves(const struct histogram *histogram, u64 counts[HISTOGRAM_OCTAVES]);

#endif
