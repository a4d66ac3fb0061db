// SPDX-License-Identifier: GPL-2.0
/* Requests that failed, other than with an answer that is part of normal work. */
#include <errno.h>

#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"
#include "decode/codes.h"

/* Past this many kinds of error from one peer, the rest are told as one. */
#define MAX_STATUSES 8
#define OTHER_STATUS 0

static s64 variant_for(const struct peer *peer, s64 status)
{
	size_t count = 0;

	for (const struct incident *inc = peer->incidents; inc; inc = inc->next) {
		if (inc->kind == FINDING_ERRORS && inc->variant == status)
			return status;
		count += inc->kind == FINDING_ERRORS;
	}
	return count < MAX_STATUSES ? status : OTHER_STATUS;
}

void find_errors(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		struct incident inc;

		if (s->unfinished || s->status == NONE || s->status >= 0 ||
		    status_is_routine(s->status))
			continue;
		incident_init(&inc, peer, FINDING_ERRORS, variant_for(peer, s->status));
		inc.always_reported = true;
		incident_add(&inc, s, s->start, s->end - s->start);
		incident_file(ledger, &inc, TIME_MAX);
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

void describe_errors(struct finding *f, const struct incident *inc)
{
	const struct crowd *crowd = &inc->crowd;
	s64 status = crowd->worst.status;

	say(f, "%s to %s failed with %s%s.", CROWD(crowd), peer_name(inc->peer),
	    inc->variant == OTHER_STATUS ? "other errors, such as " : "", STATUS(status));
	advise(f, "%s",
	       inc->cause ? "Expect these to stop once their cause is dealt with." :
			    advice_for(status));
	cite_number(f, "status", status);
	cite_text(f, "error", STATUS(status));
}
