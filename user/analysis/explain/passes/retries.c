// SPDX-License-Identifier: GPL-2.0
/*
 * When a server says "not now", the caller sleeps and then starts a new RPC task. Each of
 * those requests is quick, and the wait lies between them. This pass follows a thread from
 * such an answer to its last try.
 */
#include <errno.h>

#include "analysis/explain/rule.h"
#include "util/alloc.h"

#define MAX_THREADS 4096

/* The longest sleep between two tries, with some slack: 15 s for NFSv4, and 30 s for a lock. */
#define MAX_BACKOFF (20 * NS_PER_S)
#define MAX_LOCK_POLL (35 * NS_PER_S)

/* A blocked NLM lock is asked for again after 30 s. */
#define MIN_NLM_POLL (29 * NS_PER_S)

/* State recovery can include a grace period, which is 90 s by default. */
#define MAX_RECOVERY (120 * NS_PER_S)

/* One system call can make several calls. The next follows this soon. */
#define SAME_SYSCALL (100 * NS_PER_MS)

struct thread {
	struct retries retries;
	const char *proc; /* of the last try */
	struct sample *last; /* that try, while it is in the batch */
};

enum retry_reason retry_reason_of(s32 status)
{
	static const struct {
		const char *name;
		enum retry_reason reason;
	} answers[] = {
		{ "NFS4ERR_GRACE", RETRY_GRACE },
		{ "NFS4ERR_DELAY", RETRY_DELAY },
		{ "EJUKEBOX", RETRY_DELAY },
		{ "NFS4ERR_DENIED", RETRY_LOCKED },
		{ "NFS4ERR_BADSESSION", RETRY_STATE_LOST },
		{ "NFS4ERR_DEADSESSION", RETRY_STATE_LOST },
		{ "NFS4ERR_STALE_CLIENTID", RETRY_STATE_LOST },
		{ "NFS4ERR_STALE_STATEID", RETRY_STATE_LOST },
		{ "NFS4ERR_EXPIRED", RETRY_STATE_LOST },
		{ "NFS4ERR_BAD_STATEID", RETRY_STATE_LOST },
		{ "NFS4ERR_ADMIN_REVOKED", RETRY_STATE_LOST },
		{ "NFS4ERR_DELEG_REVOKED", RETRY_STATE_LOST },
	};
	const char *name = status_name(status);

	for (size_t i = 0; name && i < ARRAY_SIZE(answers); i++)
		if (!strcmp(name, answers[i].name))
			return answers[i].reason;
	return RETRY_NONE;
}

/* The RPC of an NLM lock succeeds even if the lock is not granted, so any of them may wait. */
static bool is_nlm(const struct sample *s, const char *proc)
{
	return s->service == SERVICE_LOCKD && sample_is(s, proc);
}

static enum retry_reason reason_of(const struct sample *s)
{
	if (s->unfinished || s->service == SERVICE_CALLBACK || (s->status && sample_is(s, "LOCKT")))
		return RETRY_NONE;
	if (s->status)
		return retry_reason_of(s->status);
	return is_nlm(s, "LOCK") ? RETRY_LOCKED : RETRY_NONE;
}

static u64 key_of(const struct sample *s)
{
	return (u64)s->peer->input << 32 | s->pid;
}

static void report(const struct thread *thread)
{
	const struct retries *retries = &thread->retries;

	if ((retries->tries < 2 && retries->outcome == OUTCOME_UNKNOWN) ||
	    (retries->reason == RETRY_LOCKED && retries->call.call_shows_lock_wait))
		return;
	for (enum kind kind = 0; kind < NR_KINDS; kind++)
		if (rules[kind]->find_in_retries)
			rules[kind]->find_in_retries(retries, kind);
}

static void end_call(struct analysis *analysis, struct thread *thread)
{
	map_remove(&analysis->retries, key_of(&thread->retries.call));
	report(thread);
	free(thread);
}

static bool is_open(const char *proc)
{
	return proc && !strncmp(proc, "OPEN", strlen("OPEN"));
}

static bool is_next_try(const struct thread *thread, const struct sample *s)
{
	const struct retries *retries = &thread->retries;
	s64 gap = s->start - retries->call.end;

	/* After a restart, the call that found the state lost is followed by one that meets grace.
	 */
	if (retries->outcome != OUTCOME_UNKNOWN)
		return retries->reason == RETRY_STATE_LOST && reason_of(s) == RETRY_GRACE &&
		       gap <= SAME_SYSCALL;
	if (s->proc != thread->proc && !(is_open(s->proc) && is_open(thread->proc)))
		return false;
	if (s->fileid != retries->call.fileid && s->fileid != NONE && retries->call.fileid != NONE)
		return false;
	if (retries->reason == RETRY_LOCKED)
		return gap <= MAX_LOCK_POLL && (retries->answer || gap >= MIN_NLM_POLL);
	return gap <= (retries->reason == RETRY_STATE_LOST ? MAX_RECOVERY : MAX_BACKOFF);
}

