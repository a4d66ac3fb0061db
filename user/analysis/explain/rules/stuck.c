// SPDX-License-Identifier: GPL-2.0
/* Requests that were still open at the end, and too old to have merely been caught in flight. */
#include "analysis/explain/rules/common/call_wait.h"
#include "util/alloc.h"

#define NR_CHECKPOINTS 32

#define STUCK_CALL NS_PER_S

/* A request is starved if its queue has been filled and emptied this many times around it. */
#define STARVED 10

enum variant {
	NOT_SENT,
	SENT
};

/* The finished requests of earlier batches. */
struct history {
	struct checkpoint {
		s64 first_start;
		s64 last_start;
		u64 count;
	} checkpoints[NR_CHECKPOINTS];
	u32 count;
};

/* An incident's detail: the requests that began after its oldest, and have ended. */
struct overtaking {
	u64 count;
	bool exact;
};

static s64 age_of(const struct sample *s)
{
	return s->end - s->start;
}

static struct overtaking *count_overtakers(const struct sample *s, struct samples samples,
					   const struct history *history)
{
	struct overtaking *result = xcalloc(1, sizeof(*result));

	result->exact = true;
	for (size_t i = 0; i < samples.count; i++)
		result->count += !samples.at[i]->unfinished && samples.at[i]->start > s->start;
	for (u32 i = 0; i < history->count; i++) {
		if (history->checkpoints[i].first_start > s->start)
			result->count += history->checkpoints[i].count;
		else if (history->checkpoints[i].last_start > s->start)
			result->exact = false;
	}
	return result;
}

static struct checkpoint combine(struct checkpoint a, struct checkpoint b)
{
	return (struct checkpoint){ MIN(a.first_start, b.first_start),
				    MAX(a.last_start, b.last_start), a.count + b.count };
}

static void add_checkpoint(struct history *history, struct samples samples)
{
	struct checkpoint batch = { TIME_MAX, 0, 0 };
	struct checkpoint *all = history->checkpoints;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (!s->unfinished)
			batch = combine(batch, (struct checkpoint){ s->start, s->start, 1 });
	}
	if (history->count == NR_CHECKPOINTS) {
		history->count /= 2;
		for (size_t i = 0; i < history->count; i++)
			all[i] = combine(all[2 * i], all[2 * i + 1]);
	}
	all[history->count++] = batch;
}

static bool is_queued(const struct sample *s)
{
	return s->last_phase == PHASE_SESSION || s->last_phase == PHASE_BACKLOG ||
	       s->last_phase == PHASE_CREDIT || s->last_phase == PHASE_QUEUE;
}

/* A stray event, or a request whose events do not say what it is doing. */
static bool is_doubtful(const struct sample *s)
{
	if (s->predates_trace)
		return false;
	if (s->opaque || s->last_phase == PHASE_UNKNOWN ||
	    (s->start_missing && s->sent == NONE && !s->phases[PHASE_CONNECT]))
		return true;
	return !s->peer->replies && !phase_is_remote(s->last_phase) && s->sent != NONE &&
	       s->attempts < 2 && !s->restarts && !s->in_outage;
}

/* It got through the queues before, so they moved, and its time in them is no sign of a hang. */
static bool hangs_past_queue(const struct sample *s)
{
	return wait_stands_out(s, age_of(s) - sample_queue_time(s) - s->wait_ns);
}

/* A peer's requests at the end of the trace. */
struct open_requests {
	u64 count;
	bool some_in_flight; /* sent, and not stuck */
	s64 overtaken_before; /* a request that began earlier has been starved */
};

static struct open_requests survey(struct samples samples)
{
	struct open_requests open = { .overtaken_before = NONE };
	u64 finished = 0;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		open.count += s->unfinished;
		open.some_in_flight |= s->unfinished && phase_is_remote(s->last_phase) &&
				       !hangs_past_queue(s);
	}
	for (size_t i = samples.count; open.count && i-- && finished < open.count * STARVED;) {
		finished += !samples.at[i]->unfinished;
		if (finished == open.count * STARVED)
			open.overtaken_before = samples.at[i]->start;
	}
	return open;
}

static bool is_stuck(const struct sample *s, const struct open_requests *open)
{
	if (!s->unfinished || is_doubtful(s))
		return false;
	if (!is_queued(s))
		return hangs_past_queue(s);
	if (!wait_stands_out(s, age_of(s)))
		return false;

	/* A request in a queue is stuck if the queue has stopped, or keeps passing it over. */
	return s->start < open->overtaken_before ||
	       (!open->some_in_flight && s->peer->last_reply < s->end - age_of(s) / 2);
}

/* One incident for those that have been sent, and one for the others. */
static void find(const struct peer_batch *batch, enum kind kind)
{
	struct samples samples = batch->by_start;
	struct incident incidents[2];
	struct history *history = rule_state(batch->peer, kind, sizeof(*history));
	struct open_requests open = survey(samples);

	incident_init(&incidents[NOT_SENT], batch->peer, kind, NOT_SENT);
	incident_init(&incidents[SENT], batch->peer, kind, SENT);
	incidents[NOT_SENT].causes_nothing = true;
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (is_stuck(s, &open))
			incident_add(&incidents[phase_is_remote(s->last_phase)], s, s->start,
				     age_of(s));
	}
	for (struct incident *inc = incidents; inc < incidents + ARRAY_SIZE(incidents); inc++) {
		if (!inc->requests.count)
			continue;
		inc->detail = count_overtakers(&inc->requests.worst, samples, history);
		incident_file(inc, TIME_MAX);
	}
	add_checkpoint(history, samples);
}

