// SPDX-License-Identifier: GPL-2.0
/*
 * The rules behind the connection records, for the module and the reader.
 *
 *	DOWN --attempt--> CONNECTING --result 0--> UP --closed--> DOWN
 *			      `-------result < 0----------------> DOWN
 *
 * The kernel does not say why it closes a connection, and closing one causes
 * events that look like reasons. So the first piece of evidence settles the
 * cause, and the start of a local teardown settles it as unknown if nothing
 * came before.
 *
 * Any step can go unseen, because tracking began late or a kprobe missed.
 * That costs records; it must not falsify the remaining ones.
 */
#ifdef __KERNEL__
#include <linux/errno.h>
#include <net/tcp_states.h>
#else
#include <errno.h>
#include <netinet/tcp.h>
#endif

#include "fsm.h"

#define emit(fsm, name, number, ...)					\
	xprt_fsm_emit(fsm, &(struct xprt_fsm_record) {			\
		.type = XPRT_FSM_##name, .generation = (number), __VA_ARGS__ })

/*
 * connect_count as it will be if the next attempt succeeds. A stream socket
 * raises it when it starts to connect and again when it succeeds. RDMA raises
 * it on success, UDP never.
 */
static u32 next_generation(const struct xprt_fsm_view *view)
{
	switch (view->transport) {
	case XPRT_TRACE_TRANSPORT_TCP:
	case XPRT_TRACE_TRANSPORT_LOCAL:
		return view->connect_count + 2;
	case XPRT_TRACE_TRANSPORT_UDP:
		return view->connect_count;
	default:
		return view->connect_count + 1;
	}
}

static void begin_generation(struct xprt_fsm *fsm, u32 generation)
{
	fsm->generation = generation;
	fsm->cause = XPRT_TRACE_CAUSE_UNKNOWN;
	fsm->detail = 0;
	fsm->settled = false;
	fsm->wc_reported = false;
}

static void set_up(struct xprt_fsm *fsm)
{
	fsm->phase = XPRT_FSM_UP;
	fsm->last_up = fsm->generation;
	fsm->closed_at = 0;
	fsm->was_up = true;
	fsm->removed = false;
}

/* Start afresh, from what the transport itself shows. */
void xprt_fsm_adopt(struct xprt_fsm *fsm, const struct xprt_fsm_view *view)
{
	*fsm = (struct xprt_fsm) {
		.view = *view,
		.generation = view->connect_count,
		.last_up = view->connect_count,
		.was_up = view->has_sent,
	};
	if (view->connected)
		set_up(fsm);
}

/* Until its handshake has succeeded, a TLS attempt has no socket of its own. */
static bool in_handshake(const struct xprt_fsm *fsm)
{
	return fsm->phase == XPRT_FSM_CONNECTING &&
	       fsm->view.transport == XPRT_TRACE_TRANSPORT_TCP && !fsm->view.plain_tcp;
}

/* Go on from what is known. True if a connection was established unseen. */
bool xprt_fsm_catch_up(struct xprt_fsm *fsm, const struct xprt_fsm_view *view)
{
	fsm->view = *view;
	/* A TLS transport is marked connected just before its result is reported. */
	if (fsm->for_handshake || (in_handshake(fsm) && view->connect_count == fsm->generation))
		return false;
	if (!view->connected || (s32)(view->connect_count - fsm->last_up) <= 0)
		return false;
	begin_generation(fsm, view->connect_count);
	set_up(fsm);
	return true;
}

static void record_close(struct xprt_fsm *fsm)
{
	emit(fsm, CLOSE, fsm->generation);
	if (fsm->phase == XPRT_FSM_UP)
		fsm->closed_at = fsm->view.now;
	fsm->phase = XPRT_FSM_DOWN;
}

/* A dead TCP socket may be released only by the attempt that replaces it. */
static void close_predecessor(struct xprt_fsm *fsm)
{
	if (fsm->phase == XPRT_FSM_UP && !fsm->view.connected)
		record_close(fsm);
}

static void attempt(struct xprt_fsm *fsm, u32 generation)
{
	close_predecessor(fsm);
	begin_generation(fsm, generation);
	fsm->phase = XPRT_FSM_CONNECTING;
	emit(fsm, START, generation);
	if (fsm->was_up)
		emit(fsm, RECONNECT, generation,
		     .gap_ns = fsm->closed_at ? fsm->view.now - fsm->closed_at : -1);
}

/* An attempt has ended. Its start need not have been seen. */
static void result(struct xprt_fsm *fsm, u32 generation, s32 status)
{
	if (fsm->phase != XPRT_FSM_CONNECTING || fsm->generation != generation)
		begin_generation(fsm, generation);
	emit(fsm, DONE, generation, .status = status);

	if (status) {
		fsm->phase = XPRT_FSM_DOWN;
		fsm->cause = XPRT_TRACE_CAUSE_CONNECT_FAILED;
		fsm->detail = status;
		fsm->settled = true;
		return;
	}
	if (fsm->removed)
		emit(fsm, REINSERT, generation);
	set_up(fsm);
}

static void fail_attempt(struct xprt_fsm *fsm, s32 status)
{
	if (fsm->phase == XPRT_FSM_CONNECTING)
		result(fsm, fsm->generation, status);
}

/*
 * Is an attempt under way, with nothing left but to wait for the peer? Until
 * a TCP attempt gets that far, what happens concerns the previous socket.
 */
static bool in_flight(const struct xprt_fsm *fsm)
{
	return fsm->phase == XPRT_FSM_CONNECTING && !in_handshake(fsm) &&
	       fsm->view.connect_count + 1 == fsm->generation;
}

static void settle(struct xprt_fsm *fsm, enum xprt_trace_cause cause, s32 detail)
{
	if (fsm->settled)
		return;
	/* Not about a connection that closed before tracking began. */
	if (fsm->phase == XPRT_FSM_DOWN && fsm->was_up)
		return;
	fsm->cause = cause;
	fsm->detail = detail;
	fsm->settled = true;
}

/* Only the idle timer runs the close worker without asking for a close. */
static void on_autoclose(struct xprt_fsm *fsm)
{
	bool idle = fsm->view.connected && !fsm->view.close_wait;

	settle(fsm, idle ? XPRT_TRACE_CAUSE_IDLE : XPRT_TRACE_CAUSE_UNKNOWN, 0);
}

static void on_closed(struct xprt_fsm *fsm)
{
	if (in_flight(fsm))
		fail_attempt(fsm, -ECANCELED);
	if (fsm->phase != XPRT_FSM_CONNECTING)
		record_close(fsm);
}

static void on_socket_connect(struct xprt_fsm *fsm, s32 status)
{
	u32 generation = fsm->view.connect_count + !fsm->view.connected;

	if (fsm->view.plain_tcp) {
		if (status && status != -EINPROGRESS && status != -EALREADY)
			fail_attempt(fsm, status);
		return;
	}
	/* UDP and local sockets connect at once. A TLS attempt began earlier. */
	if (fsm->view.transport != XPRT_TRACE_TRANSPORT_TCP)
		attempt(fsm, generation);
	result(fsm, generation, status);
}

static enum xprt_trace_cause cause_of(s32 error)
{
	switch (error) {
	case -ECONNRESET:
	case -EPIPE:
		return XPRT_TRACE_CAUSE_PEER;
	/* When TCP gives up, it reports the last ICMP error if it had one. */
	case -ETIMEDOUT:
	case -EHOSTUNREACH:
	case -ENETUNREACH:
		return XPRT_TRACE_CAUSE_TIMEOUT;
	default:
		return XPRT_TRACE_CAUSE_UNKNOWN;
	}
}

static void tcp_failed(struct xprt_fsm *fsm, s32 error)
{
	/* Shutting down a socket in SYN_SENT makes it report a reset. */
	if (in_flight(fsm))
		fail_attempt(fsm, fsm->settled ? -ECANCELED : error);
	else if (fsm->phase == XPRT_FSM_UP)
		settle(fsm, cause_of(error), error);
}

/* The transport has not yet acted on the new state. */
static void on_socket_state(struct xprt_fsm *fsm, u32 state, s32 error)
{
	if (state == TCP_ESTABLISHED && !fsm->view.connected)
		result(fsm, fsm->view.connect_count + 1, 0);
	else if (state == TCP_CLOSE && error)
		tcp_failed(fsm, error);
	else if (state == TCP_CLOSE_WAIT && fsm->phase == XPRT_FSM_UP)
		settle(fsm, XPRT_TRACE_CAUSE_PEER, 0);
	else if (state == TCP_FIN_WAIT1 && fsm->phase == XPRT_FSM_UP)
		settle(fsm, XPRT_TRACE_CAUSE_UNKNOWN, 0);
}

static void on_removal(struct xprt_fsm *fsm)
{
	if (!fsm->removed)
		emit(fsm, REMOVE, fsm->generation);
	fsm->removed = true;
	settle(fsm, XPRT_TRACE_CAUSE_DEVICE_REMOVAL, 0);
}

static void on_cm_event(struct xprt_fsm *fsm, u32 code, s32 status)
{
	emit(fsm, QP_EVENT, fsm->generation, .kind = XPRT_TRACE_QP_CM,
	     .code = code, .status = status);
	if (code == XPRT_FSM_CM_DISCONNECTED)
		settle(fsm, XPRT_TRACE_CAUSE_PEER, 0);
	else if (code == XPRT_FSM_CM_ADDR_CHANGE)
		settle(fsm, XPRT_TRACE_CAUSE_ADDRESS_CHANGE, 0);
	else if (code == XPRT_FSM_CM_DEVICE_REMOVAL)
		on_removal(fsm);
}

static void on_completion(struct xprt_fsm *fsm, u32 code, u32 vendor_err)
{
	if (!fsm->wc_reported)
		emit(fsm, QP_EVENT, fsm->generation, .kind = XPRT_TRACE_QP_COMPLETION,
		     .code = code, .vendor_err = vendor_err);
	fsm->wc_reported = true;
	/*
	 * Flushes on the other completion queue can start the teardown before
	 * the error behind them is polled. A teardown itself only flushes.
	 */
	if (fsm->cause == XPRT_TRACE_CAUSE_UNKNOWN)
		fsm->settled = false;
	settle(fsm, XPRT_TRACE_CAUSE_COMPLETION_ERROR, (s32)code);
}

void xprt_fsm_step(struct xprt_fsm *fsm, const struct xprt_fsm_event *event)
{
	if (fsm->for_handshake && event->site != XPRT_AT_FREE)
		return;

	switch (event->site) {
	case XPRT_AT_REQUEST:
		break;
	case XPRT_AT_CREATE:
		fsm->for_handshake = event->code == XPRT_FSM_FOR_HANDSHAKE;
		emit(fsm, CREATE, fsm->generation);
		break;
	case XPRT_AT_CONNECT:
		close_predecessor(fsm);
		emit(fsm, CONNECT, next_generation(&fsm->view));
		break;
	case XPRT_AT_AUTOCLOSE:
		on_autoclose(fsm);
		break;
	case XPRT_AT_CLOSED:
		on_closed(fsm);
		break;
	case XPRT_AT_DESTROY:
		settle(fsm, XPRT_TRACE_CAUSE_UNMOUNT, 0);
		break;
	case XPRT_AT_FREE:
		emit(fsm, DESTROY, fsm->generation);
		break;
	case XPRT_AT_INJECT:
		emit(fsm, INJECT, fsm->generation);
		settle(fsm, XPRT_TRACE_CAUSE_INJECTED, 0);
		break;
	case XPRT_AT_TCP_SETUP:
		if (!fsm->view.connected)
			attempt(fsm, next_generation(&fsm->view));
		break;
	case XPRT_AT_TCP_NO_SOCKET:
		fail_attempt(fsm, event->status);
		break;
	case XPRT_AT_SOCKET_CONNECT:
		on_socket_connect(fsm, event->status);
		break;
	case XPRT_AT_SOCKET_ERROR:
		if (fsm->view.transport == XPRT_TRACE_TRANSPORT_TCP)
			tcp_failed(fsm, event->status);
		break;
	case XPRT_AT_SOCKET_STATE:
		on_socket_state(fsm, event->code, event->status);
		break;
	case XPRT_AT_RDMA_CONNECT:
		attempt(fsm, next_generation(&fsm->view));
		break;
	case XPRT_AT_RDMA_RESULT:
		result(fsm, next_generation(&fsm->view), event->status);
		break;
	case XPRT_AT_RDMA_DISCONNECT:
		/* From here on, a DISCONNECTED event is only the peer's answer. */
		settle(fsm, XPRT_TRACE_CAUSE_UNKNOWN, 0);
		break;
	case XPRT_AT_RDMA_TIMER:
		settle(fsm, XPRT_TRACE_CAUSE_TIMEOUT, -ETIMEDOUT);
		break;
	case XPRT_AT_RDMA_REMOVAL:
		on_removal(fsm);
		break;
	case XPRT_AT_CM_EVENT:
		on_cm_event(fsm, event->code, event->status);
		break;
	case XPRT_AT_COMPLETION:
		on_completion(fsm, event->code, event->vendor_err);
		break;
	}
}
