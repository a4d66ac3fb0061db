// SPDX-License-Identifier: GPL-2.0
/* The histogram, against a sorted copy of the same values. */
#include <stdlib.h>

#include "analysis/stats/histogram.h"
#include "unit.h"

#define NR_VALUES 5000

static int ascending(const void *first, const void *second)
{
	s64 a = *(const s64 *)first, b = *(const s64 *)second;

	return (a > b) - (a < b);
}

/* From nanoseconds to days, the same on every run. */
static s64 spread_value(u64 i)
{
	return (s64)(i * 0x9e3779b97f4a7c15ULL >> (16 + i % 48));
}

TEST(percentiles_are_within_the_promised_error)
{
	static s64 values[NR_VALUES];
	struct histogram *histogram = NULL;
	s64 sum = 0;

	for (size_t i = 0; i < NR_VALUES; i++) {
		values[i] = spread_value(i);
		sum += values[i];
		histogram_add(&histogram, values[i], 1);
	}
	qsort(values, NR_VALUES, sizeof(*values), ascending);
	assert_int_equal(histogram->sum, sum);
	assert_int_equal(histogram_percentile(histogram, 0), values[0]);
	assert_int_equal(histogram_percentile(histogram, 100), values[NR_VALUES - 1]);
	for (unsigned int percent = 1; percent < 100; percent++) {
		s64 exact = values[NR_VALUES / 100 * percent - 1];

		assert_in_range(histogram_percentile(histogram, percent), exact - exact / 128,
				exact + exact / 128);
	}
	free(histogram);
}

TEST(merging_equals_adding)
{
	struct histogram *whole = NULL, *merged = NULL, *parts[3] = { NULL };
	size_t size = 0;

	for (size_t i = 0; i < NR_VALUES; i++) {
		histogram_add(&whole, spread_value(i), 1);
		histogram_add(&parts[i % 7 == 0], spread_value(i), 1);
	}
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		size += histogram_merge(&merged, parts[i]);
		free(parts[i]);
	}
	assert_int_equal(size, histogram_size(merged));
	assert_int_equal(merged->count, NR_VALUES);
	assert_int_equal(merged->sum, whole->sum);
	for (unsigned int percent = 0; percent <= 100; percent++)
		assert_int_equal(histogram_percentile(merged, percent),
				 histogram_percentile(whole, percent));
	free(whole);
	free(merged);
}

TEST(each_power_of_two_starts_an_octave)
{
	struct histogram *histogram = NULL;
	u64 counts[HISTOGRAM_OCTAVES];

	histogram_add(&histogram, 0, 1);
	for (int bit = 0; bit < 63; bit++) {
		histogram_add(&histogram, 1LL << bit, 1);
		histogram_add(&histogram, (s64)((2ULL << bit) - 1), 1);
	}
	histogram_octaves(histogram, counts);
	for (int i = 0; i < HISTOGRAM_OCTAVES; i++)
		assert_int_equal(counts[i], i ? 2 : 1);
	assert_int_equal(histogram->sum, INT64_MAX);
	free(histogram);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_within_the_promised_error),
		cmocka_unit_test(merging_equals_adding),
		cmocka_unit_test(each_power_of_two_starts_an_octave),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
