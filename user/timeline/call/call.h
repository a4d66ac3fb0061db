/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The state machine of an application's call.
 *
 * A call's path starts as PHASE_CLIENT. Its waits and its requests are painted
 * over that when they are over, so requests that overlap count once. The call
 * is yielded when it has ended and the last of its requests has left.
 */
#ifndef TIMELINE_CALL_CALL_H
#define TIMELINE_CALL_CALL_H

#include "decode/codes.h"
#include "model/call.h"
#include "timeline/request/task.h"

/* Past this many, the oldest open call is given up as partial. */
#define MAX_OPEN_CALLS (1U << 17)

/* What shows a call. */
enum call_source {
	CALL_FROM_MODULE,
	CALL_FROM_PAIR, /* of stock events, at its entry and its exit */
	CALL_FROM_TRIES, /* requests that the server told it to repeat */
	CALL_FROM_STACK, /* its thread was asleep in NFS when the trace began */
};

struct open_call {
	struct call record; /* its id is 0 until it has a request, or leaves */
	enum call_source source;
	u64 key; /* the module's id */
	s64 pair; /* which pair of stock events */
	s64 last_ts; /* until when it is known to have been open */
	s64 waits_since; /* in a wait that has been reported to begin; or NONE */
	enum phase waits_in;
	s64 longest_wait_ns; /* of those with a holder */
	s64 retry_at; /* when its last request ended, if it tries again; otherwise NONE */
	enum retry retry;
	u32 nr_tries;
	bool awaits_grant; /* it has asked lockd for a lock, whose answer no event shows */
	bool has_next_try; /* its thread has begun a request since @retry_at */
	bool ended;
	bool watches_file;
	bool entered_again; /* its thread has entered another pair, inside it or after it */
	bool has_lost_events;
	bool has_open_request; /* one that left as unfinished */
	struct task_list tasks; /* those that have not left */
	struct open_call *same_file; /* in tl->flushers */
	TAILQ_ENTRY(open_call) entry;
};

/* call.c */
struct open_call *call_create(struct timeline *tl, enum call_source source, s64 ts);
struct open_call *call_of_thread(const struct timeline *tl, s64 thread);
void call_set_thread(struct timeline *tl, struct open_call *call, s64 thread);
void call_take_thread(struct timeline *tl, struct open_call *call, const struct step *step);
void call_watch_file(struct timeline *tl, struct open_call *call);
void call_adopt(struct timeline *tl, struct open_call *call, struct task *task);
void call_paint(struct open_call *call, s64 from, s64 to, enum phase phase);
void call_end(struct timeline *tl, struct open_call *call, s64 status, s64 ts);
void call_give_up(struct timeline *tl, struct open_call *call, unsigned int missing);
void calls_lose_events(struct timeline *tl);
void calls_finish(struct timeline *tl);

/* What a request's life does to calls. */
void calls_task_began(struct timeline *tl, struct task *task);
void calls_task_ended(struct timeline *tl, struct task *task);
void calls_task_leaves(struct timeline *tl, struct task *task, bool was_request);

/* from_module.c: the module's steps, and the owners of requests. */
void module_call_step(struct timeline *tl, const struct step *step);
void owner_learn(struct timeline *tl, struct owner *owner, const struct step *step);
void owner_take_hint(struct timeline *tl, struct task *task, const struct step *begin);

/* from_stock.c: pairs of stock events, throttling, and threads that were already asleep. */
void stock_call_step(struct timeline *tl, const struct step *step);
void stock_call_take_task(struct timeline *tl, struct open_call *call, struct task *task);
bool stock_call_would_end(const struct timeline *tl, const struct open_call *call);

/* tries.c */
void tries_task_ended(struct timeline *tl, struct task *task);
void tries_join(struct timeline *tl, struct task *task);
void tries_expire(struct timeline *tl);
void tries_stop(struct timeline *tl, struct open_call *call);
enum phase phase_between_tries(const struct open_call *call);
bool tries_go_on(const struct timeline *tl, const struct open_call *call);

/* The module's calls are exact, so nothing is inferred beside them. */
static inline bool module_has_calls(const struct timeline *tl)
{
	return module_shows(tl, STEP_BIT(CALL_BEGIN) | STEP_BIT(OWNER));
}

#endif
