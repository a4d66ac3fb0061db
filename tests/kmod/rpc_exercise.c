// SPDX-License-Identifier: GPL-2.0
/*
 * For tests only: drive the real RPC client where NFS seldom or never does.
 *
 *	insmod rpc_exercise.ko action=ACTION proto=tcp|rdma address=A port=N
 *
 * The action runs to its end while the module loads, and loading fails if it
 * did not go as planned. Calls are made to NFS version 3.
 */
#include <linux/delay.h>
#include <linux/inet.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/nfs.h>
#include <linux/sunrpc/clnt.h>
#include <linux/sunrpc/metrics.h>
#include <linux/wait_bit.h>

#define DAWDLE_MS	700
#define NESTED_CALLS	3

static char *action = "";
module_param(action, charp, 0);
static char *proto = "tcp";
module_param(proto, charp, 0);
static char *address = "";
module_param(address, charp, 0);
static char *port = "";
module_param(port, charp, 0);

/* Poll for up to a minute; evaluates to 0 or -ETIMEDOUT. */
#define wait_until(condition) ({					\
	unsigned long deadline = jiffies + 60 * HZ;			\
	bool met;							\
									\
	while (!(met = (condition)) && time_before(jiffies, deadline))	\
		msleep(20);						\
	met ? 0 : -ETIMEDOUT;						\
})

static void encode(struct rpc_rqst *req, struct xdr_stream *xdr, const void *arg)
{
}

static int decode(struct rpc_rqst *req, struct xdr_stream *xdr, void *result)
{
	return 0;
}

enum { PING, HUGE, MISSING, NR_PROCS };

#define PROC(index, name, number, words) {				\
	.p_statidx = (index), .p_name = (name), .p_proc = (number),	\
	.p_arglen = (words), .p_replen = 1,				\
	.p_encode = encode, .p_decode = decode,				\
}

static const struct rpc_procinfo procs[NR_PROCS] = {
	PROC(PING, "PING", 0, 0),
	PROC(HUGE, "HUGE", 0, SZ_256M / 4),	/* more than kmalloc() gives */
	PROC(MISSING, "MISSING", 99, 1),
};

static unsigned int counts[NR_PROCS];
static const struct rpc_version version3 = {
	.number = 3, .nrprocs = NR_PROCS, .procs = procs, .counts = counts,
};

static const struct rpc_version *versions[] = { [3] = &version3 };
static struct rpc_stat stats;
static const struct rpc_program program = {
	.name = "exercise", .number = NFS_PROGRAM, .stats = &stats,
	.nrvers = ARRAY_SIZE(versions), .version = versions,
};

static struct rpc_xprt *xprt_of(struct rpc_clnt *clnt)
{
	return rcu_dereference_protected(clnt->cl_xprt, true);
}

static struct rpc_task *start(struct rpc_clnt *clnt, int proc,
			      const struct rpc_call_ops *ops)
{
	static const struct rpc_call_ops no_ops;
	struct rpc_message message = { .rpc_proc = &procs[proc] };
	struct rpc_task_setup setup = {
		.rpc_client = clnt,
		.rpc_message = &message,
		.callback_ops = ops ?: &no_ops,
		.flags = RPC_TASK_ASYNC | RPC_TASK_SOFTCONN,
	};

	return rpc_run_task(&setup);
}

static int finish(struct rpc_task *task)
{
	int err;

	if (IS_ERR(task))
		return PTR_ERR(task);
	err = rpc_wait_for_completion_task(task);
	/* Put the last reference, so that no worker needs this module later. */
	err = err ?: wait_until(atomic_read(&task->tk_count) == 1);
	rpc_put_task(task);
	return err;
}

/* One call, whatever its result. */
static int do_call(struct rpc_clnt *clnt)
{
	return finish(start(clnt, PING, NULL));
}

