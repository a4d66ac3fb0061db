// SPDX-License-Identifier: GPL-2.0
/* Requests that go round: sent again under one XID, or restarted under new ones. */
#include "analysis/explain/baseline.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"

#define MIN_TURNS 3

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

void find_loops(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		struct incident inc;

		if (!loops(s))
			continue;
		incident_init(&inc, peer, FINDING_RETRY_LOOP,
			      s->restarts < sends_of_one_xid(s) - 1 ? LOOP_OF_SENDS :
								      LOOP_OF_RESTARTS);
		inc.always_reported = true;
		incident_add(&inc, s, s->start, s->end - s->start - (s->unfinished ? 0 : s->trip));
		incident_cover(&inc, s->start, s->end);
		incident_file(ledger, &inc, inc.covered);
	}
}

static bool has_error(const struct sample *s)
{
	return s->restart_status != NONE && s->restart_status < 0;
}

static void say_turns(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->crowd.worst;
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

static void advise_loop(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->crowd.worst;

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

void describe_loop(struct finding *f, const struct incident *inc)
{
	const struct crowd *crowd = &inc->crowd;
	const struct sample *s = &crowd->worst;

	say(f, "%s", CROWD(crowd));
	if (crowd->count > 1)
		say(f, " had to try again. The worst, %s,", REQUEST(s));
	say_turns(f, inc);
	advise_loop(f, inc);

	cite_text(f, "pattern", inc->variant == LOOP_OF_SENDS ? "resend" : "restart");
	cite_number(f, "attempts", s->attempts ? s->attempts : NONE);
	cite_number(f, "restarts", s->restarts);
	cite_text(f, "restart_status", has_error(s) ? STATUS(s->restart_status) : NULL);
	cite_number(f, "unfinished", (s64)crowd->unfinished);
}
