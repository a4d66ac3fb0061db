// SPDX-License-Identifier: GPL-2.0
/* The five records of a request: see kmod/request.c. The rules are in kmod/shared/pass.h. */
#include "conn_report.h"
#include "fast_filter.h"
#include "program.h"

/* Only tasks inside their ->rpc_call_done() have an entry. */
#define NR_EXIT_STATS 4096

/* What the kernel counted for a pass, kept for the release that follows. */
struct exit_stats {
	s64 start;
	struct xprt_trace_pass pass;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, NR_EXIT_STATS);
	__type(key, u64);
	__type(value, struct exit_stats);
} exit_stats SEC(".maps");

/* Fill in what all five records begin with. */
#define start_record(record, run, task, record_type)					\
	do {										\
		u64 transport = announce(run, xprt_trace_task_xprt(task));		\
											\
		__builtin_memset(record, 0, sizeof(*(record)));				\
		(record)->head = (run)->head;						\
		(record)->head.type = record_type;					\
		(record)->xprt_id = (s32)(transport >> 32);				\
		(record)->generation = transport;					\
		(record)->client_id = client_id(task);					\
		(record)->task_id = (task)->tk_pid;					\
		(record)->xid = (task)->tk_rqstp ? bpf_ntohl((task)->tk_rqstp->rq_xid) : 0; \
	} while (0)

static __always_inline void record_begin(const struct run *run, const void *from)
{
	struct xprt_bpf_begin record;
	struct rpc_task task;
	struct rpc_rqst req;

	copy_task(&task, &req, from);
	start_record(&record, run, &task, XPRT_BPF_BEGIN);
	record.version = read_names(&task, record.program, record.proc);
	__builtin_memcpy(record.comm, run->head.comm, sizeof(record.comm));
	hold_begin(run, &task, &record);
}

TRACEPOINT(begin_alone, "rpc_task_begin")
{
	struct run run;

	if (!run_begin(&run))
		return 0;
	record_begin(&run, POINTER(0));
	return run_end(&run);
}

/* One program, because the kernel runs two at the same place in no fixed order. */
TRACEPOINT(owned_begin, "rpc_task_begin")
{
	struct run run;

	if (!run_begin(&run))
		return 0;
	record_begin(&run, POINTER(0));
	if (READ_ONCE(shared.follows_calls))
		record_app_request(&run, POINTER(0));
	return run_end(&run);
}

TRACEPOINT(request_alloc, "rpc_buf_alloc")
{
	struct xprt_bpf_allocate record;
	struct rpc_task task;
	struct rpc_rqst req;
	struct run run;

	if (!run_begin(&run))
		return 0;
	copy_task(&task, &req, POINTER(0));
	start_record(&record, &run, &task, XPRT_BPF_ALLOCATE);
	record.call_size = req.rq_callsize;
	record.reply_size = req.rq_rcvsize;
	record.status = INTEGER(1);
	hold(&run, &task, allocate, &record, false);
	return run_end(&run);
}

TRACEPOINT(request_sendto, "rpc_xdr_sendto")
{
	const void *req = READ_POINTER(POINTER(0), rpc_task, rqstp);
	struct transport *transport = transport_of(READ_POINTER(req, rpc_rqst, xprt));

	if (transport)
		transport->sending = (u64)req;
	return 0;
}

static __always_inline void record_send(const struct run *run, const struct rpc_task *task,
					const struct rpc_rqst *req, int status,
					struct transport *transport)
{
	const struct rpc_xprt *xprt = req->rq_xprt;
	struct xprt_bpf_send record;
	bool matters;

	start_record(&record, run, task, XPRT_BPF_SEND);
	record.bytes = status ? 0 : xprt_trace_send_bytes(req);
	record.send_ns = -1;
	if (!status && xprt_trace_has_xtime(task, req))
		record.send_ns = since(run, req->rq_xtime);
	record.attempt = xprt_trace_attempts(task, req);
	record.status = status;
	record.credits_used = -1;
	record.credits_granted = -1;
	if (xprt_kind(xprt) == XPRT_TRACE_TRANSPORT_RDMA) {
		record.credits_used = (s32)(READ(xprt, rpc_xprt, cong) >> RPC_CWNDSHIFT);
		record.credits_granted = (s32)(READ(xprt, rpc_xprt, cwnd) >> RPC_CWNDSHIFT);
	}

	/* From a failure to the next success, all that wait to send are short of credits. */
	matters = status || transport->send_matters;
	transport->send_matters = !!status;
	hold(run, task, send, &record, matters);
}

TRACEPOINT(request_send, "xprt_transmit")
{
	struct transport *transport;
	struct rpc_task task;
	struct rpc_rqst req;
	struct run run;
	bool saw_sendto;

	copy_task(&task, &req, READ_POINTER(POINTER(0), rpc_rqst, task));
	transport = transport_of(req.rq_xprt);
	if (!transport || !run_begin(&run))
		return 0;
	saw_sendto = __sync_lock_test_and_set(&transport->sending, 0) == req.address;
	if (!xprt_trace_send_skipped(&req, INTEGER(1), saw_sendto))
		record_send(&run, &task, &req, INTEGER(1), transport);
	return run_end(&run);
}

