// SPDX-License-Identifier: GPL-2.0
/*
 * Keep the attached probes equal to those that are needed and whose module
 * is loaded. Every change of either ends in reconcile().
 *
 * Lock order:
 *
 *	event_mutex, tracepoint_module_list_mutex or inject_mutex
 *	  attach_mutex
 *	    tracepoints_mutex, kprobe_mutex (and ftrace_lock under that)
 *
 * Attaching is synchronous, so an event works once it is enabled. Detaching
 * is left to a work item: removing an enable_event command from
 * set_ftrace_filter disables the event with ftrace_lock held.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#include "attach.h"
#include "conn.h"
#include "exit_stats.h"

/* RDMA connect attempts in flight at once; further ones go unrecorded. */
#define MAX_ACTIVE_CALLS	256
#define MAX_KPROBE_BATCH	16

struct target {
	const char	*name;
	bool		builtin;
	struct module	*module;
};

static struct target targets[NR_TARGETS] = {
	[TARGET_SUNRPC]	 = { "sunrpc", IS_BUILTIN(CONFIG_SUNRPC) },
	[TARGET_RPCRDMA] = { "rpcrdma", IS_BUILTIN(CONFIG_SUNRPC_XPRT_RDMA) },
};

static struct xprt_trace_probe *const tables[] = {
	xprt_trace_request_probes,
	xprt_trace_xprt_probes,
	xprt_trace_sock_probes,
#if IS_ENABLED(CONFIG_SUNRPC_XPRT_RDMA)
	xprt_trace_rdma_probes,
#endif
	xprt_trace_inject_probes,
};

/* Protects targets[], the probe tables and served. */
static DEFINE_MUTEX(attach_mutex);
static unsigned long served;

/*
 * Protects users[] and running. Events can be enabled before the module's
 * init function has run, and are disabled after its exit function.
 */
static DEFINE_SPINLOCK(users_lock);
static unsigned int users[NR_NEEDS];
static bool running;

struct tracepoint_search {
	const char		*name;
	struct tracepoint	*found;
};

static void match_tracepoint(struct tracepoint *tp, void *data)
{
	struct tracepoint_search *search = data;

	if (!strcmp(tp->name, search->name))
		search->found = tp;
}

static struct tracepoint *find_tracepoint(const struct xprt_trace_probe *probe)
{
	struct tracepoint_search search = { .name = probe->name };
	struct module *mod = targets[probe->target].module;
	unsigned int i;

	if (!mod)
		for_each_kernel_tracepoint(match_tracepoint, &search);
	for (i = 0; mod && i < mod->num_tracepoints; i++)
		match_tracepoint(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]),
				 &search);
	return search.found;
}

static int attach_tracepoint(struct xprt_trace_probe *probe)
{
	probe->tracepoint = find_tracepoint(probe);
	if (!probe->tracepoint)
		return -ENOENT;
	return tracepoint_probe_register(probe->tracepoint, probe->handler, NULL);
}

static int attach_function(struct xprt_trace_probe *probe)
{
	const struct target *target = &targets[probe->target];
	struct kretprobe *rp = &probe->kretprobe;

	/* Qualified, because another module may use the same name. */
	snprintf(probe->symbol, sizeof(probe->symbol), "%s:%s", target->name,
		 probe->name);
	memset(rp, 0, sizeof(*rp));
	rp->kp.symbol_name = target->builtin ? probe->name : probe->symbol;

	if (probe->kind == PROBE_KPROBE) {
		rp->kp.pre_handler = probe->handler;
		return register_kprobe(&rp->kp);
	}
	rp->entry_handler = probe->handler;
	rp->handler = probe->return_handler;
	rp->data_size = sizeof(void *);
	rp->maxactive = MAX_ACTIVE_CALLS;
	return register_kretprobe(rp);
}

static void attach_probe(struct xprt_trace_probe *probe)
{
	const struct target *target = &targets[probe->target];
	int err;

	if (probe->kind == PROBE_TRACEPOINT)
		err = attach_tracepoint(probe);
	else
		err = attach_function(probe);
	probe->attached = !err;

	/* A module that is being unloaded refuses kprobes. */
	if (!err || probe->warned ||
	    (target->module && !module_is_live(target->module)))
		return;
	pr_warn("cannot attach to %s in %s (error %d): the records that come from there will be missing\n",
		probe->name, target->name, err);
	probe->warned = true;
}

/* Kprobes to unregister together, so that they share one grace period. */
struct detach_batch {
	struct kprobe	*kprobes[MAX_KPROBE_BATCH];
	int		count;
	bool		tracepoints;
};

