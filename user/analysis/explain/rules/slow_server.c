// SPDX-License-Identifier: GPL-2.0
/* Round trips that were slow in the server. */
#include "analysis/explain/rules/common/slow_trip.h"

static void describe(struct finding *f, const struct incident *inc)
{
	const char *name = inc->peer->name;
	s64 sends = inc->sums[SUM_ACKED];

	describe_slow_trips(f, inc, name ? PHRASE("in nfsd on %s", name) : "in nfsd");
	if (inc->sums[SUM_JOINED] && !inc->peer->is_server)
		say(f, "The network took only %s%s.",
		    DURATION(incident_mean(inc, SUM_WIRE_NS, SUM_JOINED)),
		    ON_AVERAGE(&inc->requests));
	else if (sends)
		say(f,
		    "The server's adapter acknowledged %s Send%s in %s, so the time went to the server%s.",
		    NUMBER(sends), PLURAL(sends),
		    DURATION(incident_mean(inc, SUM_ACK_NS, SUM_ACKED)),
		    inc->requests.worst.weight > 1 ? ", or to moving the data" :
						     ", not the network");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->cause)
		advise_cause_first(f, inc, "record again to see if the server is still slow");
	else if (inc->sums[SUM_JOINED])
		advise(f, "Check the exported filesystem and its storage%s.",
		       inc->has_effects ? " before adding threads or raising limits" : "");
	else
		advise_server_capture(f);
}

/* A wait that is only a small part of the episode does not explain it. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	if (cause->peer == effect->peer && cause->requests.time_ns < effect->requests.time_ns / 4)
		return NONE;
	return fit_on_server(cause, effect);
}

const struct rule slow_server_rule = {
	.name = "slow_server",
	.find = find_slow_trips,
	.describe = describe,
	.next_step = next_step,
	.follows = { SERVER_WAITS },
	.fit = fit,
	.review = review_slow_trips,
};
