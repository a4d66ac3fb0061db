// SPDX-License-Identifier: GPL-2.0
/* The five records of a request. kmod/request.c and kmod/pass.c give the reasons for each rule. */
#include "conn_report.h"
#include "fast_filter.h"

/* Only tasks inside their ->rpc_call_done() have one. */
#define NR_NOTES 4096

/* What the kernel counted for a pass, kept for the release that follows. */
struct note {
	s64 start;
	struct xprt_bpf_pass pass;
};

struct {
	__uint(type, BPF_MAP_TYPE_HASH);
	__uint(max_entries, NR_NOTES);
	__type(key, u64);
	__type(value, struct note);
} notes SEC(".maps");

/* A backchannel reply has its transport only in its slot. May be NULL. */
static __always_inline const struct rpc_xprt *task_xprt(const struct rpc_task *task)
{
	const struct rpc_rqst *req = task->tk_rqstp;

	return req ? req->rq_xprt : task->tk_xprt;
}

static __always_inline enum xprt_trace_transport xprt_kind(const struct rpc_xprt *xprt)
{
	return xprt ? transport_kind(xprt_ident(xprt), xprt->prot) : XPRT_TRACE_TRANSPORT_OTHER;
}

/* Backchannel slots are reused without being cleared. */
static __always_inline bool has_xtime(const struct rpc_task *task, const struct rpc_rqst *req)
{
	return req->rq_xtime >= task->tk_start;
}

static __always_inline u32 attempts(const struct rpc_task *task, const struct rpc_rqst *req)
{
	return task->tk_client ? req->rq_ntrans : !!(task->tk_flags & RPC_TASK_SENT);
}

static __always_inline void start_record(const struct run *run, const struct rpc_task *task,
					 enum xprt_bpf_type type, struct xprt_bpf_head *head,
					 struct xprt_bpf_key *key)
{
	const struct rpc_xprt *xprt = task_xprt(task);
	const struct rpc_clnt *clnt = task->tk_client;
	const struct rpc_rqst *req = task->tk_rqstp;

	announce(run, xprt);
	*head = run->head;
	head->type = type;
	key->xprt_id = xprt ? (s32)xprt->id : XPRT_TRACE_NO_ID;
	key->generation = xprt ? xprt->stat.connect_count : 0;
	key->client_id = clnt ? (s32)clnt->cl_clid : XPRT_TRACE_NO_ID;
	key->task_id = task->tk_pid;
	key->xid = req ? bpf_ntohl(req->rq_xid) : 0;
}

static __always_inline void read_name(const struct rpc_task *task, struct xprt_bpf_name *name)
{
	const struct rpc_procinfo *proc = task->tk_msg.rpc_proc;
	const struct rpc_clnt *clnt = task->tk_client;

	if (clnt) {
		name->version = clnt->cl_vers;
		bpf_probe_read_kernel_str(name->program, sizeof(name->program),
					  clnt->cl_program->name);
	}
	if (proc && bpf_probe_read_kernel_str(name->proc, sizeof(name->proc), proc->p_name) < 0) {
		name->proc[0] = 'N';
		name->proc[1] = 'U';
		name->proc[2] = 'L';
		name->proc[3] = 'L';
	}
}

SEC("tp_btf/rpc_task_begin")
int BPF_PROG(request_begin, const struct rpc_task *task)
{
	struct xprt_bpf_begin record = { 0 };
	struct run run;

	if (!task || !run_begin(&run))
		return 0;
	start_record(&run, task, XPRT_BPF_BEGIN, &record.head, &record.key);
	read_name(task, &record.name);
	hold_begin(&run, task, &record);
	return run_end(&run);
}

SEC("tp_btf/rpc_buf_alloc")
int BPF_PROG(request_alloc, const struct rpc_task *task, int status)
{
	struct xprt_bpf_allocate record;
	struct run run;

	if (!task || !run_begin(&run))
		return 0;
	start_record(&run, task, XPRT_BPF_ALLOCATE, &record.head, &record.key);
	record.call_size = task->tk_rqstp->rq_callsize;
	record.reply_size = task->tk_rqstp->rq_rcvsize;
	record.status = status;
	hold(&run, task, allocate, &record, false);
	return run_end(&run);
}

SEC("tp_btf/rpc_xdr_sendto")
int BPF_PROG(request_sendto, const struct rpc_task *task)
{
	struct transport *transport = task ? transport_of(task->tk_rqstp->rq_xprt->id) : NULL;

	if (transport)
		transport->sending = (u64)task->tk_rqstp;
	return 0;
}

static __always_inline void record_send(const struct run *run, const struct rpc_rqst *req,
					int status, struct transport *transport)
{
	const struct rpc_task *task = req->rq_task;
	const struct rpc_xprt *xprt = req->rq_xprt;
	bool has_credits = xprt_kind(xprt) == XPRT_TRACE_TRANSPORT_RDMA;
	u32 bytes = req->rq_bytes_sent;
	struct xprt_bpf_send record;
	bool matters;

	start_record(run, task, XPRT_BPF_SEND, &record.head, &record.key);
	record.bytes = status ? 0 : bytes ? bytes : req->rq_snd_buf.len;
	record.send_ns = !status && has_xtime(task, req) ? since(run, req->rq_xtime) : -1;
	record.attempt = attempts(task, req);
	record.credits_used = has_credits ? (s32)(xprt->cong >> RPC_CWNDSHIFT) : -1;
	record.credits_granted = has_credits ? (s32)(xprt->cwnd >> RPC_CWNDSHIFT) : -1;
	record.status = status;

	/* From a failure to the next success, all that wait to send are short of credits. */
	matters = status || transport->send_matters;
	transport->send_matters = !!status;
	hold(run, task, send, &record, matters);
}

