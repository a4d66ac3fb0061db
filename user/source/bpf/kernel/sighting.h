/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reporting a transport to the reader. These programs can take no lock, so the
 * state of each connection is kept there, where sightings come in time order.
 */
#ifndef SOURCE_BPF_KERNEL_SIGHTING_H
#define SOURCE_BPF_KERNEL_SIGHTING_H

#include "source/bpf/kernel/output.h"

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

static __always_inline void describe(struct xprt_bpf_sighting *seen, const struct rpc_xprt *xprt)
{
	u32 ident = BPF_CORE_READ(xprt, xprt_class, ident);
	unsigned long state = BPF_CORE_READ(xprt, state);

	seen->xprt_id = BPF_CORE_READ(xprt, id);
	seen->view.connect_count = BPF_CORE_READ(xprt, stat.connect_count);
	seen->view.transport = transport_kind(ident, BPF_CORE_READ(xprt, prot));
	seen->view.connected = state >> XPRT_CONNECTED & 1;
	seen->view.close_wait = state >> XPRT_CLOSE_WAIT & 1;
	seen->view.has_sent = !!BPF_CORE_READ(xprt, stat.sends);
	seen->view.plain_tcp = ident == XPRT_TRANSPORT_TCP;

	/* Storing the server's name is the last step of a set-up that can fail. */
	seen->failed_setup = !BPF_CORE_READ(xprt, servername);
	bpf_core_read(seen->addr, sizeof(seen->addr), &xprt->addr);
}

/* The verifier need not know what @xprt points to. False if the ring is full. */
static __noinline bool output_sighting(const struct run *run, const struct rpc_xprt *xprt,
				       const struct xprt_fsm_event *what)
{
	struct xprt_bpf_sighting *seen = bpf_ringbuf_reserve(&sightings, sizeof(*seen), 0);
	struct transport *transport = transport_of(BPF_CORE_READ(xprt, id));

	WRITE_ONCE(shared.sighted_at, run->head.ts);
	if (transport)
		transport->send_matters = true;
	if (!seen) {
		count_drop(&shared.drops[XPRT_BPF_RING_SIGHTINGS], run->head.ts);
		return false;
	}
	seen->head = run->head;
	seen->event = *what;
	seen->view.now = run->head.ts;
	describe(seen, xprt);
	bpf_ringbuf_submit(seen, BPF_RB_NO_WAKEUP);
	return true;
}

/* A whole run, for a program that does nothing else. */
static __always_inline int sight_with(const void *xprt, struct xprt_fsm_event what)
{
	struct run run;

	if (!xprt || !run_begin(&run))
		return 0;
	output_sighting(&run, xprt, &what);
	return run_end(&run);
}

#define sight(xprt, where, ...) \
	sight_with(xprt, (struct xprt_fsm_event){ .site = XPRT_AT_##where, __VA_ARGS__ })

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
	if (!output_sighting(run, xprt, &what))
		return;
	transport->xprt = (u64)xprt;
	transport->connection = connection;
	transport->epoch = epoch;
}

#endif
