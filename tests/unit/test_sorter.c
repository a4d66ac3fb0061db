// SPDX-License-Identifier: GPL-2.0
/* The sorter that puts perf's records in time order, in memory and through a file. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "source/perf/sorter.h"
#include "unit.h"

/* Item number @i is filled with the byte @i, and has @i as its tid. */
static void add_items(struct sorter *sorter, int count, u16 max_size)
{
	unsigned int seed = 1;

	for (int i = 0; i < count; i++) {
		u16 size = 1 + rand_r(&seed) % max_size;
		struct sort_item *item = sorter_add(sorter, rand_r(&seed) % 100, size);

		item->tid = i;
		memset(item->data, i, size);
	}
}

/* Check that the items up to @limit are whole and in stable order, and count them. */
static int drain(struct sorter *sorter, u64 limit)
{
	const struct sort_item *item;
	int count = 0, tid = -1;
	u64 key = 0;

	for (; (item = sorter_next(sorter, limit)); count++) {
		assert_true(item->key > key || (item->key == key && item->tid > tid));
		assert_true(item->key <= limit);
		assert_int_equal(item->data[0], (u8)item->tid);
		assert_int_equal(item->data[item->size - 1], (u8)item->tid);
		key = item->key;
		tid = item->tid;
	}
	return count;
}

TEST(items_above_the_limit_stay)
{
	struct sorter sorter = { 0 };
	int early;

	add_items(&sorter, 2000, 40);
	early = drain(&sorter, 49);
	assert_in_range(early, 900, 1100);
	assert_int_equal(drain(&sorter, UINT64_MAX), 2000 - early);
	assert_false(sorter.has_file);
	sorter_clear(&sorter);
}

TEST(more_than_fits_in_memory_is_sorted_through_a_file)
{
	struct sorter sorter = { 0 };

	add_items(&sorter, 1000, UINT16_MAX);
	assert_true(sorter.on_disk.count > 1);
	assert_true(sorter.memory < 16 << 20);
	assert_int_equal(drain(&sorter, UINT64_MAX), 1000);
	sorter_clear(&sorter);
}

TEST(a_file_that_cannot_be_made_is_an_error)
{
	struct sorter sorter = { 0 };

	setenv("TMPDIR", "/dev/null", 1);
	add_items(&sorter, 1000, UINT16_MAX);
	unsetenv("TMPDIR");
	assert_int_equal(sorter.error, ENOTDIR);
	assert_null(sorter_next(&sorter, UINT64_MAX));
	sorter_clear(&sorter);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(items_above_the_limit_stay),
		cmocka_unit_test(more_than_fits_in_memory_is_sorted_through_a_file),
		cmocka_unit_test(a_file_that_cannot_be_made_is_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
