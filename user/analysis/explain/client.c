// SPDX-License-Identifier: GPL-2.0
/* Requests that were slow on the client itself: runnable but not running, or being worked on. */
#include "analysis/explain/baseline.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"

static s64 local_time(const struct sample *s)
{
	return s->phases[PHASE_SCHED] + s->phases[PHASE_CLIENT] + s->phases[PHASE_SEND] +
	       s->phases[PHASE_REPLY];
}

/* A request that goes round and round adds up client time with no shortage of CPU. */
static s64 excess(const struct sample *s)
{
	s64 ns = local_time(s) / (MAX(s->attempts, 1) + (s64)s->restarts);

	return ns > s->trip && !s->in_outage ? ns : 0;
}

void find_slow_client(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	struct incident inc;
	s64 until = 0;

	incident_init(&inc, peer, FINDING_CLIENT_CPU, 0);
	mark_slow_runs(samples, excess);
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (s->run_end == NONE)
			continue;
		if (inc.crowd.count && s->start > until) {
			incident_file(ledger, &inc, inc.covered / 2);
			incident_init(&inc, peer, FINDING_CLIENT_CPU, 0);
		}
		until = MAX(until, s->run_end);
		incident_add(&inc, s, s->start, local_time(s));
		incident_tally(&inc, TALLY_SCHED_NS, s->phases[PHASE_SCHED]);
		incident_tally(&inc, TALLY_SEND_NS, s->phases[PHASE_SEND]);
		incident_tally(&inc, TALLY_REPLY_NS, s->phases[PHASE_REPLY]);
	}
	if (inc.crowd.count)
		incident_file(ledger, &inc, inc.covered / 2);
}

void describe_slow_client(struct finding *f, const struct incident *inc)
{
	const struct crowd *crowd = &inc->crowd;
	s64 trip = incident_mean(inc, TALLY_TRIP_NS, TALLY_TRIPS);
	s64 half = crowd->time_ns / 2;

	say(f, "%s spent %s%s on the client itself", CROWD(crowd), UP_TO(crowd),
	    DURATION(crowd->worst_ns));
	if (inc->tally[TALLY_SCHED_NS] > half)
		say(f, ", mostly runnable and waiting for a worker or a CPU");
	else if (inc->tally[TALLY_SEND_NS] > half)
		say(f, ", mostly waiting for the send lock or being sent");
	else if (inc->tally[TALLY_REPLY_NS] > half)
		say(f, ", mostly after the reply had come");
	say(f, ". The round trip took only %s.", DURATION(trip));
	advise(f,
	       "Look on the client for busy CPUs, real-time tasks, CPU quotas and memory reclaim that hold up the caller or the rpciod and xprtiod workers.");

	cite_duration(f, "sched_ns", inc->tally[TALLY_SCHED_NS]);
	cite_duration(f, "send_ns", inc->tally[TALLY_SEND_NS]);
	cite_duration(f, "reply_ns", inc->tally[TALLY_REPLY_NS]);
	cite_duration(f, "mean_rtt_ns", trip);
}
