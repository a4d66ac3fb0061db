// SPDX-License-Identifier: GPL-2.0
/*
 * Follow the RPC and NFS modules as they are loaded and unloaded, and decide
 * whether each may be probed.
 */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/kobject.h>

#include "attach.h"
#include "layout.h"
#include "loss.h"

/* See target.h. */
DEFINE_MUTEX(xprt_trace_mutex);

struct xprt_trace_target xprt_trace_targets[NR_TARGETS] = {
	[TARGET_SUNRPC]	 = { "sunrpc", IS_BUILTIN(CONFIG_SUNRPC) },
	[TARGET_RPCRDMA] = { "rpcrdma", IS_BUILTIN(CONFIG_SUNRPC_XPRT_RDMA) },
	[TARGET_NFS]	 = { "nfs", IS_BUILTIN(CONFIG_NFS_FS) },
	[TARGET_NFSD]	 = { "nfsd", IS_BUILTIN(CONFIG_NFSD) },
	[TARGET_KERNEL]	 = { "vmlinux", true },
};

unsigned int xprt_trace_module_loads;

/* Why @target must not be probed, or NULL. All probes read sunrpc's structures. */
const char *xprt_trace_target_refusal(const struct xprt_trace_target *target)
{
	const char *own = READ_ONCE(target->refusal);

	if (!own && READ_ONCE(xprt_trace_targets[TARGET_SUNRPC].refusal))
		return "it uses the sunrpc that was refused";
	return own;
}

/**
 * xprt_trace_target_refuse - stop probing a module until it is loaded again
 * @id: the module
 * @reason: a string constant
 *
 * The next check for losses detaches the probes.
 *
 * Context: A probe handler.
 */
void xprt_trace_target_refuse(enum xprt_trace_target_id id, const char *reason)
{
	struct xprt_trace_target *target = &xprt_trace_targets[id];

	if (!cmpxchg(&target->refusal, NULL, reason))
		trace_xprt_probe_loss(target->name, "all", XPRT_TRACE_UNCOUNTED);
}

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

/*
 * SunRPC exports no tracepoint, and the kernel exports no iterator over those
 * of a module. The compiler checks the two members of struct module used here,
 * and a tracepoint that is not found makes enabling fail.
 */
struct tracepoint *xprt_trace_target_tracepoint(const struct xprt_trace_target *target,
						const char *name)
{
	struct tracepoint_search search = { .name = name };
	struct module *mod = target->module;
	unsigned int i;

	if (!mod)
		for_each_kernel_tracepoint(match_tracepoint, &search);
	for (i = 0; mod && i < mod->num_tracepoints; i++)
		match_tracepoint(tracepoint_ptr_deref(&mod->tracepoints_ptrs[i]),
				 &search);
	return search.found;
}

/* Registering a disabled kprobe is the exported way to look a function up. */
static bool lacks_function(const char *symbol)
{
	struct kprobe kp = { .symbol_name = symbol, .flags = KPROBE_FLAG_DISABLED };
	int err = register_kprobe(&kp);

	if (!err)
		unregister_kprobe(&kp);
	return err == -ENOENT;
}

/*
 * Vendors' RDMA packages can install an empty module named rpcrdma. A real one
 * has these two functions: they are callbacks, so they cannot be inlined.
 */
static bool rpcrdma_is_stub(void)
{
	return lacks_function("rpcrdma:xprt_rdma_connect_worker") &&
	       lacks_function("rpcrdma:rpcrdma_cm_event_handler");
}

static void target_arrived(struct xprt_trace_target *target, struct module *mod)
{
	enum xprt_trace_target_id id = target - xprt_trace_targets;

	if (target->module == mod)
		return;
	target->module = mod;
	target->replaced = xprt_trace_is_out_of_tree(mod) || !mod->num_tracepoints;
	if (id == TARGET_RPCRDMA)
		target->stub = target->replaced && rpcrdma_is_stub();
	else
		WRITE_ONCE(target->refusal, xprt_trace_mismatch(id, mod));

	if (target->refusal)
		pr_warn("%s is not probed: %s\n", target->name, target->refusal);
	if (target->stub)
		pr_info("%s is an empty stub\n", target->name);
	xprt_trace_reconcile();
}

/* Probes hold no reference: they must be gone before their module is. */
static void target_leaving(struct xprt_trace_target *target)
{
	target->module = NULL;
	xprt_trace_reconcile();
	target->stub = false;
	target->layout_confirmed = false;
	WRITE_ONCE(target->refusal, NULL);
}

static struct xprt_trace_target *target_of(const struct module *mod)
{
	unsigned int id;

	for (id = 0; id < NR_TARGETS; id++)
		if (!strcmp(mod->name, xprt_trace_targets[id].name))
			return &xprt_trace_targets[id];
	return NULL;
}

/* A module that was half loaded when this one started is first seen as LIVE. */
static int on_arrival(struct notifier_block *nb, unsigned long state, void *mod)
{
	struct xprt_trace_target *target = target_of(mod);

	if (state == MODULE_STATE_COMING)
		WRITE_ONCE(xprt_trace_module_loads, xprt_trace_module_loads + 1);
	if (!target || state == MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&xprt_trace_mutex);
	target_arrived(target, mod);
	mutex_unlock(&xprt_trace_mutex);
	return NOTIFY_OK;
}

static int on_departure(struct notifier_block *nb, unsigned long state, void *mod)
{
	struct xprt_trace_target *target = target_of(mod);

	if (!target || state != MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&xprt_trace_mutex);
	target_leaving(target);
	mutex_unlock(&xprt_trace_mutex);
	return NOTIFY_OK;
}

/*
 * Attach after the kernel has set up a module's jump labels, tracepoints and
 * kprobes, and detach before it takes them down. The tracepoint notifier has
 * that order too, but it skips a module without tracepoints.
 */
static struct notifier_block arrival_nb = {
	.notifier_call = on_arrival,
	.priority = INT_MIN,
};

static struct notifier_block departure_nb = {
	.notifier_call = on_departure,
	.priority = INT_MAX,
};

/*
 * Notifiers do not report the modules that are loaded already, so look in
 * /sys/module. A module is not freed while its kobject has a reference.
 */
static void find_loaded(struct xprt_trace_target *target)
{
	struct kobject *kobj = kset_find_obj(THIS_MODULE->mkobj.kobj.kset, target->name);
	struct module *mod;

	if (!kobj)
		return;
	mod = container_of(kobj, struct module_kobject, kobj)->mod;
	mutex_lock(&xprt_trace_mutex);
	if (mod && module_is_live(mod))
		target_arrived(target, mod);
	mutex_unlock(&xprt_trace_mutex);
	kobject_put(kobj);
}

int __init xprt_trace_target_init(void)
{
	unsigned int id;
	int err;

	err = register_module_notifier(&departure_nb);
	if (err)
		return err;
	err = register_module_notifier(&arrival_nb);
	if (err) {
		unregister_module_notifier(&departure_nb);
		return err;
	}
	for (id = 0; id < NR_TARGETS; id++)
		find_loaded(&xprt_trace_targets[id]);
	return 0;
}

void xprt_trace_target_exit(void)
{
	unregister_module_notifier(&arrival_nb);
	unregister_module_notifier(&departure_nb);
}
