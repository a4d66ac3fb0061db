// SPDX-License-Identifier: GPL-2.0
/*
 * Keep the attached probes equal to those that are needed and whose module
 * may be probed. Every change of either ends in xprt_trace_reconcile().
 *
 * Lock order:
 *
 *	event_mutex, the module notifier chain's lock, or inject_mutex
 *	  xprt_trace_mutex
 *	    tracepoints_mutex, kprobe_mutex (and ftrace_lock under that)
 *
 * Attaching is synchronous, so an event works once it is enabled. Detaching
 * is left to a work item: removing an enable_event command from
 * set_ftrace_filter disables the event with ftrace_lock held.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/workqueue.h>

#include "app/app.h"
#include "attach.h"
#include "conn.h"
#include "exit_stats.h"
#include "loss.h"
#include "wait/wait.h"

/* RDMA connect attempts in flight at once; further ones go unrecorded. */
#define MAX_ACTIVE_CALLS	256
#define MAX_KPROBE_BATCH	48
#define LOSS_CHECK_PERIOD	(HZ / 10)

/* The probe that releases transport ids is attached before those that assign them. */
static struct xprt_trace_probe *const tables[] = {
	xprt_trace_xprt_probes,
	xprt_trace_request_probes,
	xprt_trace_sock_probes,
#if IS_ENABLED(CONFIG_SUNRPC_XPRT_RDMA)
	xprt_trace_rdma_probes,
#endif
	xprt_trace_inject_probes,
	xprt_app_call_probes,
	xprt_app_request_probes,
	xprt_app_entry_probes,
	xprt_wait_probes,
};

static struct xprt_trace_probe *next_probe(struct xprt_trace_probe *probe, unsigned int *table)
{
	if (probe[1].name)
		return probe + 1;
	return ++*table < ARRAY_SIZE(tables) ? tables[*table] : NULL;
}

#define for_each_probe(probe, table) \
	for ((table) = 0, (probe) = tables[0]; (probe); (probe) = next_probe(probe, &(table)))

/* The needs as of the last reconciliation. Protected by xprt_trace_mutex. */
static unsigned long served;

/*
 * Protects users[] and running. Events can be enabled before the module's
 * init function has run, and are disabled after its exit function.
 */
static DEFINE_SPINLOCK(users_lock);
static unsigned int users[NR_NEEDS];
static bool running;

static void reconcile_workfn(struct work_struct *work);
static void loss_check_workfn(struct work_struct *work);
static DECLARE_WORK(reconcile_work, reconcile_workfn);
static DECLARE_DELAYED_WORK(loss_check_work, loss_check_workfn);

static const struct xprt_trace_target *target_of(const struct xprt_trace_probe *probe)
{
	return &xprt_trace_targets[probe->target];
}

static int attach_tracepoint(struct xprt_trace_probe *probe)
{
	probe->tracepoint = xprt_trace_target_tracepoint(target_of(probe), probe->name);
	if (!probe->tracepoint)
		return -ENOENT;
	return tracepoint_probe_register_prio(probe->tracepoint, probe->handler, NULL,
					      TRACEPOINT_DEFAULT_PRIO - probe->runs_last);
}

#ifdef XPRT_TRACE_HAS_FENTRY
/* With PERMANENT, this fails while ftrace is switched off, and keeps it on. */
static int attach_fentry(struct xprt_trace_probe *probe)
{
	struct ftrace_ops *ops = &probe->ftrace_ops;
	int err;

	*ops = (struct ftrace_ops) { .func = probe->handler, .flags = FTRACE_OPS_FL_PERMANENT };
	strscpy(probe->symbol, probe->name, sizeof(probe->symbol));
	err = ftrace_set_filter(ops, (u8 *)probe->symbol, strlen(probe->symbol), true);
	err = err ? -ENOENT : register_ftrace_function(ops);
	if (err)
		ftrace_free_filter(ops);
	return err;
}

static void detach_fentry(struct xprt_trace_probe *probe)
{
	unregister_ftrace_function(&probe->ftrace_ops);
	ftrace_free_filter(&probe->ftrace_ops);
}
#else
#define attach_fentry(probe)	(-EOPNOTSUPP)
#define detach_fentry(probe)	((void)0)
#endif

