/* SPDX-License-Identifier: GPL-2.0 */
/* The state machine of a client's request, which the kernel runs as an RPC task. */
#ifndef TIMELINE_REQUEST_TASK_H
#define TIMELINE_REQUEST_TASK_H

#include "timeline/state.h"

/* Where a request's message is. */
enum message_state {
	MESSAGE_UNSEEN,
	MESSAGE_UNSENT,
	MESSAGE_SENDING,
	MESSAGE_IN_FLIGHT,
	MESSAGE_REPLIED,
};

/* What its task is doing meanwhile; only stock events tell. */
enum run_state {
	RUN_UNSEEN,
	RUN_RUNNING,
	RUN_RUNNABLE,
	RUN_ASLEEP,
};

struct task_counts {
	s64 attempts;
	s64 bytes_sent;
	s64 bytes_received;
};

/* What starts afresh when a task restarts. */
struct pass {
	enum message_state message;
	u8 reported; /* the origins that have reported the current transmission */
	bool has_xid;
	bool allocated;
	bool starved; /* it has waited to send while credits were used up */
	bool connecting;
	bool timed_out;
	bool counted; /* the kernel has added it to its statistics */
	bool fitted; /* the kernel's stamps are applied */
	bool after_error;
	bool answered; /* its reply has come, and a later step is to say when */
	bool end_inferred; /* the event for its end may yet come */
	s64 ready_at; /* the current transmission began no earlier */
	s64 sent_at;
	s64 replied_at;
	s64 length;
	s64 run_status; /* when it last got to run an action */
};

/* How many requests can share a key, or be told apart under one XID. */
#define MAX_SAME_KEY 8

/* A request in the making. */
struct task {
	u64 key;
	struct task *same_key; /* older ones: task ids wrap */
	s64 last_ts;
	s32 last_pid;
	enum run_state run;
	enum wait_queue queue;
	u8 begun; /* the origins whose begin was seen */
	u8 origins; /* those that have given any step */
	bool blind; /* no step since events were lost */
	bool ended;
	bool settled; /* ended, and no restart can follow */
	bool named; /* the kernel set about a call for it */
	bool has_flown;
	bool waited_to_send;
	bool has_owner; /* from the module */
	bool was_listed_asleep; /* and no step has come since */
	bool made_by_nfs; /* only events of the NFS layer show it */
	bool awaits_lock; /* it is on its transport's list of that name */
	struct pass pass;
	struct request req;

	struct task_counts seen[NR_ORIGINS]; /* the module's covers only the current pass */
	struct task_counts freed;
	s64 restarts[NR_ORIGINS];
	s64 failed_sends[NR_ORIGINS];
	s64 posted_at;
	s64 rival_began; /* of another task that one of its steps may belong to; 0 if none */
	const char *io_proc; /* the I/O that its file was named for */
	const struct event_type *done_by; /* the event that last reported that I/O as done */
	const char *other_queue; /* the last one that it slept on, of those without a phase */
	s64 other_queue_ns;
	s64 asleep_since; /* on that queue; 0 if it is not */
	u64 work_key; /* of its signalled Send; 0 if none */
	u64 attempt; /* the connection that it asked for and sleeps on */
	struct task *same_xid;
	struct transport *transport;
	struct thread *ender;
	struct open_call *call;
	struct counted_cpu *span_cpu; /* while its send span is open */
	TAILQ_ENTRY(task) table_entry;
	TAILQ_ENTRY(task) transport_entry;
	TAILQ_ENTRY(task) lock_entry;
	TAILQ_ENTRY(task) call_entry;
};

/* Only the task that sends the reply to an NFSv4.1 callback has no RPC client. */
static inline bool task_answers_callback(const struct task *task)
{
	return task->req.client == NONE && task->req.task != NONE;
}

static inline u64 task_key(const struct step *step)
{
	return (u64)step->n.client << 32 | (u32)step->n.task;
}

/* match.c: which request a step belongs to. */
struct task *task_for(struct timeline *tl, const struct step *step);
struct task *task_by_xid(struct timeline *tl, u32 xid, const char *peer);
void task_resolve_doubt(struct timeline *tl, struct task *task, s64 began);
void task_abandon(struct timeline *tl, const struct task *task);
void task_set_xid(struct timeline *tl, struct task *task, s64 xid);
void task_set_work(struct timeline *tl, struct task *task, u64 key);

