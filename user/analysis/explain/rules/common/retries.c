// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/rules/common/retries.h"

#include "util/alloc.h"

void file_retries(const struct retries *retries, enum kind kind, s64 variant)
{
	const struct sample *call = &retries->call;
	struct retries *copy;
	struct incident inc;

	/* The client never sleeps for less between two tries. */
	if (call->end - call->start < NOTICEABLE)
		return;
	copy = xcalloc(1, sizeof(*copy));
	*copy = *retries;
	incident_init(&inc, call->peer, kind, variant);
	incident_add(&inc, call, call->start, call->end - call->start);
	inc.always_reported = true;
	inc.detail = copy;
	incident_file(&inc, 0);
}

static void say_outcome(struct finding *f, const struct retries *retries)
{
	if (retries->outcome == OUTCOME_UNKNOWN)
		say(f, "no later try was seen.");
	else if (retries->outcome == OUTCOME_FAILED)
		say(f, "it then ended with %s.", STATUS(retries->call.status));
	else
		say(f, "it then succeeded.");
}

void describe_retries(struct finding *f, const struct incident *inc, const char *why)
{
	static const char *const outcomes[] = { NULL, "succeeded", "failed" };
	const struct request_set *set = &inc->requests;
	const struct retries *retries = inc->detail;
	bool at_least = retries->at_least || retries->outcome == OUTCOME_UNKNOWN;

	say(f, "%s waited %s%s %s.", REQUESTS(set), at_least ? "at least " : UP_TO(set),
	    DURATION(set->worst_ns), why);
	if (set->count > 1)
		say(f, "The longest wait was that of %s[%d].", retries->call.comm,
		    retries->call.pid);
	if (retries->answer)
		say(f, "The client tried %s, and %s answered %s; ", TIMES(retries->tries),
		    peer_name(inc->peer), STATUS(retries->answer));
	else
		say(f, "The lock manager on %s had blocked the request; ", peer_name(inc->peer));
	say_outcome(f, retries);

	cite_number(f, "pid", retries->call.pid);
	cite_text(f, "comm", retries->call.comm);
	cite_number(f, "tries", retries->tries);
	cite_text(f, "answer", retries->answer ? STATUS(retries->answer) : NULL);
	cite_text(f, "outcome", outcomes[retries->outcome]);
}

bool call_breaks_lease(const struct retries *retries)
{
	static const char *const procs[] = { "OPEN",   "OPEN_NOATTR", "CREATE", "SETATTR",
					     "REMOVE", "RENAME",      "LINK" };

	for (size_t i = 0; i < ARRAY_SIZE(procs); i++)
		if (sample_is(&retries->call, procs[i]))
			return true;
	return false;
}
