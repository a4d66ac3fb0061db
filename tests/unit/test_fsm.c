// SPDX-License-Identifier: GPL-2.0
/*
 * The connection state machine. Each test plays the probe hits and the changes
 * to a transport in the order of net/sunrpc, and compares the records.
 */
#include <stdio.h>
#include <string.h>

#include "kmod/shared/fsm.c" /* NOLINT(bugprone-suspicious-include): built only with BPF */
#include "kmod/shared/names.h"
#include "unit.h"

#define WC_RETRY_EXCEEDED 12

static struct xprt_fsm machine;
static struct xprt_fsm_view xprt;
static char records[512];

#define WORD(value, word) [value] = (word),
#define note(...) \
	snprintf(records + strlen(records), sizeof(records) - strlen(records), __VA_ARGS__)
#define hit(where, ...) step((struct xprt_fsm_event){ .site = XPRT_AT_##where, __VA_ARGS__ })
#define expect(text) (assert_string_equal(records, text), records[0] = '\0')

void xprt_fsm_emit(struct xprt_fsm *fsm, const struct xprt_fsm_record *record)
{
	static const char *const types[] = { "create", "connect",  "start",    "reconnect",
					     "done",   "reinsert", "qp_event", "remove",
					     "inject", "close",	   "destroy" };
	static const char *const causes[] = { XPRT_TRACE_CAUSES(WORD, WORD) };

	note("%s%s %u", *records ? ", " : "", types[record->type], record->generation);
	if (record->type == XPRT_FSM_DONE)
		note(" status=%d", record->status);
	if (record->type == XPRT_FSM_RECONNECT)
		note(" gap=%lld", (long long)record->gap_ns);
	if (record->type == XPRT_FSM_CLOSE || record->type == XPRT_FSM_DESTROY)
		note(" %s %s/%d", fsm->phase == XPRT_FSM_UP ? "up" : "down", causes[fsm->cause],
		     fsm->detail);
}

static void step(struct xprt_fsm_event event)
{
	xprt_fsm_catch_up(&machine, &xprt);
	xprt_fsm_step(&machine, &event);
}

/* A transport that has been connected @count times, or a new one. */
static void start_with(u8 transport, u32 count)
{
	xprt = (struct xprt_fsm_view){ .now = 100,
				       .transport = transport,
				       .plain_tcp = transport == XPRT_TRACE_TRANSPORT_TCP,
				       .connect_count = count,
				       .connected = count,
				       .has_sent = count };
	xprt_fsm_adopt(&machine, &xprt);
	records[0] = '\0';
}

static void become_connected(void)
{
	xprt.connect_count++;
	xprt.connected = true;
}

static void begin_tcp_attempt(void)
{
	hit(CONNECT);
	hit(TCP_SETUP);
	xprt.connect_count++;
}

static void connect_tcp(void)
{
	begin_tcp_attempt();
	hit(SOCKET_CONNECT, .status = -EINPROGRESS);
	hit(SOCKET_STATE, .code = TCP_ESTABLISHED);
	become_connected();
}

static void connect_rdma(void)
{
	hit(CONNECT);
	hit(RDMA_CONNECT);
	hit(RDMA_RESULT);
	become_connected();
}

/* The close worker. @forced is whether xprt_force_disconnect() queued it. */
static void close_rdma(bool forced)
{
	xprt.close_wait = forced;
	hit(AUTOCLOSE);
	xprt.close_wait = false;
	hit(RDMA_DISCONNECT);
	hit(CLOSED);
	xprt.connected = false;
}

TEST(an_rdma_connection_ends_with_its_transport)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 0);
	hit(CREATE);
	connect_rdma();
	hit(DESTROY);
	hit(RDMA_DISCONNECT);
	hit(FREE);
	expect("create 0, connect 1, start 1, done 1 status=0, destroy 1 up unmount/0");
}

TEST(a_tcp_reconnect_counts_in_twos_and_measures_the_gap)
{
	start_with(XPRT_TRACE_TRANSPORT_TCP, 0);
	connect_tcp();
	expect("connect 2, start 2, done 2 status=0");
	hit(SOCKET_STATE, .code = TCP_CLOSE_WAIT);
	xprt.connected = false;
	hit(AUTOCLOSE);
	hit(CLOSED);
	xprt.now += 70;
	connect_tcp();
	expect("close 2 up peer/0, connect 4, start 4, reconnect 4 gap=70, done 4 status=0");
}

TEST(a_dead_socket_is_closed_by_the_attempt_that_replaces_it)
{
	start_with(XPRT_TRACE_TRANSPORT_TCP, 2);
	hit(SOCKET_ERROR, .status = -ETIMEDOUT);
	xprt.connected = false;
	hit(CONNECT);
	hit(TCP_SETUP);
	hit(CLOSED);
	expect("close 2 up timeout/-110, connect 4, start 4, reconnect 4 gap=0");
}

TEST(a_refused_tcp_attempt_fails_once)
{
	start_with(XPRT_TRACE_TRANSPORT_TCP, 0);
	begin_tcp_attempt();
	hit(SOCKET_ERROR, .status = -ECONNREFUSED);
	hit(SOCKET_STATE, .code = TCP_CLOSE, .status = -ECONNREFUSED);
	hit(CLOSED);
	expect("connect 2, start 2, done 2 status=-111, close 2 down connect_failed/-111");
}

TEST(the_reset_of_an_abandoned_attempt_is_not_the_peers)
{
	start_with(XPRT_TRACE_TRANSPORT_TCP, 0);
	begin_tcp_attempt();
	hit(DESTROY);
	hit(SOCKET_ERROR, .status = -ECONNRESET);
	expect("connect 2, start 2, done 2 status=-125");
}

