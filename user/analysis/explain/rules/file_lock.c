// SPDX-License-Identifier: GPL-2.0
/* Calls that waited for a file lock which another process held. */
#include "analysis/explain/rules/common/call_wait.h"
#include "analysis/explain/rules/common/retries.h"

static void find_in_retries(const struct retries *retries, enum kind kind)
{
	if (retries->reason == RETRY_LOCKED)
		file_retries(retries, kind, 0);
}

enum variant {
	FILE_LOCK,
	INODE_LOCK, /* the client's kernel's own, on a file or directory */
};

static void find_in_call(const struct call_sample *call, enum kind kind)
{
	bool asks_for_lock = sample_is(&call->s, "lock");
	s64 ns = call_time(call, PHASE_LOCK);

	/* A wait is reported when it ends, so that of an unfinished call has no name yet. */
	if (asks_for_lock && call->s.unfinished && !call->has_open_request && call->requests < 2)
		ns += call->s.phases[PHASE_UNKNOWN];

	/* Its tries show the rest of what stock events can. */
	if (ns >= NOTICEABLE && (!call->inferred || call->s.predates_trace))
		file_call_wait(call, kind, asks_for_lock ? FILE_LOCK : INODE_LOCK, ns);
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct call_sample *call = inc->detail;
	struct phrase holder = { "another process" };
	bool is_known;

	if (!is_about_calls(inc)) {
		describe_retries(f, inc, "for a file lock that another process held");
		return;
	}
	is_known = call->holder_comm || call->holder_pid;
	if (is_known)
		holder = phrase_process(&(struct caller){ .comm = call->holder_comm,
							  .pid = call->holder_pid },
					true);
	describe_call_wait(f, inc,
			   inc->variant == CALL_VARIANT + FILE_LOCK ?
				   "for a file lock" :
				   "for the client's own lock on a file or directory");
	say(f, ", which %s held.", holder.text);
	cite_text(f, "culprit", is_known ? holder.text : NULL);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->cause)
		advise_cause_first(f, inc, "record again to see if this wait remains");
	else if (inc->variant == CALL_VARIANT + INODE_LOCK)
		advise(f,
		       "Spread the work over more files or directories, so that processes do not take turns.");
	else
		advise(f,
		       "While it waits, run lslocks on the server to find who holds the lock; for NFSv4, /proc/fs/nfsd/clients/*/states names the client.");
}

/* A slow request keeps its inode locked. A file lock is held for as long as its owner likes. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	const struct call_sample *call = effect->detail;
	s64 overlap = incident_overlap(cause, effect->start, effect->end);

	if (effect->variant != CALL_VARIANT + INODE_LOCK || cause->permanent)
		return NONE;

	/* The queue behind the holder can take far longer to drain than the holder took. */
	if (call->holder_pid && call->holder_pid == cause->requests.worst.caller.pid &&
	    cause->peer->input == effect->peer->input && overlap > 0)
		return overlap;
	return fit_in_time(cause, effect);
}

const struct rule file_lock_rule = {
	.name = "file_lock",
	.find_in_retries = find_in_retries,
	.names_callers = true,
	.find_in_call = find_in_call,
	.describe = describe,
	.next_step = next_step,
	.follows = { HOLD_UPS },
	.fit = fit,
};
