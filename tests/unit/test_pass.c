// SPDX-License-Identifier: GPL-2.0
/* The rules for a pass, on stand-ins for the members of SunRPC's structures that they read. */
#include <errno.h>
#include <sys/cdefs.h>

#include "unit.h"

/* As in include/linux/sunrpc. */
#define RPC_TASK_SENT 0x0800
#define RPC_TASK_ACTIVE 2
#define XPRT_TRANSPORT_TCP 6
#define XPRT_TRANSPORT_UDP 17
#define XPRT_TRANSPORT_RDMA 256
#define XPRT_TRANSPORT_LOCAL 257
#define XPRT_TRANSPORT_TCP_TLS 258
#define XPRT_TRANSPORT_BC (1U << 31)

struct rpc_xprt {
	int id;
};

struct rpc_rqst {
	const struct rpc_xprt *rq_xprt;
	struct {
		u32 len;
	} rq_snd_buf;
	u32 rq_bytes_sent, rq_xmit_bytes_sent, rq_reply_bytes_recvd, rq_ntrans;
	s64 rq_xtime, rq_rtt;
};

struct rpc_task {
	struct {
		int counter;
	} tk_count;
	int tk_status;
	unsigned long tk_runstate;
	unsigned short tk_flags;
	const char *tk_action, *tk_client;
	const struct rpc_xprt *tk_xprt;
	const struct rpc_rqst *tk_rqstp;
	s64 tk_start;
};

#include "kmod/shared/pass.h"

#define START 1000

static const struct rpc_rqst answered = {
	.rq_xtime = START + 30,
	.rq_rtt = 500,
	.rq_ntrans = 2,
	.rq_xmit_bytes_sent = 240,
	.rq_reply_bytes_recvd = 112,
};

static struct rpc_task task_with(const struct rpc_rqst *req)
{
	return (struct rpc_task){ .tk_client = "client", .tk_rqstp = req, .tk_start = START };
}

static void assert_times(const struct xprt_trace_pass *pass, s64 queue_ns, s64 rtt_ns)
{
	assert_int_equal(pass->queue_ns, queue_ns);
	assert_int_equal(pass->rtt_ns, rtt_ns);
	assert_int_equal(pass->execute_ns, -1);
}

TEST(an_answered_call_has_its_times_and_bytes)
{
	struct rpc_task task = task_with(&answered);
	struct xprt_trace_pass pass;

	task.tk_status = -EACCES;
	xprt_trace_read_pass(&task, &pass);
	assert_times(&pass, 30, 500);
	assert_int_equal(pass.attempts, 2);
	assert_int_equal(pass.bytes_sent, 240);
	assert_int_equal(pass.bytes_received, 112);
	assert_int_equal(pass.status, -EACCES);
}

TEST(what_did_not_happen_has_no_time)
{
	struct rpc_rqst unsent = { 0 }, unanswered = { .rq_xtime = START + 7, .rq_rtt = 99 };
	struct rpc_task task = task_with(NULL);
	struct xprt_trace_pass pass;

	xprt_trace_read_pass(&task, &pass);
	assert_times(&pass, -1, -1);
	task.tk_rqstp = &unsent;
	xprt_trace_read_pass(&task, &pass);
	assert_times(&pass, -1, -1);
	task.tk_rqstp = &unanswered;
	xprt_trace_read_pass(&task, &pass);
	assert_times(&pass, 7, -1);
}

TEST(a_backchannel_reply_ignores_what_its_slot_has_left_over)
{
	struct rpc_xprt xprt = { 0 };
	struct rpc_rqst reused = answered;
	struct rpc_task task = { .tk_rqstp = &reused, .tk_start = START + 31 };
	struct xprt_trace_pass pass;

	reused.rq_xprt = &xprt;
	assert_ptr_equal(xprt_trace_task_xprt(&task), &xprt);
	xprt_trace_read_pass(&task, &pass);
	assert_times(&pass, -1, -1);
	assert_int_equal(pass.attempts + pass.bytes_sent + pass.bytes_received, 0);
	task.tk_flags = RPC_TASK_SENT;
	assert_int_equal(xprt_trace_attempts(&task, &reused), 1);
}