/* A call whose buffer cannot be allocated, killed once it has tried. */
static int do_no_memory(struct rpc_clnt *clnt)
{
	struct rpc_task *task = start(clnt, HUGE, NULL);
	int err;

	if (IS_ERR(task))
		return PTR_ERR(task);
	err = wait_until(READ_ONCE(task->tk_rqstp) && task->tk_rqstp->rq_callsize);
	rpc_killall_tasks(clnt);
	return finish(task) ?: err;
}

static void refuse(struct rpc_task *task, void *data)
{
	rpc_exit(task, -EDOM);
}

/* A task that ends before it asks for a slot. */
static int do_no_slot(struct rpc_clnt *clnt)
{
	static const struct rpc_call_ops ops = { .rpc_call_prepare = refuse };

	return finish(start(clnt, PING, &ops));
}

static void restart_once(struct rpc_task *task, void *data)
{
	if (counts[MISSING] > 1)
		return;
	/* Let other tasks run on this CPU between the exit and the release. */
	msleep(20);
	rpc_restart_call(task);
}

/* A call that the server refuses, restarted once. */
static int do_restart(struct rpc_clnt *clnt)
{
	static const struct rpc_call_ops ops = { .rpc_call_done = restart_once };

	return finish(start(clnt, MISSING, &ops));
}

static void count_late(struct rpc_task *task, void *data)
{
	msleep(DAWDLE_MS);
	rpc_count_iostats(task, task->tk_client->cl_metrics);
}

static void done_late(struct rpc_task *task, void *data)
{
	msleep(DAWDLE_MS);
}

/* A call whose thread is held up before and after the kernel counts it. */
static int do_dawdle(struct rpc_clnt *clnt)
{
	static const struct rpc_call_ops ops = {
		.rpc_count_stats = count_late,
		.rpc_call_done = done_late,
	};

	return finish(start(clnt, PING, &ops));
}

/* A connection left to the idle timer, which is shortened from minutes. */
static int do_idle(struct rpc_clnt *clnt)
{
	struct rpc_xprt *xprt = xprt_of(clnt);

	xprt->idle_timeout = HZ / 2;
	return do_call(clnt) ?: wait_until(!xprt_connected(xprt));
}

/* A call, then silence until TCP's keepalive, shortened from minutes, fails. */
static int do_keepalive(struct rpc_clnt *clnt)
{
	static const struct rpc_timeout brief = { .to_initval = HZ, .to_maxval = HZ };
	struct rpc_xprt *xprt = xprt_of(clnt);

	xprt->timeout = &brief;
	return do_call(clnt) ?: wait_until(!xprt_connected(xprt));
}

/*
 * Hold the send lock from a call's first transmission until its reply. With
 * a slow server the retransmission gets its turn when it is no longer needed.
 */
static int do_late_reply(struct rpc_clnt *clnt)
{
	struct rpc_task *task = start(clnt, PING, NULL);
	struct rpc_xprt *xprt = xprt_of(clnt);
	int err;

	if (IS_ERR(task))
		return PTR_ERR(task);
	err = wait_until(READ_ONCE(xprt->stat.sends) &&
			 !test_and_set_bit(XPRT_LOCKED, &xprt->state));
	if (!err) {
		err = wait_until(READ_ONCE(xprt->stat.recvs));
		xprt_unlock_connect(xprt, NULL);
	}
	return finish(task) ?: err;
}

/* Give up on a call as soon as it has asked for a connection. */
static int do_abandon(struct rpc_clnt *clnt)
{
	struct rpc_task *task = start(clnt, PING, NULL);
	int err;

	if (IS_ERR(task))
		return PTR_ERR(task);
	err = wait_until(READ_ONCE(xprt_of(clnt)->stat.connect_start));
	rpc_killall_tasks(clnt);
	return finish(task) ?: err;
}

static int wake_from_handler(struct kprobe *kp, struct pt_regs *regs)
{
	xprt_wake_pending_tasks((void *)regs_get_kernel_argument(regs, 0), -EAGAIN);
	return 0;
}

