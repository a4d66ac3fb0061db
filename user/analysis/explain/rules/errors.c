// SPDX-License-Identifier: GPL-2.0
/* Requests that failed, other than with an answer that is part of normal work. */
#include <errno.h>

#include "analysis/explain/rules/common/failure.h"

static void describe(struct finding *f, const struct incident *inc)
{
	say(f, "%s", REQUESTS(&inc->requests));
	if (!inc->peer->is_server)
		say(f, " to %s", peer_name(inc->peer));
	describe_failure(f, inc);
}

static const char *advice_for(s64 status)
{
	switch (status) {
	case -ESTALE:
		return "Find what removed or replaced the file, or the export, on the server.";
	case -ENOSPC:
	case -EDQUOT:
		return "Check the free space and the quotas of the exported filesystem.";
	case -EACCES:
	case -EPERM:
	case -EROFS:
		return "Check the export's options, the file's permissions and the caller's credentials.";
	case -ETIMEDOUT:
		return "Check whether the server or the path was down, and the mount's timeo and retrans.";
	default:
		return "Read both kernel logs, and list the requests with trace-reader --errors.";
	}
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->requests.worst;
	enum retry_reason reason = retry_reason_of(s->status);

	if (inc->cause)
		advise_cause_first(f, inc, "record again to see if these errors remain");
	else if (s->failure == FAILURE_DECODE)
		advise(f,
		       "Capture the reply with tcpdump, and report it to the makers of the client and the server.");
	else if (s->failure == FAILURE_REJECTED)
		advise(f,
		       "Compare the mount's sec= and vers= options with those that the server offers.");
	else if (reason == RETRY_STATE_LOST || reason == RETRY_GRACE)
		advise(f,
		       "Read both kernel logs for a restart of the server, an expired lease or revoked state.");
	else if (reason == RETRY_DELAY)
		advise(f,
		       "Look on the server for a delegation or lease being recalled, offline data, or a shortage of memory.");
	else
		advise(f, "%s", advice_for(s->failure == FAILURE_TIMEOUT ? -ETIMEDOUT : s->status));
}

/* The latest cause that came before the errors fits best. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	if (!on_same_peer(cause, effect) || effect->start < cause->start - cause->covered ||
	    effect->end < cause->start || effect->end - cause->end > AFTERMATH)
		return NONE;
	if (cause->kind == KIND_STATE_RECOVERY && !retry_reason_of(effect->requests.worst.status))
		return NONE;
	if (incident_is(cause, SLOW_TRIPS) &&
	    cause->requests.worst.status != effect->requests.worst.status)
		return NONE;
	return cause->start;
}

/* The errors that start a recovery, and those of its own requests, are part of it. */
static void review(struct incident *inc)
{
	inc->hidden = inc->cause && inc->cause->kind == KIND_STATE_RECOVERY;
}

const struct rule errors_rule = {
	.name = "errors",
	.needs_no_clock = true,
	.find = find_failures,
	.describe = describe,
	.next_step = next_step,
	.follows = { KIND(STATE_RECOVERY), OUTAGES, KIND(RETRY_LOOP) | SLOW_TRIPS },
	.fit = fit,
	.review = review,
};
