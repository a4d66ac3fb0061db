// SPDX-License-Identifier: GPL-2.0
/* The fast number format, against printf. */
#include <inttypes.h>
#include <stdio.h>

#include "output/out.h"
#include "unit.h"

static void check(u64 value)
{
	char ours[OUT_NUMBER_SIZE], theirs[OUT_NUMBER_SIZE];

	*put_unsigned(ours, value) = '\0';
	snprintf(theirs, sizeof(theirs), "%" PRIu64, value);
	assert_string_equal(ours, theirs);
	*put_signed(ours, (s64)value) = '\0';
	snprintf(theirs, sizeof(theirs), "%" PRId64, (s64)value);
	assert_string_equal(ours, theirs);
}

TEST(numbers_are_as_printf_writes_them)
{
	for (u64 i = 0; i < 20000; i++) {
		check(i);
		check(i * 10001);
		check(i * 0x9e3779b97f4a7c15ULL >> i % 64);
	}
	for (u64 power = 1, digits = 1; digits <= 20; digits++, power *= 10) {
		check(power - 1);
		check(power);
	}
	check(UINT64_MAX);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(numbers_are_as_printf_writes_them) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
