/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the module knows about each transport's current connection.
 */
#ifndef XPRT_TRACE_CONN_H
#define XPRT_TRACE_CONN_H

#include <linux/cache.h>
#include <linux/jiffies.h>
#include <linux/spinlock.h>

#include <trace/events/xprt_conn.h>

#include "fields.h"
#include "shared/fsm.h"

/**
 * struct xprt_trace_conn - the state kept for one transport id
 * @lock: protects all but @sending, and orders the transport's records
 * @irq_flags: saved by the holder of @lock
 * @xprt: whom this describes; dereferenced only by a probe that was given it
 * @epoch: the period of tracking in which it was filled in
 * @listeners: the count of new listeners at the last xprt_conn_state
 * @destroyed: the transport was fully set up, and has reached xprt_destroy()
 * @announce_at: when the next xprt_conn_state is due, in jiffies
 * @fsm: what is known of the current connection
 * @sending: the request inside ->send_request(); under the send lock
 *
 * Every CPU reads the first cache line for each record. A request writes only
 * @sending, which is in the second.
 */
struct xprt_trace_conn {
	raw_spinlock_t		lock;
	unsigned long		irq_flags;
	const struct rpc_xprt	*xprt;
	unsigned long		epoch;
	unsigned int		listeners;
	bool			destroyed;
	unsigned long		announce_at;
	struct xprt_fsm		fsm;
	const struct rpc_rqst	*sending;
} ____cacheline_aligned;

/* conn_table.c */
struct xprt_trace_conn *xprt_trace_conn_lock(const struct rpc_xprt *xprt);
struct xprt_trace_conn *xprt_trace_conn_lock_live(const struct rpc_xprt *xprt);
struct xprt_trace_conn *xprt_trace_conn_lock_new(const struct rpc_xprt *xprt);
void xprt_trace_conn_unlock(struct xprt_trace_conn *conn);
void xprt_trace_conn_announce_if_due(const struct rpc_xprt *xprt);
const struct rpc_rqst *xprt_trace_conn_swap_sending(const struct rpc_xprt *xprt,
						    const struct rpc_rqst *req);
bool xprt_trace_conn_was_destroyed(const struct rpc_xprt *xprt);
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

/* A new connection can have a new port. Needs the lock. */
static inline void xprt_trace_conn_announce_soon(struct xprt_trace_conn *conn)
{
	WRITE_ONCE(conn->announce_at, jiffies);
}

/* conn.c */
struct xprt_fsm_view xprt_trace_view(const struct rpc_xprt *xprt);
void xprt_trace_conn_step(struct xprt_trace_conn *conn,
			  const struct xprt_fsm_event *event);

/* The arguments after @where set other members of struct xprt_fsm_event. */
#define xprt_trace_report_locked(conn, where, ...)			\
	xprt_trace_conn_step(conn, &(struct xprt_fsm_event) {		\
		.site = XPRT_AT_##where, __VA_ARGS__ })

#define xprt_trace_report(xprt, ...) \
	xprt_trace_report_locked(xprt_trace_conn_lock(xprt), __VA_ARGS__)

/* sock.c */
bool xprt_trace_in_tls_worker(void);

#endif /* XPRT_TRACE_CONN_H */
