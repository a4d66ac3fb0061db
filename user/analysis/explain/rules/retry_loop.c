// SPDX-License-Identifier: GPL-2.0
/* Requests that go round: sent again under one XID, or restarted under new ones. */
#include "analysis/explain/rule.h"

#define MIN_TURNS 3

enum variant {
	LOOP_OF_SENDS,
	LOOP_OF_RESTARTS
};

#define NFS_EJUKEBOX 528
#define NFS4ERR_DELAY 10008
#define NFS4ERR_GRACE 10013

/* Each pass of a restarted task has a first transmission of its own. */
static s64 sends_of_one_xid(const struct sample *s)
{
	return s->attempts - s->restarts;
}

/* A single retry counts if it cost much, and no outage accounts for it. */
static bool loops(const struct sample *s)
{
	s64 retry = s->phases[PHASE_RETRY];

	if (s->restarts >= MIN_TURNS || sends_of_one_xid(s) >= MIN_TURNS)
		return true;
	return retry && !s->in_outage && wait_stands_out(s, retry);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	struct samples samples = batch->by_start;

	for (size_t i = 0; !batch->peer->is_server && i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		struct incident inc;

		if (!loops(s))
			continue;
		incident_init(&inc, batch->peer, kind,
			      s->restarts < sends_of_one_xid(s) - 1 ? LOOP_OF_SENDS :
								      LOOP_OF_RESTARTS);
		inc.always_reported = true;
		incident_add(&inc, s, s->start, s->end - s->start - (s->unfinished ? 0 : s->trip));
		incident_cover(&inc, s->start, s->end);
		incident_file(&inc, inc.covered);
	}
}

static bool has_error(const struct sample *s)
{
	return s->restart_status != NONE && s->restart_status < 0;
}

static void say_turns(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->requests.worst;
	const char *peer = peer_name(inc->peer);

	if (inc->variant == LOOP_OF_SENDS)
		say(f, " was sent to %s %s under one XID", peer, TIMES(sends_of_one_xid(s)));
	else if (s->restarts)
		say(f, " was restarted %s", TIMES(s->restarts));
	else
		say(f, " backed off for %s", DURATION(s->phases[PHASE_RETRY]));
	if (inc->variant == LOOP_OF_SENDS || s->restarts)
		say(f, " in %s%s", s->unfinished || s->start_missing ? "at least " : "",
		    DURATION(s->end - s->start));
	if (inc->variant == LOOP_OF_RESTARTS && has_error(s))
		say(f, ", last because %s answered %s", peer, STATUS(s->restart_status));

	if (s->unfinished)
		say(f, ", and had not finished when the trace ended.");
	else if (s->status != NONE && s->status < 0)
		say(f, ", and then failed with %s.", STATUS(s->status));
	else
		say(f, ", and then finished.");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->requests.worst;

	if (inc->variant == LOOP_OF_SENDS && s->lost_connection) {
		advise(f,
		       "If the connection breaks each time that it is sent, suspect the request itself.");
		advise_server_capture(f);
	} else if (inc->variant == LOOP_OF_SENDS) {
		advise(f, "The server dropped it, or takes longer than the mount's timeo.");
		advise_server_capture(f);
	} else if (s->restart_status == -NFS4ERR_GRACE) {
		advise(f, "The server is in its grace period: find out why it restarted.");
	} else if (s->restart_status == -NFS4ERR_DELAY || s->restart_status == -NFS_EJUKEBOX) {
		advise(f,
		       "The server asks for time: look there for a delegation or lease being recalled, offline data, or a shortage of memory.");
	} else {
		advise(f, "Find out from the server's log why it keeps giving that answer.");
	}
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct sample *s = &set->worst;

	say(f, "%s", REQUESTS(set));
	if (set->count > 1)
		say(f, " had to try again. The worst, %s,", REQUEST(s));
	say_turns(f, inc);

	cite_text(f, "pattern", inc->variant == LOOP_OF_SENDS ? "resend" : "restart");
	cite_number(f, "attempts", s->attempts ? s->attempts : NONE);
	cite_number(f, "restarts", s->restarts);
	cite_text(f, "restart_status", has_error(s) ? STATUS(s->restart_status) : NULL);
	cite_number(f, "unfinished", (s64)set->unfinished);
}

static s64 fit(const struct incident *cause, const struct incident *effect)
{
	s64 overlap = incident_overlap(cause, effect->start, effect->end);

	/* The first transmission of a loop comes before the outage that it meets. */
	if (effect->requests.worst.in_outage && incident_is(cause, OUTAGES))
		return on_same_peer(cause, effect) && overlap >= 0 ? overlap : NONE;
	return cause->permanent && effect->variant == LOOP_OF_RESTARTS ? NONE :
									 fit_in_time(cause, effect);
}

const struct rule retry_loop_rule = {
	.name = "retry_loop",
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.follows = { OUTAGES, SLOW_TRIPS | KIND(SERVER_THREADS) },
	.fit = fit,
};