TEST(the_peers_answer_to_an_idle_close_is_no_cause)
{
	start_with(XPRT_TRACE_TRANSPORT_TCP, 2);
	hit(AUTOCLOSE);
	hit(SOCKET_STATE, .code = TCP_FIN_WAIT1);
	xprt.connected = false;
	hit(SOCKET_STATE, .code = TCP_CLOSE, .status = -ECONNRESET);
	xprt.close_wait = true;
	hit(AUTOCLOSE);
	hit(CLOSED);
	expect("close 2 up idle/0");

	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	hit(AUTOCLOSE);
	hit(RDMA_DISCONNECT);
	hit(CM_EVENT, .code = XPRT_FSM_CM_DISCONNECTED);
	hit(CLOSED);
	expect("qp_event 1, close 1 up idle/0");
}

TEST(a_forced_close_without_evidence_is_unknown)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	close_rdma(true);
	expect("close 1 up unknown/0");
}

TEST(the_first_evidence_settles_the_cause)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	hit(RDMA_TIMER);
	hit(CM_EVENT, .code = XPRT_FSM_CM_DISCONNECTED);
	close_rdma(true);
	expect("qp_event 1, close 1 up timeout/-110");
}

TEST(a_failed_completion_explains_a_teardown_that_has_begun)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	hit(RDMA_DISCONNECT);
	hit(COMPLETION, .code = WC_RETRY_EXCEEDED);
	hit(COMPLETION, .code = WC_RETRY_EXCEEDED + 1);
	hit(CLOSED);
	expect("qp_event 1, close 1 up completion_error/12");
}

TEST(a_device_is_removed_once_and_comes_back)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	hit(RDMA_REMOVAL);
	hit(RDMA_REMOVAL);
	close_rdma(true);
	expect("remove 1, close 1 up device_removal/0");
	connect_rdma();
	expect("connect 2, start 2, reconnect 2 gap=0, done 2 status=0, reinsert 2");
}

TEST(an_unseen_reconnect_does_not_inherit_the_old_cause)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	hit(INJECT);
	become_connected();
	assert_true(xprt_fsm_catch_up(&machine, &xprt));
	close_rdma(false);
	expect("inject 1, close 2 up idle/0");
}

TEST(a_close_before_tracking_began_gets_no_cause_or_gap)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	xprt.connected = false;
	xprt_fsm_adopt(&machine, &xprt);
	hit(RDMA_TIMER);
	hit(CLOSED);
	hit(RDMA_CONNECT);
	expect("close 1 down unknown/0, start 2, reconnect 2 gap=-1");
}

TEST(an_address_change_is_no_removal)
{
	start_with(XPRT_TRACE_TRANSPORT_RDMA, 1);
	hit(CM_EVENT, .code = XPRT_FSM_CM_ADDR_CHANGE);
	hit(CM_EVENT, .code = XPRT_FSM_CM_DISCONNECTED);
	close_rdma(true);
	expect("qp_event 1, qp_event 1, close 1 up address_change/0");
}

TEST(a_tls_attempt_ends_with_its_handshake)
{
	start_with(XPRT_TRACE_TRANSPORT_TCP, 0);
	xprt.plain_tcp = false;
	begin_tcp_attempt();
	hit(TCP_NO_SOCKET, .status = -EACCES);
	expect("connect 2, start 2, done 2 status=-13");

	begin_tcp_attempt();
	hit(SOCKET_ERROR, .status = -ECONNRESET); /* of an earlier socket */
	become_connected();
	assert_false(xprt_fsm_catch_up(&machine, &xprt));
	hit(SOCKET_CONNECT);
	hit(SOCKET_STATE, .code = TCP_CLOSE_WAIT);
	hit(CLOSED);
	expect("connect 3, start 3, done 3 status=0, close 3 up peer/0");
}

TEST(the_transport_for_a_handshake_has_no_connection_of_its_own)
{
	start_with(XPRT_TRACE_TRANSPORT_TCP, 0);
	hit(CREATE, .code = XPRT_FSM_FOR_HANDSHAKE);
	connect_tcp();
	hit(DESTROY);
	hit(CLOSED);
	hit(FREE);
	expect("create 0, destroy 0 down unknown/0");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_rdma_connection_ends_with_its_transport),
		cmocka_unit_test(a_tcp_reconnect_counts_in_twos_and_measures_the_gap),
		cmocka_unit_test(a_dead_socket_is_closed_by_the_attempt_that_replaces_it),
		cmocka_unit_test(a_refused_tcp_attempt_fails_once),
		cmocka_unit_test(the_reset_of_an_abandoned_attempt_is_not_the_peers),
		cmocka_unit_test(the_peers_answer_to_an_idle_close_is_no_cause),
		cmocka_unit_test(a_forced_close_without_evidence_is_unknown),
		cmocka_unit_test(the_first_evidence_settles_the_cause),
		cmocka_unit_test(a_failed_completion_explains_a_teardown_that_has_begun),
		cmocka_unit_test(a_device_is_removed_once_and_comes_back),
		cmocka_unit_test(an_unseen_reconnect_does_not_inherit_the_old_cause),
		cmocka_unit_test(a_close_before_tracking_began_gets_no_cause_or_gap),
		cmocka_unit_test(an_address_change_is_no_removal),
		cmocka_unit_test(a_tls_attempt_ends_with_its_handshake),
		cmocka_unit_test(the_transport_for_a_handshake_has_no_connection_of_its_own),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
