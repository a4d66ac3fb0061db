/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module knows about each transport's current connection.
 */
#ifndef XPRT_TRACE_CONN_H
#define XPRT_TRACE_CONN_H

#include <linux/cache.h>
#include <linux/spinlock.h>

#include <trace/events/xprt_conn.h>

#include "fields.h"

enum xprt_trace_phase {
	PHASE_DOWN,
	PHASE_CONNECTING,
	PHASE_UP,
};

/**
 * struct xprt_trace_conn - the state kept for one transport id
 * @lock: protects all but @sending, and orders the transport's records
 * @irq_flags: saved by the holder of @lock
 * @xprt: whom this describes; dereferenced only by a probe that was given it
 * @epoch: the period of tracking in which it was filled in
 * @listeners: the count of new listeners at the last xprt_conn_state
 * @announce_at: when the next xprt_conn_state is due, in jiffies
 * @sending: the request inside ->send_request(); under the send lock
 * @phase: of the current connection
 * @generation: of the current connection or attempt, or else the last one
 * @last_up: generation of the last connection known to be established
 * @closed_at: when that one closed, or 0 if that was not seen
 * @cause: why the current connection ends or ended
 * @detail: goes with @cause
 * @settled: @cause is decided; whatever follows is an effect
 * @was_up: the transport has been connected
 * @removed: its device went, and it has not connected since
 * @wc_reported: this connection's first failed completion is recorded
 */
struct xprt_trace_conn {
	raw_spinlock_t		lock;
	unsigned long		irq_flags;
	const struct rpc_xprt	*xprt;
	unsigned long		epoch;
	unsigned int		listeners;
	unsigned long		announce_at;
	const struct rpc_rqst	*sending;

	enum xprt_trace_phase	phase;
	u32			generation;
	u32			last_up;
	ktime_t			closed_at;
	enum xprt_trace_cause	cause;
	int			detail;
	bool			settled;
	bool			was_up;
	bool			removed;
	bool			wc_reported;
} ____cacheline_aligned;

/* table.c */
struct xprt_trace_conn *xprt_trace_conn_lock(const struct rpc_xprt *xprt);
struct xprt_trace_conn *xprt_trace_conn_lock_live(const struct rpc_xprt *xprt);
struct xprt_trace_conn *xprt_trace_conn_lock_new(const struct rpc_xprt *xprt);
void xprt_trace_conn_unlock(struct xprt_trace_conn *conn);
void xprt_trace_conn_announce_if_due(const struct rpc_xprt *xprt);
const struct rpc_rqst *xprt_trace_conn_swap_sending(const struct rpc_xprt *xprt,
						    const struct rpc_rqst *req);
void xprt_trace_conn_new_listener(void);
void xprt_trace_conn_start(void);
void xprt_trace_conn_stop(void);
int xprt_trace_conn_init(void);
void xprt_trace_conn_exit(void);

/* Call before any record about @xprt, which may be NULL. */
static inline void xprt_trace_conn_announce(const struct rpc_xprt *xprt)
{
	if (trace_xprt_conn_state_enabled() && xprt)
		xprt_trace_conn_announce_if_due(xprt);
}

/* conn.c; all need the lock */
void xprt_trace_conn_adopt(struct xprt_trace_conn *conn);
void xprt_trace_conn_catch_up(struct xprt_trace_conn *conn);
void xprt_trace_conn_requested(struct xprt_trace_conn *conn);
void xprt_trace_conn_attempt(struct xprt_trace_conn *conn, u32 generation);
void xprt_trace_conn_result(struct xprt_trace_conn *conn, u32 generation,
			    int status);
bool xprt_trace_conn_in_flight(const struct xprt_trace_conn *conn);
void xprt_trace_conn_settle(struct xprt_trace_conn *conn,
			    enum xprt_trace_cause cause, int detail);
void xprt_trace_conn_removed(struct xprt_trace_conn *conn);
void xprt_trace_conn_closed(struct xprt_trace_conn *conn);
void xprt_trace_conn_destroyed(struct xprt_trace_conn *conn);

/* Takes the lock itself. */
void xprt_trace_conn_blame(const struct rpc_xprt *xprt,
			   enum xprt_trace_cause cause, int detail);

u32 xprt_trace_next_generation(const struct rpc_xprt *xprt);

#endif /* XPRT_TRACE_CONN_H */
