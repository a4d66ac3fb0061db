/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reporting a transport to the reader. These programs can take no lock, so the
 * state of each connection is kept there, where sightings come in time order.
 */
#ifndef XPRT_BPF_CONN_REPORT_H
#define XPRT_BPF_CONN_REPORT_H

#include "output.h"

/* Ids are small and dense. Transports that share an entry are only sighted more often. */
#define NR_TRANSPORTS 16384

struct transport {
	u64 xprt; /* as of the last sighting by a request, like the next two */
	u64 connection;
	u64 epoch;
	u64 sending; /* the request inside ->send_request() */
	u64 send_matters; /* the next transmission tells the reader about other requests too */
};

struct {
	__uint(type, BPF_MAP_TYPE_ARRAY);
	__uint(max_entries, NR_TRANSPORTS);
	__type(key, u32);
	__type(value, struct transport);
} transports SEC(".maps");

static __always_inline struct transport *transport_of(u32 id)
{
	id %= NR_TRANSPORTS;
	return bpf_map_lookup_elem(&transports, &id);
}

/* A server's RDMA backchannel has no class. */
static __always_inline u32 xprt_ident(const struct rpc_xprt *xprt)
{
	const struct xprt_class *class = xprt->xprt_class;

	return class ? class->ident : 0;
}

static __always_inline enum xprt_trace_transport transport_kind(u32 ident, u32 prot)
{
	if (!ident)
		ident = prot;
	if ((ident & ~XPRT_TRANSPORT_BC) == XPRT_TRANSPORT_RDMA)
		return XPRT_TRACE_TRANSPORT_RDMA;
	if (ident == XPRT_TRANSPORT_LOCAL)
		return XPRT_TRACE_TRANSPORT_LOCAL;
	if (prot == XPRT_TRANSPORT_TCP)
		return XPRT_TRACE_TRANSPORT_TCP;
	return prot == XPRT_TRANSPORT_UDP ? XPRT_TRACE_TRANSPORT_UDP : XPRT_TRACE_TRANSPORT_OTHER;
}

static __always_inline void describe(struct xprt_bpf_conn_report *report,
				     const struct rpc_xprt *xprt)
{
	u32 ident = BPF_CORE_READ(xprt, xprt_class, ident);
	unsigned long state = BPF_CORE_READ(xprt, state);

	report->xprt_id = BPF_CORE_READ(xprt, id);
	report->view.connect_count = BPF_CORE_READ(xprt, stat.connect_count);
	report->view.transport = transport_kind(ident, BPF_CORE_READ(xprt, prot));
	report->view.connected = state >> XPRT_CONNECTED & 1;
	report->view.close_wait = state >> XPRT_CLOSE_WAIT & 1;
	report->view.has_sent = !!BPF_CORE_READ(xprt, stat.sends);
	report->view.plain_tcp = ident == XPRT_TRANSPORT_TCP;

	/* Storing the server's name is the last step of a set-up that can fail. */
	report->failed_setup = !BPF_CORE_READ(xprt, servername);
	bpf_core_read(report->addr, sizeof(report->addr), &xprt->addr);
}

/* The verifier need not know what @xprt points to. False if the ring is full. */
static __noinline bool output_conn_report(const struct run *run, const struct rpc_xprt *xprt,
					  const struct xprt_fsm_event *what)
{
	struct xprt_bpf_conn_report *report = bpf_ringbuf_reserve(&conn_reports, sizeof(*report),
								  0);
	struct transport *transport = transport_of(BPF_CORE_READ(xprt, id));

	WRITE_ONCE(shared.reported_at, run->head.ts);
	if (transport)
		transport->send_matters = true;
	if (!report) {
		count_drop(&shared.drops[XPRT_BPF_RING_CONNS], run->head.ts);
		return false;
	}
	report->head = run->head;
	report->event = *what;
	report->view.now = run->head.ts;
	describe(report, xprt);
	bpf_ringbuf_submit(report, BPF_RB_NO_WAKEUP);
	return true;
}

/* A whole run, for a program that does nothing else. */
static __always_inline int report_event(const void *xprt, struct xprt_fsm_event what)
{
	struct run run;

	if (!xprt || !run_begin(&run))
		return 0;
	output_conn_report(&run, xprt, &what);
	return run_end(&run);
}

#define report_conn(xprt, where, ...) \
	report_event(xprt, (struct xprt_fsm_event){ .site = XPRT_AT_##where, __VA_ARGS__ })

/* Before a request's record: report its transport, unless the reader knows it as it is. */
static __always_inline void announce(const struct run *run, const struct rpc_xprt *xprt)
{
	struct xprt_fsm_event what = { .site = XPRT_AT_REQUEST };
	u64 epoch = READ_ONCE(shared.epoch);
	struct transport *transport;
	u64 connection;

	if (!xprt)
		return;
	transport = transport_of(xprt->id);
	connection = xprt->stat.connect_count << 1 | (xprt->state >> XPRT_CONNECTED & 1);
	if (!transport || (transport->xprt == (u64)xprt && transport->connection == connection &&
			   transport->epoch == epoch))
		return;
	if (!output_conn_report(run, xprt, &what))
		return;
	transport->xprt = (u64)xprt;
	transport->connection = connection;
	transport->epoch = epoch;
}

#endif