/* task_table.c: from a request's first step until it is yielded. @task has the same key, or is
 * NULL. */
struct task *task_begin(struct timeline *tl, const struct step *step, struct task *task);
struct task *task_create(struct timeline *tl, const struct step *step);
void task_end(struct timeline *tl, struct task *task, const struct step *step);
void task_give_up(struct timeline *tl, struct task *task);
void task_settle(struct timeline *tl, struct task *task);
void task_resume(struct timeline *tl, struct task *task);
void task_go_blind(struct timeline *tl, struct task *task, s64 ts);
void task_regain_sight(struct timeline *tl, struct task *task, s64 ts);
void tasks_flush(struct timeline *tl);
void tasks_lose_events(struct timeline *tl, s64 ts);
void tasks_finish(struct timeline *tl);

/* request.c: a request's life. */
void request_init(struct task *task, const struct step *step);
void request_learn_name(struct request *req, const struct step *step);
void request_infer_end(struct timeline *tl, struct task *task, const struct step *step);
void request_step(struct timeline *tl, const struct step *step);

/* transmission.c: its message. */
void pass_start(struct task *task, enum message_state message);
void transmission_step(struct timeline *tl, struct task *task, const struct step *step);
void request_sent(struct timeline *tl, struct task *task, const struct step *step);
void request_wake(struct timeline *tl, struct task *task, enum wait_queue queue,
		  const struct step *step);
void request_fall_asleep(struct task *task, const struct step *step);
void request_leave_queue(struct task *task, s64 ts);
void request_lookup(struct timeline *tl, const struct step *step);
void request_send_completed(struct timeline *tl, const struct step *step);

/* already_open.c */
void request_already_open(struct timeline *tl, const struct step *step);

/* nfs.c: what the NFS layer says about it. */
void nfs_step(struct timeline *tl, const struct step *step);
void nfs_take_hints(struct timeline *tl, struct task *task, const struct step *begin);
void nfs_take_status(struct timeline *tl, struct task *task, const struct step *step);
void nfs_lose_events(struct timeline *tl);
void nfs_finish(struct timeline *tl);

/* evidence.c: what a trace that lacks some kinds of event can still prove. */
bool trace_shows_ends(const struct timeline *tl);
bool trace_shows_restarts(const struct timeline *tl); /* at once */
bool task_is_surely_open(const struct timeline *tl, const struct task *task);
void task_skip_unseen_send(const struct timeline *tl, struct task *task);
void task_coarsen_phases(const struct timeline *tl, struct task *task);

/* missed_ends.c: signs that the trace leaves out the ends of requests, until it shows one. */
void missed_ends_at_begin(struct timeline *tl, const struct task *task, const struct step *step);
void missed_ends_at_send(struct timeline *tl, struct transport *transport, const struct step *step);
void missed_ends_at_destroy(struct timeline *tl, const struct transport *transport);

/* totals.c. A @sum of NONE stays so until a @value is a valid count. */
s64 add_count(s64 sum, s64 value);
void request_complete(struct timeline *tl, struct task *task);

/* phase.c: which phase a request is in. */
void phase_update(struct timeline *tl, struct task *task, s64 ts);
void phase_send(struct task *task, s64 from, bool is_new);
void phase_reply(struct task *task, s64 at, s64 rtt_ns);
void phase_apply_stamps(struct task *task, const struct step *step);

/* send_counters.c: performance counters. send_span_close() takes any task, or NULL. */
void send_span_take_slice(struct timeline *tl, const struct step *step);
void send_span_step(struct timeline *tl, struct task *task, const struct step *step);
void send_span_close(struct task *task, enum count_state state);

/* old_kernels.c: kernels before 5.3. */
struct task *old_task_of_transmission(struct timeline *tl, const struct step *step);
void old_infer_transmission(struct timeline *tl, struct task *task, const struct step *step);
void old_end_at_stamps(struct timeline *tl, struct task *task, const struct step *step);

#endif