static int attach_function(struct xprt_trace_probe *probe)
{
	const struct xprt_trace_target *target = target_of(probe);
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
	const struct xprt_trace_target *target = target_of(probe);
	int err;

	if (probe->kind == PROBE_TRACEPOINT)
		err = attach_tracepoint(probe);
	else if (probe->kind == PROBE_FENTRY)
		err = attach_fentry(probe);
	else
		err = attach_function(probe);
	probe->attached = !err;
	probe->reported_missed = 0;

	/* A module that is being unloaded refuses kprobes. */
	if (target->module && !module_is_live(target->module))
		return;
	if (err && err != probe->error)
		pr_warn("cannot attach to %s in %s (error %d)\n", probe->name,
			target->name, err);
	probe->error = err;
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

	xprt_trace_report_missed(probe);
	probe->attached = false;
	if (probe->kind == PROBE_TRACEPOINT) {
		tracepoint_probe_unregister(probe->tracepoint, probe->handler, NULL);
		batch->tracepoints = true;
	} else if (probe->kind == PROBE_FENTRY) {
		detach_fentry(probe);
	} else if (probe->kind == PROBE_KRETPROBE) {
		unregister_kretprobe(rp);
	} else if (batch->count < MAX_KPROBE_BATCH) {
		batch->kprobes[batch->count++] = &rp->kp;
	} else {
		unregister_kprobe(&rp->kp);
	}
}

static bool can_exist(const struct xprt_trace_probe *probe)
{
	return xprt_trace_target_present(target_of(probe)) &&
	       xprt_trace_target_present(&xprt_trace_targets[probe->gate]);
}

static bool is_refused(const struct xprt_trace_probe *probe)
{
	return xprt_trace_target_refusal(target_of(probe)) ||
	       xprt_trace_target_refusal(&xprt_trace_targets[probe->gate]);
}

/* Would records be missing without this probe? */
static bool is_needed(const struct xprt_trace_probe *probe, unsigned long needs)
{
	const struct xprt_trace_target *target = target_of(probe);

	if (!(probe->needs & needs) || !can_exist(probe))
		return false;
	switch (probe->use) {
	case USE_IF_STOCK:
		return !target->replaced;
	case USE_IF_REPLACED:
		return target->replaced;
	case USE_IF_FOUND:
		return !target->replaced || xprt_trace_target_tracepoint(target, probe->name);
	default:
		return true;
	}
}

static bool is_wanted(const struct xprt_trace_probe *probe, unsigned long needs)
{
	return is_needed(probe, needs) && !is_refused(probe);
}

static bool is_missing(const struct xprt_trace_probe *probe, unsigned long needs)
{
	return !probe->attached && is_needed(probe, needs) && (probe->error || is_refused(probe));
}

/* On return, no handler of a detached probe is running. */
static void detach_unwanted(unsigned long needs)
{
	struct detach_batch batch = {};
	struct xprt_trace_probe *probe;
	unsigned int table;

	for_each_probe(probe, table) {
		if (probe->attached && !is_wanted(probe, needs))
			detach_probe(probe, &batch);
		if (!can_exist(probe))
			probe->error = 0;
	}
	unregister_kprobes(batch.kprobes, batch.count);
	if (batch.tracepoints)
		tracepoint_synchronize_unregister();
}

static void attach_wanted(unsigned long needs)
{
	struct xprt_trace_probe *probe;
	unsigned int table;

	for_each_probe(probe, table)
		if (!probe->attached && is_wanted(probe, needs))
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
	if (XPRT_TRACE_OWN_IDS && running && (needs || served))
		needs |= NEED_OWN_IDS;
	spin_unlock(&users_lock);
	return needs;
}

static void schedule_loss_check(void)
{
	if (served & ~NEED_OWN_IDS)
		queue_delayed_work(system_long_wq, &loss_check_work, LOSS_CHECK_PERIOD);
}

/* Calls can be followed only with every one of their probes. */
static bool all_probes_of(unsigned long need, unsigned long needs, bool attached)
{
	struct xprt_trace_probe *probe;
	unsigned int table;

	for_each_probe(probe, table)
		if (probe->needs & need &&
		    !(is_wanted(probe, needs) && (probe->attached || !attached)))
			return false;
	return true;
}