static void add_try(struct thread *thread, struct sample *s)
{
	struct retries *retries = &thread->retries;
	enum retry_reason reason = reason_of(s);

	if (thread->last && retries->reason != RETRY_STATE_LOST)
		thread->last->is_retried = true;
	if (reason && reason != retries->reason && retries->reason < RETRY_GRACE) {
		/* The first try's wait for a connection belongs to the outage. */
		s64 start = retries->tries ?
				    retries->call.start :
				    s->start + s->phases[PHASE_CONNECT] + s->phases[PHASE_RETRY];
		bool chosen = retries->call.chosen;

		retries->lost_state = retries->reason == RETRY_STATE_LOST;
		retries->reason = reason;
		retries->answer = s->status;
		retries->call = *s;
		retries->call.start = start;
		retries->call.chosen = chosen;
	}
	retries->tries++;
	retries->call.end = s->end;
	retries->call.status = reason ? 0 : s->status;
	retries->call.chosen |= s->chosen;
	retries->call.call_shows_lock_wait |= s->call_shows_lock_wait;
	retries->call.caller.share = 1;
	retries->outcome = reason || s->unfinished ? OUTCOME_UNKNOWN :
			   s->status		   ? OUTCOME_FAILED :
						     OUTCOME_SUCCEEDED;
	s->is_retried = reason > RETRY_STATE_LOST && retries->tries > 1;
	thread->proc = s->proc;
	thread->last = s;
}

/* The ports may differ. A peer that is not known matches any. */
static bool same_host(const char *a, const char *b)
{
	const char *port = a ? strrchr(a, ':') : NULL;

	return !port || !b || !strncmp(a, b, port - a + 1);
}

/*
 * The client's lockd answers a server's grant with GRANTED_RES, which does not say whose
 * lock it was. Of the threads that have been silent since a LOCK, the latest waited least.
 */
static void on_nlm_grant(struct analysis *analysis, const struct sample *grant)
{
	struct thread *latest = NULL;
	struct thread *thread;
	size_t count = 0;

	for (size_t pos = 0; (thread = map_next(&analysis->retries, &pos));) {
		const struct sample *lock = &thread->retries.call;

		if (lock->service != SERVICE_LOCKD || lock->peer->input != grant->peer->input ||
		    !same_host(lock->peer->name, grant->peer->name) ||
		    grant->start - lock->end > MAX_LOCK_POLL)
			continue;
		count++;
		if (!latest || lock->start > latest->retries.call.start)
			latest = thread;
	}
	if (!latest)
		return;
	latest->retries.call.end = MAX(latest->retries.call.end, grant->start);
	latest->retries.outcome = OUTCOME_SUCCEEDED;
	latest->retries.at_least = count > 1;
	end_call(analysis, latest);
}

/* Only a blocked NLM lock is cancelled. */
static void on_nlm_cancel(struct retries *retries, const struct sample *cancel)
{
	retries->call.end = cancel->start;
	retries->call.status = -EINTR;
	retries->outcome = OUTCOME_FAILED;
}

static void follow(struct analysis *analysis, struct sample *s)
{
	struct thread *thread = map_get(&analysis->retries, key_of(s));

	/* It began before the last try ended, so it ran in the background. */
	if (thread && s->start < thread->retries.call.end)
		return;
	if (thread && !is_next_try(thread, s)) {
		if (thread->retries.call.service == SERVICE_LOCKD && is_nlm(s, "CANCEL"))
			on_nlm_cancel(&thread->retries, s);
		end_call(analysis, thread);
		thread = NULL;
	}
	if (!thread && reason_of(s) && analysis->retries.count < MAX_THREADS) {
		thread = xcalloc(1, sizeof(*thread));
		map_put(&analysis->retries, key_of(s), thread);
	}
	if (thread)
		add_try(thread, s);
}

/* A worker starts requests for anyone, so two of its requests need not be for the same call. */
static bool has_own_thread(const struct sample *s)
{
	return s->pid && s->service != SERVICE_HELPER &&
	       strncmp(s->comm, "kworker", strlen("kworker")) != 0;
}

void retries_follow(struct analysis *analysis, struct sample *samples, size_t count)
{
	struct thread *thread;

	for (struct sample *s = samples; s < samples + count; s++) {
		if (!s->peer || s->peer->is_server)
			continue;
		if (is_nlm(s, "GRANTED_RES"))
			on_nlm_grant(analysis, s);
		else if ((analysis->retries.count || reason_of(s)) && has_own_thread(s))
			follow(analysis, s);
	}
	for (size_t pos = 0; (thread = map_next(&analysis->retries, &pos));)
		thread->last = NULL;
}

void retries_finish(struct analysis *analysis)
{
	struct thread *thread;

	for (size_t pos = 0; (thread = map_next(&analysis->retries, &pos));)
		report(thread);
}
