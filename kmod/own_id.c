// SPDX-License-Identifier: GPL-2.0
/*
 * Transport ids for kernels that have none.
 *
 * A transport gets the lowest free id when a probe first sees it, and keeps it
 * until xprt_free(). The probe on that function stays attached from the first
 * use of an id until this module is unloaded. So an id cannot outlive its
 * transport, and pass unnoticed to another one at the same address.
 */
#include <linux/bitmap.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/spinlock.h>

#include <xprt_trace.h>

#include "compat.h"

#define BUCKET_BITS	10

/* Its index in owners[] is the id. */
struct id_owner {
	struct hlist_node	node;
	const struct rpc_xprt	*xprt;	/* compared, never dereferenced */
};

static DEFINE_RAW_SPINLOCK(ids_lock);
static DEFINE_HASHTABLE(by_address, BUCKET_BITS);
static struct id_owner *owners;
static unsigned long *used;
static unsigned int nr_ids;

/*
 * Entries are reused at once but never freed. So a search without the lock can
 * stray into another bucket and find nothing, but what it finds is right.
 */
static int find_id(const struct rpc_xprt *xprt)
{
	struct id_owner *owner;

	hash_for_each_possible_rcu_notrace(by_address, owner, node, (unsigned long)xprt)
		if (READ_ONCE(owner->xprt) == xprt)
			return owner - owners;
	return XPRT_TRACE_NO_ID;
}

static int assign_id(const struct rpc_xprt *xprt)
{
	unsigned int id = find_first_zero_bit(used, nr_ids);

	if (id == nr_ids)
		return XPRT_TRACE_NO_ID;
	__set_bit(id, used);
	WRITE_ONCE(owners[id].xprt, xprt);
	hash_add_rcu(by_address, &owners[id].node, (unsigned long)xprt);
	return id;
}

static int find_or_assign_id(const struct rpc_xprt *xprt, bool only_if_live)
{
	int id = find_id(xprt);
	unsigned long flags;

	if (likely(id != XPRT_TRACE_NO_ID))
		return id;
	raw_spin_lock_irqsave(&ids_lock, flags);
	id = find_id(xprt);
	/* While it has a reference, its release of the id is still to come. */
	if (id == XPRT_TRACE_NO_ID && (!only_if_live || kref_read(&xprt->kref)))
		id = assign_id(xprt);
	raw_spin_unlock_irqrestore(&ids_lock, flags);
	return id;
}

/**
 * xprt_trace_id - a transport's id
 * @xprt: transport that cannot get past xprt_free() meanwhile
 *
 * Context: Any but NMI.
 * Return: the id, or XPRT_TRACE_NO_ID if all are in use.
 */
int xprt_trace_id(const struct rpc_xprt *xprt)
{
	return find_or_assign_id(xprt, false);
}

/* The same, for a transport that only RCU keeps in memory. */
int xprt_trace_id_if_live(const struct rpc_xprt *xprt)
{
	return find_or_assign_id(xprt, true);
}

/* Called from xprt_free(), after the transport's last record. */
void xprt_trace_id_release(const struct rpc_xprt *xprt)
{
	unsigned long flags;
	int id;

	raw_spin_lock_irqsave(&ids_lock, flags);
	id = find_id(xprt);
	if (id != XPRT_TRACE_NO_ID) {
		hlist_del_rcu(&owners[id].node);
		WRITE_ONCE(owners[id].xprt, NULL);
		__clear_bit(id, used);
	}
	raw_spin_unlock_irqrestore(&ids_lock, flags);
}

int __init xprt_trace_id_init(unsigned int count)
{
	nr_ids = count;
	owners = kvcalloc(count, sizeof(*owners), GFP_KERNEL);
	used = bitmap_zalloc(count, GFP_KERNEL);
	if (owners && used)
		return 0;
	xprt_trace_id_exit();
	return -ENOMEM;
}

void xprt_trace_id_exit(void)
{
	bitmap_free(used);
	kvfree(owners);
}
