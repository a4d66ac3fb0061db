// SPDX-License-Identifier: GPL-2.0
/* Durations in words, against printf(). */
#include <stdio.h>
#include <stdlib.h>

#include "unit.h"
#include "util/units.h"

static void check(s64 ns)
{
	char expected[40];

	if (ns < 100 * NS_PER_US)
		snprintf(expected, sizeof(expected), "%.1f us", (double)ns / NS_PER_US);
	else if (ns < NS_PER_S)
		snprintf(expected, sizeof(expected), "%.2f ms", (double)ns / NS_PER_MS);
	else
		snprintf(expected, sizeof(expected), "%.2f s", (double)ns / NS_PER_S);
	assert_string_equal(DURATION(ns), expected);
}

TEST(durations_are_rounded_as_printf_rounds_them)
{
	unsigned int seed = 1;

	for (s64 ns = NS_PER_US; ns < 130 * NS_PER_US; ns++)
		check(ns);
	for (int i = 0; i < 100000; i++)
		check(NS_PER_US + ((s64)rand_r(&seed) << i % 31) / 1000);
	check(NS_PER_S - 1);
	check(TIME_MAX);
	assert_string_equal(DURATION(0), "0");
	assert_string_equal(DURATION(999), "999 ns");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(durations_are_rounded_as_printf_rounds_them),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
