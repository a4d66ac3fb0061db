// SPDX-License-Identifier: GPL-2.0
/* Connections that are lost, or transports that are made, again and again. */
#include "analysis/explain/rules/common/outage.h"

static void say_storm(struct finding *f, const struct incident *inc)
{
	if (inc->variant == STORM_OF_TRANSPORTS) {
		say(f, "The client made %s new transports to %s in %s, and gave each one up %s.",
		    COUNT(transports_made(inc)), peer_name(inc->peer),
		    DURATION(inc->end - inc->start),
		    inc->sums[SUM_FAILED_CONNECTS] ? "when it failed to connect" :
						     "within a second");
		return;
	}
	say(f, "The connection to %s was lost %s in %s.", peer_name(inc->peer),
	    TIMES(inc->sums[SUM_ROUNDS]), DURATION(inc->end - inc->start));
	if (inc->cause)
		return;
	say_close(f, inc);
	say(f, ", the first time.");
	if (inc->sums[SUM_FAILED_CONNECTS])
		say_failures(f, inc, "reconnect");
}

static void describe(struct finding *f, const struct incident *inc)
{
	say_storm(f, inc);
	describe_outcome(f, inc);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->variant == STORM_OF_TRANSPORTS)
		advise(f,
		       "Find what keeps making clients: a mount that is retried, an automounter, or NFSv4 recovery.");
	else
		rules[inc->cause ? inc->cause->kind : KIND_RECONNECT]->next_step(f, inc);
}

const struct rule reconnect_storm_rule = {
	.name = "reconnect_storm",
	.describe = describe,
	.next_step = next_step,
};
