// SPDX-License-Identifier: GPL-2.0
/* Round trips that were slow because packets were lost and had to be sent again. */
#include "analysis/explain/rules/common/slow_wait.h"

/* Requests that are in flight together see the same ones, so these are lower bounds. */
enum {
	PEAK_RETRANSMISSIONS,
	PEAK_RDMA_RETRIES,
};

static void add(struct incident *inc, const struct sample *s)
{
	if (!loss_explains_trip(s) && !s->rdma_retries)
		return;
	incident_add(inc, s, s->sent, s->trip);
	incident_peak(inc, PEAK_RETRANSMISSIONS, s->retransmissions);
	incident_peak(inc, PEAK_RDMA_RETRIES, s->rdma_retries);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_slow_waits(batch, kind, 0, MEASURE_TRIP, add);
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	s64 retransmissions = inc->peaks[PEAK_RETRANSMISSIONS];
	s64 retries = inc->peaks[PEAK_RDMA_RETRIES];

	say(f, "Packets to or from %s were lost.",
	    inc->peer->is_server ? "a client" : peer_name(inc->peer));
	say(f, "%s took %s%s, ", REQUESTS(set), UP_TO(set), DURATION(set->worst_ns));
	if (retransmissions)
		say(f, "with %s%s TCP retransmission%s during one request.", UP_TO(set),
		    NUMBER(retransmissions), PLURAL(retransmissions));
	else
		say(f,
		    "while the RDMA ports' retry counters rose by %s%s. Those count for all users of a port.",
		    UP_TO(set), COUNT(retries));
	cite_number(f, "retransmissions", retransmissions ? retransmissions : NONE);
	cite_number(f, "rdma_retries", retries ? retries : NONE);
}

static void next_step(struct finding *f, const struct incident *inc UNUSED)
{
	advise(f,
	       "Read the error and drop counters of both adapters (ethtool -S) and of each switch port between them, and compare their MTUs.");
}

/* Where the network was not what made the requests slow, a retransmission says nothing. */
static void review(struct incident *inc)
{
	inc->hidden = !inc->has_effects;
}

const struct rule packet_loss_rule = {
	.name = "packet_loss",
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.review = review,
};
