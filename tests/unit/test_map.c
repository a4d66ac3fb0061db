// SPDX-License-Identifier: GPL-2.0
/* The hash table, against a plain array. */
#include <stdlib.h>

#include "unit.h"
#include "util/map.h"

#define NR_KEYS 300

static char values[NR_KEYS];

static void check_equal(const struct map *map, void *const *expected)
{
	size_t count = 0, visited = 0, pos = 0;

	for (u64 key = 0; key < NR_KEYS; key++) {
		assert_ptr_equal(map_get(map, key << 40), expected[key]);
		count += !!expected[key];
	}
	while (map_next(map, &pos))
		visited++;
	assert_int_equal(map->count, count);
	assert_int_equal(visited, count);
}

TEST(random_puts_and_removals_agree_with_an_array)
{
	void *expected[NR_KEYS] = { 0 };
	unsigned int seed = 1;
	struct map map = { 0 };

	for (int i = 0; i < 5000; i++) {
		u64 key = rand_r(&seed) % NR_KEYS;
		void *value = rand_r(&seed) % 3 ? &values[rand_r(&seed) % NR_KEYS] : NULL;

		assert_ptr_equal(map_put(&map, key << 40, value), expected[key]);
		expected[key] = value;
		check_equal(&map, expected);
	}
	map_clear(&map, NULL);
	assert_null(map_get(&map, 0));
	assert_null(map_remove(&map, 0));
}

TEST(removal_keeps_collisions_that_wrap_around_the_table)
{
	struct map map = { 0 };
	u64 keys[4];

	map_put(&map, 0, values);
	map_remove(&map, 0);
	for (u64 key = 0, found = 0; found < ARRAY_SIZE(keys); key++)
		if (map_home(&map, key) == map.size - 1)
			keys[found++] = key;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		map_put(&map, keys[i], &values[i]);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		assert_ptr_equal(map_remove(&map, keys[i]), &values[i]);
		for (size_t j = 0; j < ARRAY_SIZE(keys); j++)
			assert_ptr_equal(map_get(&map, keys[j]), j > i ? &values[j] : NULL);
	}
	map_clear(&map, NULL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_puts_and_removals_agree_with_an_array),
		cmocka_unit_test(removal_keeps_collisions_that_wrap_around_the_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
