// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/rules/common/failure.h"

/* Past this many kinds of error from one peer, the rest are told as one. */
#define MAX_STATUSES 8
#define OTHER_STATUS 0

static s64 variant_for(const struct sample *s, enum kind kind)
{
	s64 variant = (s64)s->status * 256 + s->failure;
	size_t count = 0;

	for (const struct incident *inc = s->peer->incidents; inc; inc = inc->next) {
		if (inc->kind == kind && inc->variant == variant)
			return variant;
		count += inc->kind == kind;
	}
	return count < MAX_STATUSES ? variant : OTHER_STATUS;
}

/* An NFSv4 error is the client's answer to a callback, so the callback did reach it. */
static enum kind kind_of(const struct sample *s)
{
	const char *name = status_name(s->status);
	bool answered = name && !strncmp(name, "NFS4ERR", strlen("NFS4ERR"));

	return s->service == SERVICE_CALLBACK && !s->peer->is_server && !answered ?
		       KIND_CALLBACK_FAULT :
		       KIND_ERRORS;
}

void find_failures(const struct peer_batch *batch, enum kind kind)
{
	for (size_t i = 0; i < batch->by_start.count; i++) {
		const struct sample *s = batch->by_start.at[i];
		struct incident inc;

		if (!s->status || s->unfinished || s->is_retried || status_is_routine(s->status) ||
		    kind_of(s) != kind)
			continue;
		incident_init(&inc, batch->peer, kind, variant_for(s, kind));
		inc.always_reported = true;
		incident_add(&inc, s, s->start, s->end - s->start);
		incident_file(&inc, TIME_MAX);
	}
}

static void say_reason(struct finding *f, const struct sample *s)
{
	if (s->failure == FAILURE_DECODE)
		say(f, "The server answered, but the client could not decode the reply.");
	else if (s->failure == FAILURE_SIGNAL)
		say(f, "A signal, or an unmount, ended the request.");
	else if (s->failure == FAILURE_TIMEOUT)
		say(f, "No reply came within the time limit of a soft request.");
	else if (s->failure == FAILURE_REJECTED)
		say(f,
		    "The server's RPC layer rejected the credential, the program or the arguments.");
	else if (s->after_idle_close && s->sent == NONE)
		say(f, "The connection had been closed because it was idle, and nothing was sent.");
	else if (s->failure == FAILURE_NOT_CONNECTED)
		say(f, "There was no connection, so nothing was sent.");
	if (s->restart_status && s->restart_status != s->status)
		say(f, "Before that it had been restarted after %s.", STATUS(s->restart_status));
}

void describe_failure(struct finding *f, const struct incident *inc)
{
	const struct sample *s = &inc->requests.worst;

	say(f, " failed with %s%s", inc->variant == OTHER_STATUS ? "other errors, such as " : "",
	    STATUS(s->status));
	if (s->failed_op && !sample_is(s, s->failed_op))
		say(f, " in the operation %s", s->failed_op);
	say(f, ".");
	say_reason(f, s);
	cite_number(f, "status", s->status);
	cite_text(f, "error", STATUS(s->status));
	cite_text(f, "failure", failure_name(s->failure));
	cite_text(f, "failed_op", s->failed_op);
}
