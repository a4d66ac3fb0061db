// SPDX-License-Identifier: GPL-2.0
/* The binary heap, against counts of the values that it should hold. */
#include <stdlib.h>

#include "unit.h"
#include "util/heap.h"

#define NR_VALUES 50
#define NR_STEPS 4000

static bool less(int a, int b)
{
	return a < b;
}

DEFINE_HEAP(numbers, int, less)

static int take_least(int *held)
{
	int value = 0;

	while (!held[value])
		value++;
	held[value]--;
	return value;
}

TEST(the_top_is_always_the_least_value)
{
	int held[NR_VALUES] = { 0 };
	unsigned int seed = 1;
	int heap[NR_STEPS];
	size_t count = 0;

	for (int i = 0; i < NR_STEPS; i++) {
		int value = rand_r(&seed) % NR_VALUES;
		int action = count ? rand_r(&seed) % 4 : 2;

		if (action == 0) {
			assert_int_equal(numbers_pop(heap, &count), take_least(held));
			continue;
		}
		if (action == 1) {
			assert_int_equal(heap[0], take_least(held));
			numbers_replace_top(heap, count, value);
		} else {
			numbers_push(heap, &count, value);
		}
		held[value]++;
	}
	assert_true(count > NR_VALUES);
	while (count)
		assert_int_equal(numbers_pop(heap, &count), take_least(held));
	for (int value = 0; value < NR_VALUES; value++)
		assert_int_equal(held[value], 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_top_is_always_the_least_value),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