/* State is kept only while all the probes that keep it true are attached. */
void xprt_trace_reconcile(void)
{
	unsigned long needs = current_needs();
	unsigned long dropped = served & ~needs;
	unsigned long added = needs & ~served;
	bool stop_calls = xprt_app_is_started() && !all_probes_of(NEED_APP, needs, false);

	lockdep_assert_held(&xprt_trace_mutex);

	if (dropped & NEED_CONN)
		xprt_trace_conn_stop();
	if (stop_calls)
		xprt_app_pause();
	detach_unwanted(needs);
	if (dropped & NEED_FREE)
		xprt_trace_pass_stop();
	if (stop_calls)
		xprt_app_stop();
	xprt_wait_forget_if_detached();

	attach_wanted(needs);
	if (added & NEED_CONN)
		xprt_trace_conn_start();
	if (added & NEED_FREE)
		xprt_trace_pass_start();
	if (all_probes_of(NEED_APP, needs, true))
		xprt_app_start();
	served = needs;
	schedule_loss_check();
}

static void reconcile_workfn(struct work_struct *work)
{
	mutex_lock(&xprt_trace_mutex);
	xprt_trace_reconcile();
	mutex_unlock(&xprt_trace_mutex);
}

void xprt_trace_report_losses(void)
{
	struct xprt_trace_probe *probe;
	unsigned int table;

	for_each_probe(probe, table) {
		if (probe->attached)
			xprt_trace_report_missed(probe);
		else if (is_missing(probe, served))
			xprt_trace_report_unattached(probe);
	}
}

static bool any_refused_probe_is_attached(void)
{
	struct xprt_trace_probe *probe;
	unsigned int table;

	for_each_probe(probe, table)
		if (probe->attached && is_refused(probe))
			return true;
	return false;
}

/* A kprobe calls nothing when it misses, and a handler that refuses cannot detach. */
static void loss_check_workfn(struct work_struct *work)
{
	mutex_lock(&xprt_trace_mutex);
	if (any_refused_probe_is_attached())
		xprt_trace_reconcile();
	xprt_trace_report_losses();
	schedule_loss_check();
	mutex_unlock(&xprt_trace_mutex);
}

/* A probe whose last try to attach to that module failed, or NULL. */
const struct xprt_trace_probe *xprt_trace_failed_probe(enum xprt_trace_target_id id)
{
	struct xprt_trace_probe *probe;
	unsigned int table;

	for_each_probe(probe, table)
		if (xprt_trace_probe_module(probe) == id && probe->error)
			return probe;
	return NULL;
}

static bool can_serve(unsigned long needs)
{
	struct xprt_trace_probe *probe;
	unsigned int table;

	for_each_probe(probe, table)
		if (is_missing(probe, needs | (served & NEED_OWN_IDS)))
			return false;
	return true;
}

/**
 * xprt_trace_attach_get - attach the probes for a new user
 * @needs: bit mask of NEED_*
 *
 * Probes of a module that is not loaded are attached when it comes.
 *
 * Context: Process context. Sleeps.
 * Return: 0, -ENOMEM, or -EOPNOTSUPP if a probe is refused or cannot be attached.
 */
int xprt_trace_attach_get(unsigned long needs)
{
	unsigned int need;
	bool complete;
	int err;

	mutex_lock(&xprt_trace_mutex);
	err = needs & (NEED_APP | NEED_LISTED) ? xprt_app_prepare_names() : 0;
	if (!err && needs & NEED_APP)
		err = xprt_app_prepare_calls();
	if (!err && needs & (NEED_WAIT | NEED_SERVED))
		err = xprt_wait_prepare();
	mutex_unlock(&xprt_trace_mutex);
	if (err)
		return err;

	spin_lock(&users_lock);
	for_each_set_bit(need, &needs, NR_NEEDS)
		users[need]++;
	spin_unlock(&users_lock);

	mutex_lock(&xprt_trace_mutex);
	xprt_trace_reconcile();
	complete = can_serve(needs);
	mutex_unlock(&xprt_trace_mutex);
	if (complete)
		return 0;
	xprt_trace_attach_put(needs);
	return -EOPNOTSUPP;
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
			queue_work(system_long_wq, &reconcile_work);
	spin_unlock(&users_lock);
}

static void set_running(bool value)
{
	spin_lock(&users_lock);
	running = value;
	spin_unlock(&users_lock);
	mutex_lock(&xprt_trace_mutex);
	xprt_trace_reconcile();
	mutex_unlock(&xprt_trace_mutex);
}

void xprt_trace_attach_start(void)
{
	set_running(true);
}

void xprt_trace_attach_stop(void)
{
	set_running(false);
	cancel_work_sync(&reconcile_work);
	cancel_delayed_work_sync(&loss_check_work);
	xprt_app_exit();
	xprt_wait_exit();
}