/* Success is also reported for a retransmission that was skipped, because the reply had come. */
SEC("tp_btf/xprt_transmit")
int BPF_PROG(request_send, const struct rpc_rqst *req, int status)
{
	struct transport *transport = req ? transport_of(req->rq_xprt->id) : NULL;
	struct run run;

	if (!transport || !run_begin(&run))
		return 0;
	if (__sync_lock_test_and_set(&transport->sending, 0) == (u64)req || status ||
	    !req->rq_reply_bytes_recvd)
		record_send(&run, req, status, transport);
	return run_end(&run);
}

/* Reports a busy transport where the programs above are not loaded. */
SEC("tp_btf/xprt_transmit")
int BPF_PROG(state_traffic, const struct rpc_rqst *req)
{
	struct run run;

	if (!req || !run_begin(&run))
		return 0;
	announce(&run, req->rq_xprt);
	return run_end(&run);
}

SEC("fentry/xprt_complete_rqst")
int BPF_PROG(request_reply, const struct rpc_task *task, int copied)
{
	const struct rpc_rqst *req = task->tk_rqstp;
	struct xprt_bpf_reply record;
	struct run run;

	if (!run_begin(&run))
		return 0;
	start_record(&run, task, XPRT_BPF_REPLY, &record.head, &record.key);
	record.bytes = copied;
	record.rtt_ns = req->rq_rtt;
	record.reply_ns = since(&run, req->rq_xtime + record.rtt_ns);
	hold(&run, task, reply, &record, false);
	return run_end(&run);
}

static __always_inline void read_pass(const struct rpc_task *task, struct xprt_bpf_pass *pass)
{
	const struct rpc_rqst *req = task->tk_rqstp;

	*pass = (struct xprt_bpf_pass){
		.queue_ns = -1, .rtt_ns = -1, .execute_ns = -1, .status = task->tk_status
	};
	if (!req)
		return;
	pass->attempts = attempts(task, req);
	if (has_xtime(task, req))
		pass->queue_ns = req->rq_xtime - task->tk_start;
	if (!task->tk_client)
		return;
	pass->bytes_sent = req->rq_xmit_bytes_sent;
	pass->bytes_received = req->rq_reply_bytes_recvd;
	if (pass->bytes_received)
		pass->rtt_ns = req->rq_rtt;
}

SEC("tp_btf/rpc_stats_latency")
int BPF_PROG(request_counted, const struct rpc_task *task, s64 backlog, s64 rtt, s64 execute)
{
	u64 key = (u64)task;
	struct note note;

	if (!task || !READ_ONCE(shared.on))
		return 0;
	note.start = task->tk_start;
	read_pass(task, &note.pass);
	note.pass.execute_ns = execute;
	if (bpf_map_update_elem(&notes, &key, &note, BPF_ANY))
		WRITE_ONCE(shared.blind_until, (s64)bpf_ktime_get_ns());
	return 0;
}

static __always_inline bool take_note(const struct rpc_task *task, struct xprt_bpf_pass *pass)
{
	u64 key = (u64)task;
	const struct note *note = bpf_map_lookup_elem(&notes, &key);
	bool found;

	if (!note)
		return false;
	found = note->start == task->tk_start;
	*pass = note->pass;
	bpf_map_delete_elem(&notes, &key);
	return found;
}

/* False if the task goes on and held no slot, or may or may not be restarting. */
static __always_inline bool describe_pass(const struct rpc_task *task, bool final,
					  struct xprt_bpf_pass *pass)
{
	if (task->tk_rqstp && take_note(task, pass))
		return true;
	read_pass(task, pass);
	if (final)
		return true;
	pass->bytes_sent = 0;
	pass->bytes_received = 0;
	return task->tk_rqstp && task->tk_start > READ_ONCE(shared.blind_until);
}

/* Its sender has been held up for so long that the send's record would follow the request's end. */
static __always_inline void forget_send(const struct rpc_rqst *req)
{
	struct transport *transport = req ? transport_of(req->rq_xprt->id) : NULL;

	if (transport && READ_ONCE(transport->sending) == (u64)req)
		__sync_val_compare_and_swap(&transport->sending, (u64)req, 0);
}

SEC("fentry/xprt_release")
int BPF_PROG(request_free, const struct rpc_task *task)
{
	const struct rpc_xprt *xprt = task_xprt(task);
	struct xprt_bpf_free record = { 0 };
	struct run run;

	if (!(task->tk_runstate & BIT(RPC_TASK_ACTIVE)) || !task->tk_count.counter)
		return 0;
	forget_send(task->tk_rqstp);
	record.final = !task->tk_action;
	if (!describe_pass(task, record.final, &record.pass) || !run_begin(&run))
		return 0;
	start_record(&run, task, XPRT_BPF_FREE, &record.head, &record.key);
	read_name(task, &record.name);
	record.total_ns = since(&run, task->tk_start);
	record.transport = xprt_kind(xprt);
	record.restart = !record.final && record.pass.execute_ns >= 0;
	hold_free(&run, task, &record, xprt && xprt->state & BIT(XPRT_CONNECTED));
	return run_end(&run);
}
