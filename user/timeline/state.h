/* SPDX-License-Identifier: GPL-2.0 */
/* What the client's state machines share: the time, lost events, and hints from threads. */
#ifndef TIMELINE_STATE_H
#define TIMELINE_STATE_H

#include <sys/queue.h>

#include "timeline/timeline.h"
#include "util/map.h"

/* The module and the stock events can both report one fact, so each is counted apart. */
enum origin {
	ORIGIN_STOCK,
	ORIGIN_MODULE,
	NR_ORIGINS,
};

TAILQ_HEAD(task_list, task);
TAILQ_HEAD(call_list, open_call);

/* A READ, WRITE or COMMIT that the NFS client is about to send. */
struct file_io {
	s64 at; /* NONE if there is none */
	const char *proc; /* not interned */
	s64 dev, fileid, fhandle, offset, count;
};

/* The owner of a request that is about to begin. */
struct owner_hint {
	u64 key;
	u64 call;
	struct owner owner;
	struct file_io io;
};

/* What a thread's last steps mean for its next. */
struct thread {
	s32 id;
	struct task *ended;
	struct file_io io;
	struct owner_hint owner;
	u64 sync_key; /* of the last task that it began and waits for; 0 if none */
	u64 last_key; /* of the last task that the module showed it to begin; 0 if none */
	s64 wait_from; /* when it began to wait for a stateid; 0 if it did not */
	s64 wait_until; /* 0 while it waits */
	const char *socket_of; /* the peer whose socket it last shut down; NULL if none */
	s64 socket, socket_at;
	s64 failed_status; /* of an attempt whose waiters it has yet to wake; 0 if none */
	s64 connect_at;
	const char *connect_peer;
	u64 attempt;
	s64 sent_at; /* of a transmission that no task has claimed; 0 if none */
	u32 sent_xid;
	const char *sent_peer;
	s64 fault_at;
	const char *fault_peer;
	struct close_reason fault;
};

/* A hint is used within microseconds, so two threads can share a slot without harm. */
#define NR_THREAD_SLOTS 2048

/* A request that has failed while another thread may still be sending it or taking its reply. */
struct abandoned {
	u64 key;
	s64 xid;
	bool valid;
};

/* Enough entries: that other thread finishes long before 1024 more tasks start. */
#define NR_ABANDONED 1024

struct timeline {
	struct timeline_config config;
	s64 now;
	s64 gap_until;
	s64 last_done_start; /* the latest start of any request that has ended */
	bool overflowed;

	/* What the trace has shown so far, and so what its silence proves. */
	u64 seen[NR_ORIGINS]; /* a STEP_BIT for each kind of step */
	bool sees_xids;
	bool sees_sends; /* any step of a transmission */
	bool sees_send_ends;
	bool infers_sends; /* from the state of tasks */
	bool sees_ends;
	bool sees_actions; /* by name */
	u64 nr_missed_ends; /* tasks that must have ended, though no step showed it */
	bool sees_stock_states;
	bool sees_endpoint_events;
	bool module_has_connections;
	u32 counters; /* those that the capture has */

	struct map tasks; /* by client and task id */
	struct map xids;
	struct map sends; /* by completion queue and work id */
	struct task *recent; /* a task's steps come in runs */
	struct task_list open;
	struct task_list blind;
	struct task_list ended;
	struct task_list spare;
	size_t nr_tasks;
	size_t nr_ended;

	struct map file_ios; /* those under way, in a trace that shows no tasks */
	u32 nr_file_ios;
	u32 last_made_key;

	struct call_list calls; /* those that are open, oldest first */
	struct call_list spare_calls;
	size_t nr_calls;
	size_t nr_tries; /* of those, the chains of tries */
	s64 tries_checked_at;
	struct map calls_by_id;
	struct map callers; /* a thread's call */
	struct map flushers; /* by file, the calls that wait for its writeback */
	struct map exits_seen; /* a set of pairs of stock events */
	struct map nfs_devices; /* a set */
	s64 last_nfs_device;
	struct owner last_owner;

	struct map xprts; /* by the module's id */
	struct map peers;
	struct map clients;
	struct map counted_cpus;
	struct thread threads[NR_THREAD_SLOTS];
	struct abandoned abandoned[NR_ABANDONED]; /* by task id */
};

#define STEP_BIT(kind) (1ULL << STEP_##kind)

_Static_assert(STEP_QUIET < 64, "a client's step kinds do not fit in a mask");

/* Whether the stock events have given one of @kinds; the module's; or either. */
static inline bool stock_shows(const struct timeline *tl, u64 kinds)
{
	return tl->seen[ORIGIN_STOCK] & kinds;
}

static inline bool module_shows(const struct timeline *tl, u64 kinds)
{
	return tl->seen[ORIGIN_MODULE] & kinds;
}

static inline bool trace_shows(const struct timeline *tl, u64 kinds)
{
	return stock_shows(tl, kinds) || module_shows(tl, kinds);
}

static inline bool in_gap(const struct timeline *tl, s64 ts)
{
	return ts < tl->gap_until;
}

static inline enum origin origin_of(const struct step *step)
{
	return step->from_module ? ORIGIN_MODULE : ORIGIN_STOCK;
}

static inline bool step_flag(const struct step *step, unsigned int flag)
{
	return step->n.flags != NONE && step->n.flags & flag;
}

struct thread *thread_of(struct timeline *tl, const struct step *step);
void operation_init(struct timeline *tl, struct operation *op, enum phase phase, s64 ts);
void operation_log(struct timeline *tl, struct operation *op, const struct step *step);

#endif