TEST(the_last_release_is_always_recorded)
{
	struct rpc_task task = task_with(&answered);
	struct xprt_trace_pass pass;

	assert_true(xprt_trace_uncounted_pass(&task, INT64_MAX, &pass));
	assert_int_equal(pass.bytes_sent, 240);
	task.tk_rqstp = NULL;
	assert_true(xprt_trace_uncounted_pass(&task, INT64_MAX, &pass));
}

TEST(a_release_in_mid_pass_needs_a_slot_and_a_watched_start)
{
	struct rpc_task task = task_with(&answered);
	struct xprt_trace_pass pass;

	task.tk_action = "call_reserve";
	assert_true(xprt_trace_uncounted_pass(&task, START - 1, &pass));
	assert_int_equal(pass.bytes_sent + pass.bytes_received, 0);
	assert_false(xprt_trace_is_restart(&pass, false));
	assert_false(xprt_trace_uncounted_pass(&task, START, &pass));
	task.tk_rqstp = NULL;
	assert_false(xprt_trace_uncounted_pass(&task, START - 1, &pass));
}

TEST(a_counted_pass_that_goes_on_is_a_restart)
{
	struct xprt_trace_pass pass = { .execute_ns = 0 };

	assert_true(xprt_trace_is_restart(&pass, false));
	assert_false(xprt_trace_is_restart(&pass, true));
}

TEST(releases_before_the_start_and_after_the_last_reference_do_not_count)
{
	struct rpc_task task = { .tk_count = { 1 } };

	assert_false(xprt_trace_task_is_running(&task));
	task.tk_runstate = BIT(RPC_TASK_ACTIVE);
	assert_true(xprt_trace_task_is_running(&task));
	task.tk_count.counter = 0;
	assert_false(xprt_trace_task_is_running(&task));
}

TEST(only_a_success_without_sendto_after_the_reply_is_skipped)
{
	struct rpc_rqst waiting = { 0 };

	assert_true(xprt_trace_send_skipped(&answered, 0, false));
	assert_false(xprt_trace_send_skipped(&answered, 0, true));
	assert_false(xprt_trace_send_skipped(&answered, -EAGAIN, false));
	assert_false(xprt_trace_send_skipped(&waiting, 0, false));
}

TEST(a_stream_counts_its_record_marker)
{
	struct rpc_rqst req = { .rq_snd_buf = { 40 } };

	assert_int_equal(xprt_trace_send_bytes(&req), 40);
	req.rq_bytes_sent = 44;
	assert_int_equal(xprt_trace_send_bytes(&req), 44);
}

TEST(each_transport_class_has_its_kind)
{
	static const u32 rows[][3] = {
		{ XPRT_TRANSPORT_RDMA, XPRT_TRANSPORT_TCP, XPRT_TRACE_TRANSPORT_RDMA },
		{ 0, XPRT_TRANSPORT_RDMA | XPRT_TRANSPORT_BC, XPRT_TRACE_TRANSPORT_RDMA },
		{ XPRT_TRANSPORT_TCP_TLS, XPRT_TRANSPORT_TCP, XPRT_TRACE_TRANSPORT_TCP },
		{ XPRT_TRANSPORT_UDP, XPRT_TRANSPORT_UDP, XPRT_TRACE_TRANSPORT_UDP },
		{ XPRT_TRANSPORT_LOCAL, 0, XPRT_TRACE_TRANSPORT_LOCAL },
		{ 0, 0, XPRT_TRACE_TRANSPORT_OTHER },
	};

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		assert_int_equal(xprt_trace_transport_kind(rows[i][0], rows[i][1]), rows[i][2]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_answered_call_has_its_times_and_bytes),
		cmocka_unit_test(what_did_not_happen_has_no_time),
		cmocka_unit_test(a_backchannel_reply_ignores_what_its_slot_has_left_over),
		cmocka_unit_test(the_last_release_is_always_recorded),
		cmocka_unit_test(a_release_in_mid_pass_needs_a_slot_and_a_watched_start),
		cmocka_unit_test(a_counted_pass_that_goes_on_is_a_restart),
		cmocka_unit_test(
			releases_before_the_start_and_after_the_last_reference_do_not_count),
		cmocka_unit_test(only_a_success_without_sendto_after_the_reply_is_skipped),
		cmocka_unit_test(a_stream_counts_its_record_marker),
		cmocka_unit_test(each_transport_class_has_its_kind),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