/* Reports a busy transport where the request programs are not loaded. */
TRACEPOINT(state_traffic, "xprt_transmit")
{
	struct run run;

	if (!run_begin(&run))
		return 0;
	announce(&run, READ_POINTER(POINTER(0), rpc_rqst, xprt));
	return run_end(&run);
}

KPROBE(request_reply, "xprt_complete_rqst")
{
	struct xprt_bpf_reply record;
	struct rpc_task task;
	struct rpc_rqst req;
	struct run run;

	if (!run_begin(&run))
		return 0;
	copy_task(&task, &req, POINTER(0));
	start_record(&record, &run, &task, XPRT_BPF_REPLY);
	record.bytes = INTEGER(1);
	record.rtt_ns = req.rq_rtt;
	record.reply_ns = since(&run, req.rq_xtime + req.rq_rtt);
	hold(&run, &task, reply, &record, false);
	return run_end(&run);
}

/* The arguments are the task, and its times in the backlog, on the wire and in all. */
TRACEPOINT(request_counted, "rpc_stats_latency")
{
	struct exit_stats stats;
	u64 key = args[0];
	struct rpc_task task;
	struct rpc_rqst req;

	if (!READ_ONCE(shared.on))
		return 0;
	copy_task(&task, &req, POINTER(0));
	stats.start = task.tk_start;
	xprt_trace_read_pass(&task, &stats.pass);
	stats.pass.execute_ns = (s64)args[3];
	if (bpf_map_update_elem(&exit_stats, &key, &stats, BPF_ANY)) {
		s64 now = (s64)bpf_ktime_get_ns();

		WRITE_ONCE(shared.blind_until, now);
		count_drop(&shared.drops[XPRT_BPF_TABLES], now);
	}
	return 0;
}

static __always_inline bool take_exit_stats(const struct rpc_task *task,
					    struct xprt_trace_pass *pass)
{
	u64 key = task->address;
	const struct exit_stats *stats = bpf_map_lookup_elem(&exit_stats, &key);
	bool found;

	if (!stats)
		return false;
	found = stats->start == task->tk_start;
	*pass = stats->pass;
	bpf_map_delete_elem(&exit_stats, &key);
	return found;
}

/*
 * A sender can be delayed until its request has ended. If the filter has
 * discarded that request, a send record alone would look like another one.
 */
static __always_inline void suppress_late_send(const struct rpc_rqst *req)
{
	struct transport *transport = transport_of(req->rq_xprt);

	if (transport && READ_ONCE(transport->sending) == req->address)
		__sync_val_compare_and_swap(&transport->sending, req->address, 0);
}

/* A program has too little stack for this record. A kprobe's has the CPU to itself. */
struct {
	__uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
	__uint(max_entries, 1);
	__type(key, u32);
	__type(value, struct xprt_bpf_free);
} free_record SEC(".maps");

static __always_inline void record_free(const struct run *run, const struct rpc_task *task,
					const struct xprt_trace_pass *pass)
{
	const struct rpc_xprt *xprt = xprt_trace_task_xprt(task);
	u32 zero = 0;
	struct xprt_bpf_free *record = bpf_map_lookup_elem(&free_record, &zero);

	if (!record)
		return;
	start_record(record, run, task, XPRT_BPF_FREE);
	record->version = read_names(task, record->program, record->proc);
	record->transport = xprt_kind(xprt);
	record->final = xprt_trace_release_is_final(task);
	record->restart = xprt_trace_is_restart(pass, record->final);
	record->status = pass->status;
	record->attempts = pass->attempts;
	record->bytes_sent = pass->bytes_sent;
	record->bytes_received = pass->bytes_received;
	record->queue_ns = pass->queue_ns;
	record->rtt_ns = pass->rtt_ns;
	record->execute_ns = pass->execute_ns;
	record->total_ns = since(run, task->tk_start);
	hold_free(run, task, record, xprt_has_flag(xprt, XPRT_CONNECTED));
}

KPROBE(request_free, "xprt_release")
{
	struct xprt_trace_pass pass;
	struct rpc_task task;
	struct rpc_rqst req;
	struct run run;

	copy_task(&task, &req, POINTER(0));
	if (!xprt_trace_task_is_running(&task))
		return 0;
	if (shared.hold_ns)
		suppress_late_send(&req);
	if (!(task.tk_rqstp && take_exit_stats(&task, &pass)) &&
	    !xprt_trace_uncounted_pass(&task, READ_ONCE(shared.blind_until), &pass))
		return 0;
	if (!run_begin(&run))
		return 0;
	record_free(&run, &task, &pass);
	return run_end(&run);
}