static void detach_probe(struct xprt_trace_probe *probe, struct detach_batch *batch)
{
	struct kretprobe *rp = &probe->kretprobe;
	unsigned long missed = rp->kp.nmissed + rp->nmissed;

	if (missed)
		pr_warn("the probe on %s missed %lu calls\n", probe->name, missed);

	probe->attached = false;
	if (probe->kind == PROBE_TRACEPOINT) {
		tracepoint_probe_unregister(probe->tracepoint, probe->handler, NULL);
		batch->tracepoints = true;
	} else if (probe->kind == PROBE_KRETPROBE) {
		unregister_kretprobe(rp);
	} else if (batch->count < MAX_KPROBE_BATCH) {
		batch->kprobes[batch->count++] = &rp->kp;
	} else {
		unregister_kprobe(&rp->kp);
	}
}

static bool wanted(const struct xprt_trace_probe *probe, unsigned long needs)
{
	const struct target *target = &targets[probe->target];

	return (needs & BIT(probe->need)) && (target->builtin || target->module);
}

/* On return, no handler of a detached probe is running. */
static void detach_unwanted(unsigned long needs)
{
	struct detach_batch batch = {};
	struct xprt_trace_probe *probe;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tables); i++)
		for (probe = tables[i]; probe->name; probe++)
			if (probe->attached && !wanted(probe, needs))
				detach_probe(probe, &batch);

	unregister_kprobes(batch.kprobes, batch.count);
	if (batch.tracepoints)
		tracepoint_synchronize_unregister();
}

static void attach_wanted(unsigned long needs)
{
	struct xprt_trace_probe *probe;
	unsigned int i;

	for (i = 0; i < ARRAY_SIZE(tables); i++)
		for (probe = tables[i]; probe->name; probe++)
			if (!probe->attached && wanted(probe, needs))
				attach_probe(probe);
}

static unsigned long current_needs(void)
{
	unsigned long needs = 0;
	unsigned int need;

	spin_lock(&users_lock);
	for (need = 0; running && need < NR_NEEDS; need++)
		if (users[need])
			needs |= BIT(need);
	spin_unlock(&users_lock);
	return needs;
}

/* State is kept only while all the probes that keep it true are attached. */
static void reconcile(void)
{
	unsigned long needs = current_needs();
	unsigned long dropped = served & ~needs;
	unsigned long added = needs & ~served;

	lockdep_assert_held(&attach_mutex);

	if (dropped & BIT(NEED_CONN))
		xprt_trace_conn_stop();
	detach_unwanted(needs);
	if (dropped & BIT(NEED_FREE))
		xprt_trace_pass_stop();

	attach_wanted(needs);
	if (added & BIT(NEED_CONN))
		xprt_trace_conn_start();
	if (added & BIT(NEED_FREE))
		xprt_trace_pass_start();
	served = needs;
}

static void lock_and_reconcile(void)
{
	mutex_lock(&attach_mutex);
	reconcile();
	mutex_unlock(&attach_mutex);
}

static void detach_workfn(struct work_struct *work)
{
	lock_and_reconcile();
}

static DECLARE_WORK(detach_work, detach_workfn);

/**
 * xprt_trace_attach_get - attach the probes for a new user
 * @needs: bit mask of enum xprt_trace_need
 *
 * Probes of a module that is not loaded are attached when it comes.
 *
 * Context: Process context. Sleeps.
 */
void xprt_trace_attach_get(unsigned long needs)
{
	unsigned int need;

	spin_lock(&users_lock);
	for_each_set_bit(need, &needs, NR_NEEDS)
		users[need]++;
	spin_unlock(&users_lock);
	lock_and_reconcile();
}

/**
 * xprt_trace_attach_put - undo xprt_trace_attach_get()
 * @needs: as given to that
 *
 * Handlers can still be called for a short time afterwards.
 *
 * Context: Process context. Takes no sleeping lock.
 */
void xprt_trace_attach_put(unsigned long needs)
{
	unsigned int need;

	spin_lock(&users_lock);
	for_each_set_bit(need, &needs, NR_NEEDS)
		if (!--users[need] && running)
			queue_work(system_long_wq, &detach_work);
	spin_unlock(&users_lock);
}

/* Probes hold no reference: they must be gone before their module is. */
static int module_notify(struct notifier_block *nb, unsigned long state,
			 void *data)
{
	struct module *mod = ((struct tp_module *)data)->mod;
	struct target *target;

	for (target = targets; target < targets + NR_TARGETS; target++) {
		if (strcmp(mod->name, target->name))
			continue;
		mutex_lock(&attach_mutex);
		target->module = state == MODULE_STATE_COMING ? mod : NULL;
		reconcile();
		mutex_unlock(&attach_mutex);
	}
	return NOTIFY_OK;
}

static struct notifier_block module_nb = {
	.notifier_call = module_notify,
};

static void set_running(bool value)
{
	spin_lock(&users_lock);
	running = value;
	spin_unlock(&users_lock);
	lock_and_reconcile();
}

int __init xprt_trace_attach_init(void)
{
	int err = register_tracepoint_module_notifier(&module_nb);

	if (err)
		return err;
	set_running(true);
	return 0;
}

void xprt_trace_attach_exit(void)
{
	set_running(false);
	cancel_work_sync(&detach_work);
	unregister_tracepoint_module_notifier(&module_nb);
}