static bool client_had_replies_since(const struct peer *peer, s64 ts)
{
	const struct analysis *analysis = peer->analysis;

	for (size_t i = 0; i < analysis->nr_peers; i++)
		if (analysis->peers[i]->input == peer->input &&
		    analysis->peers[i]->last_reply >= ts)
			return true;
	return false;
}

/*
 * A thread can sleep in NFS with no request of its own. While replies keep coming, it may only be
 * waiting for a long writeback. A wait for a file lock or for recovery has its own kind.
 */
static void find_in_call(const struct call_sample *call, enum kind kind)
{
	const struct sample *s = &call->s;
	s64 ns = s->predates_trace ? age_of(s) : s->phases[PHASE_UNKNOWN];

	/* Some stock events that enter a call have no exit on every path. */
	if (call->inferred && !s->predates_trace)
		return;
	if (!s->unfinished || call->has_open_request || call->was_told_to_retry ||
	    sample_is(s, "lock") || s->last_phase == PHASE_LOCK ||
	    s->last_phase == PHASE_RECOVERY || s->last_phase == PHASE_UPCALL || ns < STUCK_CALL)
		return;
	if (!client_had_replies_since(s->peer, s->end - ns / 2))
		file_call_wait(call, kind, 0, ns);
}

static void describe_call(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct call_sample *call = inc->detail;

	say(f, "%s had been asleep in NFS for at least %s when the trace ended", REQUESTS(set),
	    DURATION(set->worst_ns));
	if (call->sleeps_in)
		say(f, ", in the kernel's %.64s", call->sleeps_in);
	say(f, ".");
	cite_duration(f, "min_age_ns", set->worst_ns);
	cite_text(f, "last_phase", phase_name(call->s.last_phase));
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

	if (phase == PHASE_UNKNOWN)
		return "waiting";
	return phase < NR_REQUEST_PHASES && texts[phase] ? texts[phase] : "not yet sent";
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->requests.worst;

	if (inc->cause)
		advise_cause_first(f, inc, "check that it has finished");
	else if (s->is_call)
		advise(f, "On the client, read /proc/%d/stack and the kernel log.", s->caller.pid);
	else if (s->last_phase == PHASE_SERVER && nfsd_thread_of(s) != NONE)
		advise(f, "On the server, read /proc/%lld/stack to see what the thread waits for.",
		       (long long)s->server.thread);
	else if (s->last_phase == PHASE_WIRE)
		advise(f, "Check the path between the client and the server.");
	else if (phase_is_remote(s->last_phase) && !s->has_server)
		advise_server_capture(f);
	else if (phase_is_remote(s->last_phase))
		advise(f, "On the server, read the stacks of the nfsd threads.");
	else
		advise(f,
		       "On the client, read /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks and the kernel log.");
}

static void describe_request(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct sample *oldest = &set->worst;
	const struct overtaking *overtaking = inc->detail;
	u64 overtaken = overtaking->count;

	if (set->count == 1)
		say(f, "%s had not finished when the trace ended. It", REQUESTS(set));
	else
		say(f, "%s had not finished when the trace ended. The oldest, %s,", REQUESTS(set),
		    REQUEST(oldest));
	say(f, " was at least %s old and %s", DURATION(set->worst_ns), doing(oldest->last_phase));
	if (oldest->predates_trace)
		say(f, ", and was already open when the trace began");
	if (overtaken)
		say(f, "; %s%s later request%s overtook it.", overtaking->exact ? "" : "at least ",
		    COUNT(overtaken), PLURAL(overtaken));
	else
		say(f, "; no later request was seen to finish.");
	if (oldest->last_phase == PHASE_RTT && oldest->ack != NONE)
		say(f, "The server's adapter acknowledged its Send in %s, so the call arrived.",
		    DURATION(oldest->ack));

	cite_duration(f, "min_age_ns", set->worst_ns);
	cite_text(f, "last_phase", phase_name(oldest->last_phase));
	cite_number(f, "overtaken_by", (s64)overtaken);
	cite_duration(f, "send_ack_ns", oldest->ack);
	cite_number(f, "thread", nfsd_thread_of(oldest));
}

static void describe(struct finding *f, const struct incident *inc)
{
	if (is_about_calls(inc))
		describe_call(f, inc);
	else
		describe_request(f, inc);
}

/* No queue on the client holds up a request that has been sent. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	if (incident_is(cause, SERVER_WAITS) && effect->variant != SENT)
		return NONE;
	if (cause->requests.count && cause->requests.worst.is_call)
		return NONE;
	return effect->variant == SENT && incident_is(cause, LIMITS) ? NONE :
								       fit_in_time(cause, effect);
}

const struct rule stuck_rule = {
	.name = "stuck",
	.find = find,
	.find_in_call = find_in_call,
	.describe = describe,
	.next_step = next_step,
	.follows = { KIND(RETRY_LOOP) | SERVER_WAITS,
		     OUTAGES | KIND(STATE_RECOVERY) | KIND(CLIENT_UPCALL) | KIND(CLIENT_QUEUE),
		     LIMITS, KIND(STUCK) },
	.fit = fit,
};
