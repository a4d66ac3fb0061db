// SPDX-License-Identifier: GPL-2.0
/* Round trips that were slow on the network. */
#include "analysis/explain/rules/common/slow_trip.h"

static void describe(struct finding *f, const struct incident *inc)
{
	s64 sends = inc->sums[SUM_ACKED];

	if (inc->peer->is_server) {
		describe_slow_trips(f, inc, NULL);
		return;
	}
	describe_slow_trips(f, inc, PHRASE("on the network to and from %s", peer_name(inc->peer)));
	if (inc->sums[SUM_JOINED])
		say(f, "The server took only %s%s.",
		    DURATION(incident_mean(inc, SUM_SERVER_NS, SUM_JOINED)),
		    ON_AVERAGE(&inc->requests));
	else if (!sends && inc->requests.worst.retransmissions)
		say(f, "TCP had to send their data again.");
	else if (sends)
		say(f,
		    "The network is slow: %s Send%s took %s to be acknowledged, which needs no help from nfsd.",
		    NUMBER(sends), PLURAL(sends),
		    DURATION(incident_mean(inc, SUM_ACK_NS, SUM_ACKED)));
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->cause) {
		advise_cause_first(f, inc, "record again to see if the path is still slow");
		return;
	}
	advise(f, "Check the path to %s for %s.",
	       inc->peer->is_server ? "the client" : peer_name(inc->peer),
	       inc->permanent ?
		       "its distance and routing; on a long path only more or larger requests in flight help" :
		       "congestion, pause frames and dropped packets");
}

/* Any delay can set off a retransmission or two. Loss must account for most of the time. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	return cause->requests.trip_ns < effect->requests.trip_ns / 2 ? NONE :
									fit_in_time(cause, effect);
}

const struct rule slow_wire_rule = {
	.name = "slow_wire",
	.find = find_slow_trips,
	.describe = describe,
	.next_step = next_step,
	.follows = { KIND(PACKET_LOSS) },
	.fit = fit,
	.review = review_slow_trips,
};
