// SPDX-License-Identifier: GPL-2.0
/* Requests that were still open at the end, and too old to have merely been caught in flight. */
#include "analysis/explain/baseline.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"

static s64 age_of(const struct sample *s)
{
	return s->end - s->start;
}

/* The requests that began after @s and have ended. */
static struct overtaking count_overtakers(const struct sample *s, struct samples samples)
{
	const struct peer *peer = s->peer;
	struct overtaking result = { .exact = true };

	for (size_t i = 0; i < samples.count; i++)
		result.count += !samples.at[i]->unfinished && samples.at[i]->start > s->start;
	for (u32 i = 0; i < peer->nr_checkpoints; i++) {
		if (peer->checkpoints[i].first_start > s->start)
			result.count += peer->checkpoints[i].count;
		else if (peer->checkpoints[i].last_start > s->start)
			result.exact = false;
	}
	return result;
}

static struct checkpoint combine(struct checkpoint a, struct checkpoint b)
{
	return (struct checkpoint){ MIN(a.first_start, b.first_start),
				    MAX(a.last_start, b.last_start), a.count + b.count };
}

static void add_checkpoint(struct peer *peer, struct samples samples)
{
	struct checkpoint batch = { TIME_MAX, 0, 0 };
	struct checkpoint *all = peer->checkpoints;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (!s->unfinished)
			batch = combine(batch, (struct checkpoint){ s->start, s->start, 1 });
	}
	if (peer->nr_checkpoints == NR_CHECKPOINTS) {
		peer->nr_checkpoints /= 2;
		for (size_t i = 0; i < peer->nr_checkpoints; i++)
			all[i] = combine(all[2 * i], all[2 * i + 1]);
	}
	all[peer->nr_checkpoints++] = batch;
}

static bool is_queued(enum phase phase)
{
	return phase == PHASE_SESSION || phase == PHASE_BACKLOG || phase == PHASE_CREDIT ||
	       phase == PHASE_QUEUE;
}

/* @newest is the latest start of a request that has ended. */
static bool is_stuck(const struct sample *s, s64 newest)
{
	const struct peer *peer = s->peer;
	enum phase phase = s->last_phase;

	if (!s->unfinished || !wait_stands_out(s, age_of(s)))
		return false;

	/* A stray event, or a trace without the events that end a request. */
	if (phase == PHASE_UNKNOWN ||
	    (s->start_missing && s->sent == NONE && !s->phases[PHASE_CONNECT]))
		return false;
	if (!peer->replies && !phase_is_remote(phase) && s->sent != NONE && s->attempts < 2 &&
	    !s->restarts && !s->in_outage)
		return false;

	/* It is only far back in a queue that moves. */
	return !is_queued(phase) || newest > s->start || peer->last_reply < s->end - age_of(s) / 2;
}

/* One incident for those that have been sent, and one for the others. */
void find_stuck(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	struct incident incidents[2];
	s64 newest = NONE;

	for (size_t i = 0; i < samples.count; i++)
		if (!samples.at[i]->unfinished)
			newest = MAX(newest, samples.at[i]->start);
	incident_init(&incidents[0], peer, FINDING_STUCK, STUCK_HERE);
	incident_init(&incidents[1], peer, FINDING_STUCK, STUCK_THERE);
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (is_stuck(s, newest))
			incident_add(&incidents[phase_is_remote(s->last_phase)], s, s->start,
				     age_of(s));
	}
	for (struct incident *inc = incidents; inc < incidents + ARRAY_SIZE(incidents); inc++) {
		if (!inc->crowd.count)
			continue;
		inc->overtaking = count_overtakers(&inc->crowd.worst, samples);
		incident_file(ledger, inc, TIME_MAX);
	}
	add_checkpoint(peer, samples);
}

static const char *doing(enum phase phase)
{
	static const char *const texts[NR_REQUEST_PHASES] = {
		[PHASE_SESSION] = "waiting for a session slot",
		[PHASE_BACKLOG] = "waiting for an RPC slot",
		[PHASE_CONNECT] = "waiting for a connection",
		[PHASE_CREDIT] = "waiting for a credit or for socket space",
		[PHASE_SEND] = "waiting to be sent",
		[PHASE_RTT] = "waiting for its reply",
		[PHASE_WIRE] = "on the network",
		[PHASE_SERVER_QUEUE] = "waiting for an nfsd thread",
		[PHASE_SERVER] = "last seen running in nfsd",
		[PHASE_REPLY] = "having its reply handled",
		[PHASE_RETRY] = "waiting to try again",
		[PHASE_SCHED] = "waiting for a worker or a CPU",
		[PHASE_CLIENT] = "running on the client",
	};

	return phase < NR_REQUEST_PHASES && texts[phase] ? texts[phase] : "not yet sent";
}

static void advise_stuck(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->crowd.worst;

	if (inc->cause)
		advise(f, "Expect it to wait until its cause is dealt with.");
	else if (s->last_phase == PHASE_SERVER && s->has_stay && s->stay.thread != NONE)
		advise(f, "On the server, read /proc/%lld/stack to see what the thread waits for.",
		       (long long)s->stay.thread);
	else if (s->last_phase == PHASE_WIRE)
		advise(f, "Check the path between the client and the server.");
	else if (phase_is_remote(s->last_phase) && !s->has_stay)
		advise_server_capture(f);
	else if (phase_is_remote(s->last_phase))
		advise(f, "On the server, read the stacks of the nfsd threads.");
	else
		advise(f,
		       "On the client, read /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks and the kernel log.");
}

void describe_stuck(struct finding *f, const struct incident *inc)
{
	const struct crowd *crowd = &inc->crowd;
	const struct sample *oldest = &crowd->worst;
	u64 overtaken = inc->overtaking.count;

	if (crowd->count == 1)
		say(f, "%s had not finished when the trace ended. It", CROWD(crowd));
	else
		say(f, "%s had not finished when the trace ended. The oldest, %s,", CROWD(crowd),
		    REQUEST(oldest));
	say(f, " was at least %s old and %s", DURATION(crowd->worst_ns), doing(oldest->last_phase));
	if (overtaken)
		say(f, "; %s%s later request%s overtook it.",
		    inc->overtaking.exact ? "" : "at least ", COUNT(overtaken), PLURAL(overtaken));
	else
		say(f, "; no later request was seen to finish.");
	if (oldest->last_phase == PHASE_RTT && oldest->ack != NONE)
		say(f, "The server's adapter acknowledged its Send in %s, so the call arrived.",
		    DURATION(oldest->ack));
	advise_stuck(f, inc);

	cite_duration(f, "min_age_ns", crowd->worst_ns);
	cite_text(f, "last_phase", phase_name(oldest->last_phase));
	cite_number(f, "overtaken_by", (s64)overtaken);
	cite_duration(f, "send_ack_ns", oldest->ack);
	cite_number(f, "thread", oldest->has_stay ? oldest->stay.thread : NONE);
}
