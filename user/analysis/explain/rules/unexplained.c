// SPDX-License-Identifier: GPL-2.0
/* Requests that were slow, where the events that were recorded cannot say why. */
#include "analysis/explain/rules/common/call_wait.h"
#include "analysis/explain/rules/common/full_limit.h"
#include "analysis/explain/rules/common/slow_trip.h"
#include "analysis/explain/rules/common/slow_wait.h"

/* The other variants are those of a slow round trip, for requests that are opaque. */
#define BEFORE_SEND PHASE_QUEUE /* filed by find_waiters(), if it sees no limit */
#define IN_PART PHASE_UNKNOWN
#define STILL_OPEN NR_PHASES
_Static_assert((int)BEFORE_SEND > (int)SLOW_ALWAYS, "the variants must differ");

#define SLOW_CALL NS_PER_S

static void add_part(struct incident *inc, const struct sample *s)
{
	/* That one is stuck. */
	if (s->predates_trace && s->unfinished)
		return;
	incident_add(inc, s, s->start, sample_value(s, MEASURE_UNKNOWN));
}

static void find_still_open(const struct peer_batch *batch, enum kind kind)
{
	struct incident inc;

	incident_init(&inc, batch->peer, kind, STILL_OPEN);
	for (size_t i = 0; i < batch->by_start.count; i++) {
		const struct sample *s = batch->by_start.at[i];

		if (s->opaque && s->unfinished && wait_stands_out(s, s->trip))
			incident_add(&inc, s, s->start, s->trip);
	}
	if (inc.requests.count)
		incident_file(&inc, TIME_MAX);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_slow_trips(batch, kind);
	find_slow_waits(batch, kind, IN_PART, MEASURE_UNKNOWN, add_part);
	find_still_open(batch, kind);
}

/* Copying much data keeps a call on the client for a long time, with nothing wrong. */
static bool copies_data(const struct sample *call)
{
	return sample_is(call, "read") || sample_is(call, "write");
}

static void find_in_call(const struct call_sample *call, enum kind kind)
{
	const struct sample *s = &call->s;
	s64 ns = s->phases[PHASE_CLIENT] + s->phases[PHASE_UNKNOWN] +
		 call_time(call, PHASE_BACKOFF);

	if (ns >= SLOW_CALL && !s->unfinished && !s->predates_trace && !call->was_told_to_retry &&
	    !sample_is(s, "lock"))
		file_call_wait(call, kind, copies_data(s), ns);
}

static bool was_sending_reply(const struct sample *s)
{
	return s->peer->is_server && s->phases[PHASE_SEND] > s->phases[PHASE_UNKNOWN];
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	enum phase phase = PHASE_UNKNOWN;

	if (is_about_calls(inc)) {
		describe_call_wait(f, inc, "on the client, outside any request.");
		phase = PHASE_CLIENT;
	} else if (inc->variant == BEFORE_SEND) {
		say(f, "%s waited %s%s before being sent to %s.", REQUESTS(set), UP_TO(set),
		    DURATION(set->worst_ns), peer_name(inc->peer));
		phase = PHASE_QUEUE;
	} else if (inc->variant == STILL_OPEN) {
		say(f, "%s had been open for %s%s when the trace ended.", REQUESTS(set), UP_TO(set),
		    DURATION(set->worst_ns));
	} else if (inc->variant == IN_PART && was_sending_reply(&set->worst)) {
		say(f, "The server took %s%s to send its reply to %s.", UP_TO(set),
		    DURATION(set->worst_ns), REQUESTS(set));
		phase = PHASE_SEND;
	} else if (inc->variant == IN_PART) {
		say(f, "%s spent %s%s %s.", REQUESTS(set), UP_TO(set), DURATION(set->worst_ns),
		    set->worst.predates_trace ? "waiting before the trace began" :
						"between two events");
	} else {
		describe_slow_trips(f, inc, NULL);
	}
	if (inc->permanent && inc->is_note)
		say(f, "The number or the size of the requests in flight may be the only reason.");
	else if (inc->is_note && is_about_calls(inc))
		say(f, "Copying a large amount of data may be the only reason.");
	else if (inc->is_note)
		say(f,
		    "Their queue kept moving, but these events cannot say which limit it is for.");
	else
		say(f, "The events in this trace cannot say why.");
	cite_text(f, "phase", phase_name(phase));
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (is_about_calls(inc))
		advise(f,
		       "While it happens, read /proc/PID/stack of that process to see what it waits for.");
	else if (inc->permanent && inc->is_note)
		advise_capture(f, "Record again, and start before the load does");
	else if (was_sending_reply(&inc->requests.worst))
		advise_capture(f,
			       "Record the client at the same time, and give explain both files");
	else if (inc->peer->is_server)
		advise_server_events(f);
	else
		advise_capture(f, "Record again with the events that show each wait");
}

/* A fault at the same time, which held up other requests, is the likely cause. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	if (effect->variant == BEFORE_SEND)
		return cause->permanent ? NONE : fit_full_limit(cause, effect);
	return cause->permanent || cause->is_note || incident_is(cause, LIMITS) ?
		       NONE :
		       fit_in_time(cause, effect);
}

/* Where requests queue for a limit, that finding says all that is known about the load. */
static bool peer_has_queue(const struct peer *peer)
{
	for (const struct incident *inc = peer->incidents; inc; inc = inc->next)
		if (incident_is(inc, LIMITS) && !incident_is_minor(inc))
			return true;
	return false;
}

static void review(struct incident *inc)
{
	review_slow_trips(inc);
	if (inc->permanent && inc->is_note && peer_has_queue(inc->peer))
		inc->hidden = true;
	if (is_about_calls(inc))
		inc->is_note = copies_data(&inc->requests.worst);
	if (inc->variant == BEFORE_SEND)
		inc->is_note = queue_is_only_full(inc);
}

const struct rule unexplained_rule = {
	.name = "unexplained",
	.find = find,
	.find_in_call = find_in_call,
	.describe = describe,
	.next_step = next_step,
	.follows = { LIMITS, LIMIT_CAUSES },
	.fit = fit,
	.review = review,
};
