// SPDX-License-Identifier: GPL-2.0
/* Requests that go round: sent again under one XID, or restarted under new ones. */
#include "analysis/explain/rules/common/retries.h"

#define MIN_TURNS 3
#define MIN_TURNS_IN_OUTAGE 20

enum variant {
	LOOP_OF_SENDS,
	LOOP_OF_RESTARTS,
	LOOP_OF_FAILED_SENDS,
	LOOP_OF_TASKS, /* the caller sleeps, and starts a new request */
};

/* Each pass of a restarted task has a first transmission of its own. */
static s64 sends_of_one_xid(const struct sample *s)
{
	return s->attempts - s->restarts;
}

/* During an outage every send fails, and the outage is the finding. */
static bool fails_to_send(const struct sample *s)
{
	return s->failed_sends >= (s->in_outage ? MIN_TURNS_IN_OUTAGE : MIN_TURNS);
}

/* A single retry counts if it cost much, and no outage accounts for it. */
static bool loops(const struct sample *s)
{
	s64 retry = s->phases[PHASE_RETRY];

	/* That is a state_recovery. */
	if (s->restart_status && retry_reason_of(s->restart_status) == RETRY_GRACE)
		return false;
	if (fails_to_send(s) || s->restarts >= MIN_TURNS || sends_of_one_xid(s) >= MIN_TURNS)
		return true;
	return retry && !s->in_outage && wait_stands_out(s, retry);
}

static enum variant variant_of(const struct sample *s)
{
	if (fails_to_send(s))
		return LOOP_OF_FAILED_SENDS;
	return s->restarts < sends_of_one_xid(s) - 1 ? LOOP_OF_SENDS : LOOP_OF_RESTARTS;
}

static void find_in_retries(const struct retries *retries, enum kind kind)
{
	if (retries->reason == RETRY_DELAY && !call_breaks_lease(retries))
		file_retries(retries, kind, LOOP_OF_TASKS);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	struct samples samples = batch->by_start;

	for (size_t i = 0; !batch->peer->is_server && i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		struct incident inc;

		if (!loops(s))
			continue;
		incident_init(&inc, batch->peer, kind, variant_of(s));
		inc.always_reported = true;
		incident_add(&inc, s, s->start, s->end - s->start - (s->unfinished ? 0 : s->trip));
		incident_cover(&inc, s->start, s->end);
		incident_file(&inc, inc.covered);
	}
}

static void say_turns(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->requests.worst;
	const char *peer = peer_name(inc->peer);

	if (inc->variant == LOOP_OF_FAILED_SENDS)
		say(f, " failed to be sent to %s %s (%s)", peer, TIMES(s->failed_sends),
		    STATUS(s->send_status));
	else if (inc->variant == LOOP_OF_SENDS)
		say(f, " was sent to %s %s under one XID", peer, TIMES(sends_of_one_xid(s)));
	else if (s->restarts)
		say(f, " was restarted %s", TIMES(s->restarts));
	else
		say(f, " backed off for %s", DURATION(s->phases[PHASE_RETRY]));
	if (inc->variant != LOOP_OF_RESTARTS || s->restarts)
		say(f, " in %s%s",
		    s->unfinished || s->start_missing || s->end_unknown ? "at least " : "",
		    DURATION(s->end - s->start));
	if (inc->variant == LOOP_OF_RESTARTS && s->restart_status)
		say(f, ", last because %s answered %s", peer, STATUS(s->restart_status));

	if (s->unfinished)
		say(f, ", and had not finished when the trace ended.");
	else if (s->end_unknown)
		say(f, ". The trace does not show its end.");
	else if (s->status < 0)
		say(f, ", and then failed with %s.", STATUS(s->status));
	else
		say(f, ", and then finished.");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->requests.worst;

	if (inc->variant == LOOP_OF_FAILED_SENDS) {
		advise(f, "%s",
		       s->send_status == -KERNEL_ERESTARTSYS ?
			       "The task was signalled but did not exit, which is a fault in the client's kernel: report it with this trace." :
			       "Read the client's kernel log for the transport's own report of that error.");
	} else if (inc->variant == LOOP_OF_SENDS && s->lost_connection) {
		advise(f,
		       "Check whether the connection breaks each time that this request is sent.");
		advise_server_capture(f);
	} else if (inc->variant == LOOP_OF_SENDS) {
		advise(f,
		       "Find out whether the server drops it, or takes longer than the mount's timeo.");
		advise_server_capture(f);
	} else if (inc->variant == LOOP_OF_TASKS ||
		   retry_reason_of(s->restart_status) == RETRY_DELAY) {
		advise(f,
		       "Look on the server for a delegation or lease being recalled, offline data, or a shortage of memory.");
	} else {
		advise(f, "Find out from the server's log why it keeps giving that answer.");
	}
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct sample *s = &set->worst;

	if (inc->variant == LOOP_OF_TASKS) {
		describe_retries(f, inc, "because the server told the client to try again later");
		cite_text(f, "pattern", "new_task");
		return;
	}
	say(f, "%s", REQUESTS(set));
	if (set->count > 1)
		say(f, " had to try again. The worst, %s,", REQUEST(s));
	say_turns(f, inc);

	cite_text(f, "pattern",
		  inc->variant == LOOP_OF_SENDS	   ? "resend" :
		  inc->variant == LOOP_OF_RESTARTS ? "restart" :
						     "failed_send");
	cite_number(f, "attempts", s->attempts ? s->attempts : NONE);
	cite_number(f, "restarts", s->restarts);
	cite_text(f, "restart_status", s->restart_status ? STATUS(s->restart_status) : NULL);
	cite_number(f, "unfinished", (s64)set->unfinished);
}

static s64 fit(const struct incident *cause, const struct incident *effect)
{
	s64 overlap = incident_overlap(cause, effect->start, effect->end);

	/* The first transmission of a loop comes before the outage that it meets. */
	if (effect->requests.worst.in_outage && incident_is(cause, OUTAGES))
		return on_same_peer(cause, effect) && overlap >= 0 ? overlap : NONE;
	return cause->permanent && effect->variant != LOOP_OF_SENDS ? NONE :
								      fit_in_time(cause, effect);
}

const struct rule retry_loop_rule = {
	.name = "retry_loop",
	.find = find,
	.find_in_retries = find_in_retries,
	.describe = describe,
	.next_step = next_step,
	.follows = { OUTAGES, SLOW_TRIPS | KIND(SERVER_THREADS) },
	.fit = fit,
};
