// SPDX-License-Identifier: GPL-2.0
/* Requests that were slow on the client itself: runnable but not running, or being worked on. */
#include "analysis/explain/rules/common/slow_wait.h"

enum {
	SUM_SCHED_NS,
	SUM_SEND_NS,
	SUM_REPLY_NS
};

static void add(struct incident *inc, const struct sample *s)
{
	if (!sample_replied(s))
		return;
	incident_add(inc, s, s->start, sample_client_time(s));
	incident_sum(inc, SUM_SCHED_NS, s->phases[PHASE_SCHED]);
	incident_sum(inc, SUM_SEND_NS, s->phases[PHASE_SEND]);
	incident_sum(inc, SUM_REPLY_NS, s->phases[PHASE_REPLY]);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_slow_waits(batch, kind, 0, MEASURE_CLIENT, add);
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	s64 trip = mean_trip(inc);
	s64 half = set->time_ns / 2;

	say(f, "%s spent %s%s on the client itself", REQUESTS(set), UP_TO(set),
	    DURATION(set->worst_ns));
	if (inc->sums[SUM_SCHED_NS] > half)
		say(f, ", mostly runnable and waiting for a worker or a CPU");
	else if (inc->sums[SUM_SEND_NS] > half)
		say(f, ", mostly waiting for the send lock or being sent");
	else if (inc->sums[SUM_REPLY_NS] > half)
		say(f, ", mostly after the reply had come");
	say(f, ". The round trip took only %s.", DURATION(trip));

	cite_duration(f, "sched_ns", inc->sums[SUM_SCHED_NS]);
	cite_duration(f, "send_ns", inc->sums[SUM_SEND_NS]);
	cite_duration(f, "reply_ns", inc->sums[SUM_REPLY_NS]);
	cite_duration(f, "mean_rtt_ns", trip);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	advise(f,
	       "Look on the client for busy CPUs, real-time tasks, CPU quotas and memory reclaim that hold up the caller or the rpciod and xprtiod workers.%s",
	       inc->requests.worst.version == 4 &&
			       inc->sums[SUM_SCHED_NS] <= inc->requests.time_ns / 2 ?
		       " A slow id mapper looks the same; record --group all tells them apart." :
		       "");
}

const struct rule client_cpu_rule = {
	.name = "client_cpu",
	.find = find,
	.describe = describe,
	.next_step = next_step,
};
