// SPDX-License-Identifier: GPL-2.0
/*
 * Find a transport's state, and announce the transport to new listeners.
 *
 * Transport ids are small and dense, so the state lives in an array that is
 * allocated once and indexed by id. An entry counts only if it names the same
 * transport and was filled in since the probes were last attached; otherwise
 * it is filled in afresh from what the transport itself shows.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/jiffies.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/sizes.h>
#include <linux/slab.h>

#include "conn.h"

#define MAX_TRANSPORTS_LIMIT	SZ_1M
#define ANNOUNCE_MIN		msecs_to_jiffies(10)
#define ANNOUNCE_MAX		((unsigned long)HZ)

static unsigned int max_transports = 4096;
module_param(max_transports, uint, 0444);
MODULE_PARM_DESC(max_transports,
		 "Transports with this id or higher get no connection events (default 4096)");

static struct xprt_trace_conn *conns;

/* Names the current period of tracking; 0 between periods. */
static unsigned long epoch;

/* How many times, and when last, something started to listen. */
static atomic_t listeners;
static unsigned long listener_time;

/* XPRT_TRACE_NO_ID is beyond the table too. */
static struct xprt_trace_conn *entry_of(unsigned int id)
{
	return id < max_transports ? &conns[id] : NULL;
}

static bool describes(const struct xprt_trace_conn *conn,
		      const struct rpc_xprt *xprt)
{
	return READ_ONCE(conn->xprt) == xprt &&
	       READ_ONCE(conn->epoch) == READ_ONCE(epoch);
}

static bool announce_due(const struct xprt_trace_conn *conn)
{
	return READ_ONCE(conn->listeners) != atomic_read(&listeners) ||
	       time_after_eq(jiffies, READ_ONCE(conn->announce_at));
}

/*
 * Tools enable events some time before they start to record, and rings
 * overwrite. So repeat the record: often after a listener has come, then
 * ever more slowly.
 */
static void announce(struct xprt_trace_conn *conn)
{
	unsigned int seen = atomic_read_acquire(&listeners);
	unsigned long pause = (jiffies - READ_ONCE(listener_time)) / 4;

	trace_xprt_conn_state(conn->xprt, conn->fsm.generation,
			      conn->fsm.phase == XPRT_FSM_UP);
	/* Only now may other CPUs stop waiting for the record at the lock. */
	WRITE_ONCE(conn->announce_at,
		   jiffies + clamp(pause, ANNOUNCE_MIN, ANNOUNCE_MAX));
	WRITE_ONCE(conn->listeners, seen);
}

static struct xprt_trace_conn *lock_entry(int id)
{
	struct xprt_trace_conn *conn = entry_of(id);
	unsigned long flags;

	if (!READ_ONCE(epoch))
		return NULL;
	if (!conn) {
		pr_warn_once("a transport gets no connection events: raise max_transports\n");
		return NULL;
	}
	raw_spin_lock_irqsave(&conn->lock, flags);
	conn->irq_flags = flags;
	/* Sparse cannot follow a lock that is held if a pointer is not NULL. */
	__release(&conn->lock);
	return conn;
}

void xprt_trace_conn_unlock(struct xprt_trace_conn *conn)
{
	__acquire(&conn->lock);
	raw_spin_unlock_irqrestore(&conn->lock, conn->irq_flags);
}

static void fill_in(struct xprt_trace_conn *conn, const struct rpc_xprt *xprt)
{
	struct xprt_fsm_view view = xprt_trace_view(xprt);

	conn->destroyed = false;
	xprt_trace_conn_announce_soon(conn);
	/* Pairs with smp_rmb() in xprt_trace_conn_announce_if_due(). */
	smp_wmb();
	WRITE_ONCE(conn->xprt, xprt);
	WRITE_ONCE(conn->epoch, READ_ONCE(epoch));
	xprt_fsm_adopt(&conn->fsm, &view);
}

static void catch_up(struct xprt_trace_conn *conn)
{
	struct xprt_fsm_view view = xprt_trace_view(conn->xprt);

	if (xprt_fsm_catch_up(&conn->fsm, &view))
		xprt_trace_conn_announce_soon(conn);
}

static void refresh(struct xprt_trace_conn *conn, const struct rpc_xprt *xprt)
{
	if (describes(conn, xprt))
		catch_up(conn);
	else
		fill_in(conn, xprt);
	if (trace_xprt_conn_state_enabled() && announce_due(conn))
		announce(conn);
}

