// SPDX-License-Identifier: GPL-2.0
/* Requests for which nfsd was ready to run, but had no CPU. */
#include "analysis/explain/rules/common/server_wait.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_server_waits(batch, kind, SERVER_WAIT_CPU);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_server_wait(f, inc, "a CPU");
	if (*phrase_culprit(inc).text)
		say(f, ", on which %s was running", phrase_culprit(inc).text);
	say(f, ".");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	advise(f,
	       "On the server, move %s to other CPUs or lower its priority, and check which CPUs nfsd may use.",
	       *phrase_culprit(inc).text ? phrase_culprit(inc).text : "the busiest process");
}

const struct rule server_cpu_rule = {
	.name = "server_cpu",
	.find = find,
	.describe = describe,
	.next_step = next_step,
};
