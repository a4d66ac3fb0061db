// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/rules/common/call_wait.h"

#include "util/alloc.h"

/* Waits that lie this close together are one episode. */
#define SAME_EPISODE NS_PER_S

void file_call_wait(const struct call_sample *call, enum kind kind, s64 variant, s64 ns)
{
	struct call_sample *copy = xrealloc(NULL, 1, sizeof(*copy));
	struct incident inc;

	*copy = *call;
	incident_init(&inc, call->s.peer, kind, CALL_VARIANT + variant);
	request_set_add(&inc.requests, &call->s, ns);
	incident_cover(&inc, call->s.start, call->s.end);
	inc.detail = copy;
	incident_file(&inc, SAME_EPISODE);
}

void describe_call_wait(struct finding *f, const struct incident *inc, const char *why)
{
	const struct request_set *set = &inc->requests;

	say(f, "%s waited %s%s%s %s", REQUESTS(set), set->unfinished ? "at least " : "",
	    DURATION(set->time_ns), set->count > 1 ? " in all" : "", why);
}
