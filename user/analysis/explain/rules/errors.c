// SPDX-License-Identifier: GPL-2.0
/* Requests that failed, other than with an answer that is part of normal work. */
#include <errno.h>

#include "analysis/explain/rule.h"

/* Past this many kinds of error from one peer, the rest are told as one. */
#define MAX_STATUSES 8
#define OTHER_STATUS 0

/* Errors this soon after a recovery come from state that the server has lost. */
#define AFTERMATH (10 * NS_PER_S)

static s64 variant_for(const struct peer *peer, s64 status)
{
	size_t count = 0;

	for (const struct incident *inc = peer->incidents; inc; inc = inc->next) {
		if (inc->kind == KIND_ERRORS && inc->variant == status)
			return status;
		count += inc->kind == KIND_ERRORS;
	}
	return count < MAX_STATUSES ? status : OTHER_STATUS;
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	struct samples samples = batch->by_start;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		struct incident inc;

		if (s->unfinished || s->status == NONE || s->status >= 0 ||
		    status_is_routine(s->status))
			continue;
		incident_init(&inc, batch->peer, kind, variant_for(batch->peer, s->status));
		inc.always_reported = true;
		incident_add(&inc, s, s->start, s->end - s->start);
		incident_file(&inc, TIME_MAX);
	}
}

static const char *advice_for(s64 status)
{
	switch (status) {
	case -ESTALE:
		return "The file or the export has gone: find what removed or replaced it on the server.";
	case -ENOSPC:
	case -EDQUOT:
		return "Check the free space and the quotas of the exported filesystem.";
	case -EACCES:
	case -EPERM:
	case -EROFS:
		return "Check the export's options, the file's permissions and the caller's credentials.";
	case -ETIMEDOUT:
	case -EIO:
		return "Read both kernel logs. A soft mount also fails like this when the server does not answer.";
	default:
		return "Read both kernel logs, and list the requests with trace-reader --errors.";
	}
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	s64 status = set->worst.status;

	say(f, "%s to %s failed with %s%s.", REQUESTS(set), peer_name(inc->peer),
	    inc->variant == OTHER_STATUS ? "other errors, such as " : "", STATUS(status));
	cite_number(f, "status", status);
	cite_text(f, "error", STATUS(status));
}

static void next_step(struct finding *f, const struct incident *inc)
{
	advise(f, "%s",
	       inc->cause ? "Expect these to stop once their cause is dealt with." :
			    advice_for(inc->requests.worst.status));
}

/* The latest cause that came before the errors fits best. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	if (!on_same_peer(cause, effect) || effect->start < cause->start - cause->covered ||
	    effect->end < cause->start || effect->end - cause->end > AFTERMATH)
		return NONE;
	if (incident_is(cause, SLOW_TRIPS) &&
	    cause->requests.worst.status != effect->requests.worst.status)
		return NONE;
	return cause->start;
}

const struct rule errors_rule = {
	.name = "errors",
	.needs_no_clock = true,
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.follows = { OUTAGES, KIND(RETRY_LOOP) | SLOW_TRIPS },
	.fit = fit,
};
