// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>

#include "model/path.h"
#include "unit.h"

#define LENGTH 40

static s64 total_of(const struct path *path, enum phase phase)
{
	s64 totals[NR_PHASES];

	path_totals(path, totals);
	return totals[phase];
}

/* The reference is an array that has the phase of each nanosecond. */
static void assert_path_is(const struct path *path, const enum phase *expected)
{
	s64 at = 0;

	for (u32 i = 0; i < path->count; i++) {
		assert_int_equal(path->marks[i].start, at);
		assert_true(mark_length(path, i) > 0);
		assert_true(!i || path->marks[i].phase != path->marks[i - 1].phase);
		for (s64 left = mark_length(path, i); left; left--)
			assert_int_equal(path->marks[i].phase, expected[at++]);
	}
	assert_int_equal(at, LENGTH);
}

TEST(painting_equals_an_array_of_phases)
{
	unsigned int seed = 1;

	for (int round = 0; round < 500; round++) {
		enum phase expected[LENGTH] = { PHASE_SESSION };
		struct path path = { 0 };

		path_start(&path, PHASE_SESSION, 0);
		for (int i = 0; i < 12; i++) {
			s64 from = rand_r(&seed) % LENGTH - 2;
			s64 to = rand_r(&seed) % 4 ? rand_r(&seed) % LENGTH : TIME_MAX;
			enum phase phase = rand_r(&seed) % 4;

			path_paint(&path, from, to, phase);
			for (s64 at = MAX(from, 0); at < MIN(to, LENGTH); at++)
				expected[at] = phase;
		}
		path_finish(&path, LENGTH);
		assert_path_is(&path, expected);
		path_free(&path);
	}
}

TEST(a_step_back_in_time_makes_no_negative_phase)
{
	struct path path = { 0 };

	path_start(&path, PHASE_QUEUE, 100);
	path_enter(&path, PHASE_SEND, 110);
	path_enter(&path, PHASE_RTT, 105);
	path_finish(&path, 130);
	assert_int_equal(total_of(&path, PHASE_QUEUE), 10);
	assert_int_equal(total_of(&path, PHASE_SEND), 0);
	assert_int_equal(total_of(&path, PHASE_RTT), 20);
	path_free(&path);
}

TEST(extending_moves_only_the_start)
{
	struct path path = { 0 };

	path_start(&path, PHASE_RTT, 100);
	path_extend(&path, PHASE_QUEUE, 70);
	path_extend(&path, PHASE_SEND, 80);
	path_finish(&path, 105);
	assert_int_equal(path_begin(&path), 70);
	assert_int_equal(total_of(&path, PHASE_QUEUE), 30);
	assert_int_equal(total_of(&path, PHASE_RTT), 5);
	path_free(&path);
}

TEST(folding_keeps_the_total_of_each_phase)
{
	struct path path = { 0 };

	path_start(&path, PHASE_SEND, 0);
	for (s64 i = 0; i < 1000; i++) {
		path_enter(&path, PHASE_SEND, i * 10);
		path_enter(&path, PHASE_RETRY, i * 10 + 3);
	}
	path_finish(&path, 10000);
	assert_true(path.folded);
	assert_true(path.count <= PATH_MAX_MARKS);
	assert_int_equal(total_of(&path, PHASE_SEND), 3000);
	assert_int_equal(total_of(&path, PHASE_RETRY), 7000);
	path_free(&path);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(painting_equals_an_array_of_phases),
		cmocka_unit_test(a_step_back_in_time_makes_no_negative_phase),
		cmocka_unit_test(extending_moves_only_the_start),
		cmocka_unit_test(folding_keeps_the_total_of_each_phase),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