static noinline void probed_function(struct rpc_xprt *xprt)
{
	barrier_data(xprt);
}

/* Call a function of sunrpc from a kprobe's handler, where other kprobes miss it. */
static int do_nested(struct rpc_clnt *clnt)
{
	void (*function)(struct rpc_xprt *xprt) = probed_function;
	struct kprobe kp = { .addr = (void *)function, .pre_handler = wake_from_handler };
	int i, err = register_kprobe(&kp);

	if (err)
		return err;
	OPTIMIZER_HIDE_VAR(function);
	for (i = 0; i < NESTED_CALLS; i++)
		function(xprt_of(clnt));
	unregister_kprobe(&kp);
	return 0;
}

static const struct {
	const char *name;
	int (*run)(struct rpc_clnt *clnt);
} actions[] = {
	{ "call", do_call },
	{ "no_memory", do_no_memory },
	{ "no_slot", do_no_slot },
	{ "restart", do_restart },
	{ "dawdle", do_dawdle },
	{ "idle", do_idle },
	{ "keepalive", do_keepalive },
	{ "late_reply", do_late_reply },
	{ "abandon", do_abandon },
	{ "nested", do_nested },
};

static struct rpc_clnt *create(struct sockaddr_storage *peer, const char *name)
{
	static const struct rpc_timeout patient = {
		.to_initval = 60 * HZ, .to_maxval = 60 * HZ,
	};
	static const struct rpc_timeout hasty = {
		.to_initval = HZ, .to_increment = 60 * HZ, .to_retries = 1,
		.to_maxval = 120 * HZ,
	};
	struct rpc_create_args args = {
		.net = &init_net,
		.protocol = strcmp(proto, "rdma") ? XPRT_TRANSPORT_TCP :
						    XPRT_TRANSPORT_RDMA,
		.address = (struct sockaddr *)peer,
		.addrsize = sizeof(struct sockaddr_in6),
		.timeout = strcmp(action, "late_reply") ? &patient : &hasty,
		.servername = name,
		.program = &program,
		.version = 3,
		.authflavor = RPC_AUTH_NULL,
		.flags = RPC_CLNT_CREATE_NOPING | RPC_CLNT_CREATE_QUIET,
		.cred = current_cred(),
	};

	return rpc_create(&args);
}

static int expect_failure(struct rpc_clnt *clnt)
{
	if (IS_ERR(clnt))
		return 0;
	rpc_shutdown_client(clnt);
	return -EEXIST;
}

static int run(struct sockaddr_storage *peer, int (*fn)(struct rpc_clnt *clnt))
{
	struct rpc_clnt *clnt = create(peer, "server");
	int err;

	if (IS_ERR(clnt))
		return PTR_ERR(clnt);
	err = fn(clnt);
	rpc_shutdown_client(clnt);
	return err;
}

static int __init rpc_exercise_init(void)
{
	static char long_name[RPC_MAXNETNAMELEN + 2];
	struct sockaddr_storage peer = {};
	int i, err;

	err = inet_pton_with_scope(&init_net, AF_UNSPEC, address, port, &peer);
	if (err)
		return err;

	/* Set-up fails inside the transport's own code, or just after it. */
	if (!strcmp(action, "bad_family")) {
		peer.ss_family = AF_APPLETALK;
		return expect_failure(create(&peer, "server"));
	}
	if (!strcmp(action, "bad_name")) {
		memset(long_name, 'x', sizeof(long_name) - 1);
		return expect_failure(create(&peer, long_name));
	}

	for (i = 0; i < ARRAY_SIZE(actions); i++)
		if (!strcmp(action, actions[i].name))
			return run(&peer, actions[i].run);
	return -EINVAL;
}
module_init(rpc_exercise_init);

static void __exit rpc_exercise_exit(void)
{
}
module_exit(rpc_exercise_exit);

MODULE_DESCRIPTION("Unusual RPC calls for the tests of xprt_trace");
MODULE_LICENSE("GPL");
