// SPDX-License-Identifier: GPL-2.0
#include "engine/sieve.h"
#include "unit.h"

#define QUICK_NS 1000

struct record {
	s32 client_id, task_id, status, final, attempts, bytes_sent, bytes_received;
};

#define FIELD(member)                                                                  \
	{                                                                              \
		.name = #member, .offset = offsetof(struct record, member), .size = 4, \
		.kind = FIELD_NUMBER, .is_signed = true                                \
	}

static struct field fields[] = { FIELD(client_id),     FIELD(task_id),	FIELD(status),
				 FIELD(final),	       FIELD(attempts), FIELD(bytes_sent),
				 FIELD(bytes_received) };

#define TYPE(event, count) \
	static struct event_type event = { .name = #event, .fields = fields, .nr_fields = (count) }
TYPE(xprt_op_begin, 2);
TYPE(xprt_op_send, 2);
TYPE(xprt_op_free, ARRAY_SIZE(fields));
TYPE(xprt_listed_task, 2);
TYPE(xprt_op_close, 0);
TYPE(svc_process, 0);

static const struct record good = { 1, 7, 0, 1, 1, 100, 200 };
static struct traffic traffic;
static struct sieve *sieve;
static size_t nr_passed;
static s64 last_passed;

static void pass(void *context UNUSED, const struct event *ev)
{
	assert_true(ev->ts >= last_passed);
	last_passed = ev->ts;
	nr_passed += ev->kind == EVENT_RECORD;
}

static void add(s64 ts, const struct event_type *type, struct record record)
{
	struct event ev = { .ts = ts, .type = type, .data = (u8 *)&record, .size = sizeof(record) };
	s64 client, task;

	sieve_add(sieve, &ev, &client, &task);
}

static void begin(void)
{
	traffic = (struct traffic){ 0 };
	nr_passed = 0;
	last_passed = 0;
	sieve = sieve_create(&(struct sieve_config){ QUICK_NS, &traffic, pass, NULL });
	add(1, &xprt_op_begin, good);
	add(2, &xprt_op_send, good);
}

/* Returns how many records were passed on. */
static size_t end(s64 ts, struct record record)
{
	add(ts, &xprt_op_free, record);
	sieve_flush(sieve);
	sieve_destroy(sieve);
	return nr_passed;
}

TEST(a_quick_request_is_only_counted)
{
	begin();
	add(3, &xprt_op_close, good);
	assert_int_equal(end(4, good), 1);
	assert_true(traffic.requests == 1 && traffic.sent == 100 && traffic.received == 200);
}

TEST(a_slow_failed_resent_or_restarted_request_is_passed_on)
{
	struct record ends[] = { good, good, good, good };

	ends[1].status = -5;
	ends[2].attempts = 2;
	ends[3].final = 0;
	for (size_t i = 0; i < ARRAY_SIZE(ends); i++) {
		begin();
		assert_int_equal(end(i ? 4 : 1 + QUICK_NS, ends[i]), 3);
		assert_int_equal(traffic.requests, 0);
	}
}

/* Otherwise the timeline would hear of the request, and never of its end. */
TEST(a_request_that_another_event_concerns_is_passed_on)
{
	const struct event_type *others[] = { &xprt_listed_task, &svc_process };

	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		begin();
		add(3, others[i], good);
		assert_int_equal(end(4, good), 4);
	}
}

TEST(a_request_that_spans_batches_is_passed_on)
{
	s64 client, task;

	begin();
	sieve_add(sieve, &(struct event){ .kind = EVENT_QUIET, .ts = 3 }, &client, &task);
	assert_int_equal(nr_passed, 2);
	assert_int_equal(end(4, good), 3);
}

TEST(each_of_many_requests_is_counted_or_passed_on_whole)
{
	const s32 count = 10000;
	struct record other = good;

	begin();
	for (other.task_id = 8; other.task_id < 8 + count; other.task_id++) {
		add(3, &xprt_op_begin, other);
		add(3, &xprt_op_send, other);
		add(3, &xprt_op_free, other);
	}
	end(4, good);
	assert_int_equal(nr_passed + 3 * traffic.requests, 3 * (count + 1));
	assert_in_range(nr_passed, 3, count / 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_quick_request_is_only_counted),
		cmocka_unit_test(a_slow_failed_resent_or_restarted_request_is_passed_on),
		cmocka_unit_test(a_request_that_another_event_concerns_is_passed_on),
		cmocka_unit_test(a_request_that_spans_batches_is_passed_on),
		cmocka_unit_test(each_of_many_requests_is_counted_or_passed_on_whole),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