/**
 * xprt_trace_conn_lock - lock a transport's state, and bring it up to date
 * @xprt: transport that cannot reach xprt_free() meanwhile
 *
 * Context: Any but NMI.
 * Return: the state, or NULL if none is kept.
 */
struct xprt_trace_conn *xprt_trace_conn_lock(const struct rpc_xprt *xprt)
{
	struct xprt_trace_conn *conn = lock_entry(xprt_trace_id(xprt));

	if (conn)
		refresh(conn, xprt);
	return conn;
}

/**
 * xprt_trace_conn_lock_live - the same, unless the transport is doomed
 * @xprt: transport that only RCU keeps in memory; its id may be another's
 *
 * Context: Under rcu_read_lock(), until the state is unlocked.
 * Return: the state, or NULL.
 */
struct xprt_trace_conn *xprt_trace_conn_lock_live(const struct rpc_xprt *xprt)
{
	int id = xprt_trace_id_if_live(xprt);
	struct xprt_trace_conn *conn = id == XPRT_TRACE_NO_ID ? NULL : lock_entry(id);

	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "the transport can be freed");
	if (!conn)
		return NULL;
	if (!kref_read(&xprt->kref)) {
		xprt_trace_conn_unlock(conn);
		return NULL;
	}
	refresh(conn, xprt);
	return conn;
}

/**
 * xprt_trace_conn_lock_new - lock the state of a transport just created
 * @xprt: the transport, which may have an old one's id and address
 *
 * Return: the state, or NULL if none is kept.
 */
struct xprt_trace_conn *xprt_trace_conn_lock_new(const struct rpc_xprt *xprt)
{
	struct xprt_trace_conn *conn = lock_entry(xprt_trace_id(xprt));

	if (conn)
		fill_in(conn, xprt);
	return conn;
}

void xprt_trace_conn_announce_if_due(const struct rpc_xprt *xprt)
{
	struct xprt_trace_conn *conn = entry_of(xprt_trace_id(xprt));

	if (conn && describes(conn, xprt)) {
		/* Not the previous owner's time. Pairs with fill_in(). */
		smp_rmb();
		if (!announce_due(conn))
			return;
	}
	conn = xprt_trace_conn_lock(xprt);
	if (conn)
		xprt_trace_conn_unlock(conn);
}

/**
 * xprt_trace_conn_swap_sending - remember which request is being sent
 * @xprt: transport, whose send lock the caller holds
 * @req: the request, or NULL
 *
 * Return: the previous one, or NULL.
 */
const struct rpc_rqst *xprt_trace_conn_swap_sending(const struct rpc_xprt *xprt,
						    const struct rpc_rqst *req)
{
	struct xprt_trace_conn *conn = entry_of(xprt_trace_id(xprt));

	if (!conn)
		return NULL;
	swap(conn->sending, req);
	return req;
}

/* Did the probes see a transport that was fully set up reach xprt_destroy()? */
bool xprt_trace_conn_was_destroyed(const struct rpc_xprt *xprt)
{
	struct xprt_trace_conn *conn = entry_of(xprt_trace_id(xprt));

	return conn && describes(conn, xprt) && conn->destroyed;
}

/* Have every transport announced again before its next record. */
void xprt_trace_conn_new_listener(void)
{
	WRITE_ONCE(listener_time, jiffies);
	/* Publish the time first. Pairs with the acquire in announce(). */
	smp_mb__before_atomic();
	atomic_inc(&listeners);
}

/* Called under xprt_trace_mutex, once the connection probes are attached. */
void xprt_trace_conn_start(void)
{
	static unsigned long periods;

	WRITE_ONCE(epoch, ++periods);
}

/* Called under attach_mutex, before any of them is detached. */
void xprt_trace_conn_stop(void)
{
	WRITE_ONCE(epoch, 0);
}

int __init xprt_trace_conn_init(void)
{
	unsigned int id;
	int err;

	if (!max_transports || max_transports > MAX_TRANSPORTS_LIMIT) {
		pr_err("max_transports must be from 1 to %d\n", MAX_TRANSPORTS_LIMIT);
		return -EINVAL;
	}
	conns = kvcalloc(max_transports, sizeof(*conns), GFP_KERNEL);
	if (!conns)
		return -ENOMEM;
	for (id = 0; id < max_transports; id++)
		raw_spin_lock_init(&conns[id].lock);
	err = xprt_trace_id_init(max_transports);
	if (err)
		kvfree(conns);
	return err;
}

void xprt_trace_conn_exit(void)
{
	xprt_trace_id_exit();
	kvfree(conns);
}
