// SPDX-License-Identifier: GPL-2.0
#include "record/history.h"
#include "unit.h"

#define CLIENT 1
#define TASK 7
#define BEGIN_AT (10 * NS_PER_S)
#define END_AT (BEGIN_AT + 5 * NS_PER_MS)

/* Blocks are so small that each holds one event. */
static void add(struct history *history, s64 task, s64 ts)
{
	static const struct event_type type;
	static const u8 data[8];

	history_add(history, &(struct event){ .kind = EVENT_RECORD,
					      .ts = ts,
					      .type = &type,
					      .data = data,
					      .size = sizeof(data) });
	history_label_task(history, CLIENT, task);
}

static void the_cut_does_not_part_a_request_from_its_statistics(void **state UNUSED)
{
	struct request req = { .op.kind = OPERATION_REQUEST, .client = CLIENT, .task = TASK };
	struct history history;

	history_init(&history, 1024, 0);
	add(&history, TASK, BEGIN_AT);
	add(&history, TASK, END_AT);
	add(&history, TASK + 1, END_AT + 5 * NS_PER_US);
	add(&history, TASK, END_AT + 15 * NS_PER_US);
	add(&history, TASK + 1, END_AT + NS_PER_S);
	path_start(&req.op.path, PHASE_RTT, BEGIN_AT);
	path_finish(&req.op.path, END_AT);
	history_note(&history, &req.op);

	for (int i = 0; i < 3; i++)
		history_drop_oldest(&history);
	assert_int_equal(history_start(&history), BEGIN_AT);

	/* All of it goes once the ring has moved on. */
	history_drop_oldest(&history);
	history_drop_oldest(&history);
	assert_int_equal(history_start(&history), END_AT + NS_PER_S);
	path_free(&req.op.path);
	history_free(&history);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_cut_does_not_part_a_request_from_its_statistics),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
