/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reporting a transport to the reader. These programs can take no lock, so the
 * reader keeps each connection's state, and applies the reports in time order.
 */
#ifndef XPRT_BPF_CONN_REPORT_H
#define XPRT_BPF_CONN_REPORT_H

#include "output.h"

/* Ids are small and dense. Transports that share an entry are only reported more often. */
#define NR_TRANSPORTS 16384

/**
 * struct transport - what the programs remember about a transport
 * @xprt: its address, when announce() last reported it
 * @connection: its connect count and XPRT_CONNECTED at that time
 * @epoch: shared.epoch at that time
 * @sending: the request inside ->send_request()
 * @send_matters: the next transmission tells the reader about other requests too
 * @unused: so that busy transports do not share a cache line
 */
struct transport {
	u64 xprt;
	u64 connection;
	u64 epoch;
	u64 sending;
	u64 send_matters;
	u64 unused[3];
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, NR_TRANSPORTS);
	__type(key, u32);
	__type(value, struct transport);
} transports SEC(".maps");

static __always_inline struct transport *transport_by_id(u32 id)
{
	id %= NR_TRANSPORTS;
	return bpf_map_lookup_elem(&transports, &id);
}

static __always_inline struct transport *transport_of(const struct rpc_xprt *xprt)
{
	return xprt ? transport_by_id(READ(xprt, rpc_xprt, id)) : NULL;
}

static __always_inline void describe(struct xprt_bpf_conn_report *report,
				     const struct rpc_xprt *xprt)
{
	u64 state = READ(xprt, rpc_xprt, state);

	report->xprt_id = READ(xprt, rpc_xprt, id);
	report->view.connect_count = READ(xprt, rpc_xprt, connect_count);
	report->view.transport = xprt_kind(xprt);
	report->view.connected = state >> XPRT_CONNECTED & 1;
	report->view.close_wait = state >> XPRT_CLOSE_WAIT & 1;
	report->view.has_sent = !!READ(xprt, rpc_xprt, sends);
	report->view.plain_tcp = xprt_is_plain_tcp(xprt);

	/* Storing the server's name is the last step of a set-up that can fail. */
	report->failed_setup = !READ(xprt, rpc_xprt, servername);
	read_address(report->addr, xprt);
}

/* False if the ring is full. */
static __noinline bool output_conn_report(const struct run *run, const struct rpc_xprt *xprt,
					  const struct xprt_fsm_event *event, bool late)
{
	struct transport *transport = transport_of(xprt);
	struct xprt_bpf_conn_report *report;

	WRITE_ONCE(shared.reported_at, run->head.ts);
	if (transport)
		transport->send_matters = true;
	report = bpf_ringbuf_reserve(&conn_reports, sizeof(*report), 0);
	if (!report) {
		count_drop(&shared.drops[XPRT_BPF_REPORT_RING], run->head.ts);
		return false;
	}
	report->head = run->head;
	report->event = *event;
	report->view.now = run->head.ts;
	report->late = late;
	describe(report, xprt);
	bpf_ringbuf_submit(report, BPF_RB_NO_WAKEUP);
	return true;
}

/* A whole run, for a program that does nothing else. */
static __always_inline int report_event(const struct rpc_xprt *xprt, struct xprt_fsm_event event,
					bool late)
{
	struct run run;

	if (!xprt || !run_begin(&run))
		return 0;
	output_conn_report(&run, xprt, &event, late);
	return run_end(&run);
}

#define FSM_EVENT(where, ...) ((struct xprt_fsm_event){ .site = XPRT_AT_##where, __VA_ARGS__ })
#define report_conn(xprt, ...) report_event(xprt, FSM_EVENT(__VA_ARGS__), false)

/*
 * Before a request's record: report its transport, unless the reader knows it
 * as it is. Returns the transport's id and its connect count in one number.
 */
static __noinline u64 announce(const struct run *run, const struct rpc_xprt *xprt)
{
	struct xprt_fsm_event event = FSM_EVENT(REQUEST);
	u32 count = READ(xprt, rpc_xprt, connect_count);
	u32 id = xprt ? READ(xprt, rpc_xprt, id) : XPRT_TRACE_NO_ID;
	u64 connection = (u64)count << 1 | xprt_has_flag(xprt, XPRT_CONNECTED);
	struct transport *transport = xprt ? transport_by_id(id) : NULL;
	u64 epoch = READ_ONCE(shared.epoch);

	if (transport &&
	    (transport->xprt != (u64)xprt || transport->connection != connection ||
	     transport->epoch != epoch) &&
	    output_conn_report(run, xprt, &event, false)) {
		transport->xprt = (u64)xprt;
		transport->connection = connection;
		transport->epoch = epoch;
	}
	return (u64)id << 32 | count;
}

#endif
