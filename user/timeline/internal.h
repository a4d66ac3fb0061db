/* SPDX-License-Identifier: GPL-2.0 */
/* The timeline's working state. */
#ifndef TIMELINE_INTERNAL_H
#define TIMELINE_INTERNAL_H

#include <sys/queue.h>

#include "timeline/timeline.h"
#include "util/map.h"

/* The module and the stock events can both report one fact, so each is counted apart. */
enum origin {
	ORIGIN_STOCK,
	ORIGIN_MODULE,
	NR_ORIGINS,
};

/* Where a request's message is. */
enum wire_state {
	WIRE_UNSEEN,
	WIRE_UNSENT,
	WIRE_SENDING,
	WIRE_IN_FLIGHT,
	WIRE_REPLIED,
};

/* What its task is doing meanwhile; only stock events tell. */
enum run_state {
	RUN_UNSEEN,
	RUN_RUNNING,
	RUN_RUNNABLE,
	RUN_ASLEEP,
};

struct tally {
	s64 attempts;
	s64 bytes_sent;
	s64 bytes_received;
};

/* What starts afresh when a task restarts. */
struct pass {
	enum wire_state wire;
	u8 reported; /* the origins that have reported the current transmission */
	bool has_xid;
	bool allocated;
	bool starved; /* it has waited to send while credits were used up */
	bool connecting;
	bool timed_out;
	bool counted; /* the kernel has added it to its statistics */
	bool fitted; /* the kernel's stamps are applied */
	bool after_error;
	s64 ready_at; /* the current transmission began no earlier */
	s64 sent_at;
	s64 replied_at;
	s64 length;
	s64 run_status; /* when it last got to run an action */
};

TAILQ_HEAD(task_list, task);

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
	bool awaits_lock; /* it is on its transport's list of that name */
	struct pass pass;
	struct request req;

	struct tally seen[NR_ORIGINS]; /* the module's covers only the current pass */
	struct tally freed;
	s64 restarts[NR_ORIGINS];
	s64 posted_at;
	u64 work_key; /* of its signalled Send; 0 if none */
	u64 attempt; /* the connection that it asked for and sleeps on */
	struct task *same_xid;
	struct transport *transport;
	struct thread *ender;
	struct counted_cpu *span_cpu; /* while its send span is open */
	TAILQ_ENTRY(task) link;
	TAILQ_ENTRY(task) transport_link;
	TAILQ_ENTRY(task) lock_link;
};

/* A connection in the making. */
struct link {
	struct connection conn;
	s64 socket;
	s64 waiter_woke_at;
	s32 asked_by; /* the thread, until the transport confirms the attempt */
	bool started; /* an attempt's start was reported */
};

/* A close that stock events show under way, on one of a peer's connections. */
struct closing {
	struct close_reason reason;
	s64 since;
	s64 closed_at; /* of its socket, where no other event will report the close; or NONE */
	s64 socket;
	s32 closer; /* the thread that carries it out; 0 until one does */
	bool forced;
	bool destroying;
};

/* nconnect allows 16 transports to one peer. */
#define TRANSPORT_MAX_LINKS 16

/*
 * One of the module's transports, or all that stock events call by one peer's
 * address, or all of an RPC client whose peer is not known yet.
 */
struct transport {
	s64 xprt; /* NONE unless it is the module's */
	const char *peer;
	enum xprt_trace_transport kind;
	bool watched; /* seen at work, so that its stalls would be seen too */
	bool down;
	bool blocked; /* its last transmission lacked credits */
	bool shared; /* it stands for several */
	bool hides_stalls; /* its transmissions name no task, so nothing shows a lack of credits */
	s64 stock_xprt;
	u32 nr_created;
	struct task_list tasks;
	struct task_list awaiting_lock;
	struct link *links[TRANSPORT_MAX_LINKS];
	u32 nr_links;
	struct closing *closings;
	u32 nr_closings;
	s64 last_link;
	s64 last_closed_at;
	u32 nr_dropped; /* connections that have closed, and are yet to be replaced */
	enum xprt_trace_cause drop_cause; /* theirs, if they agree */
};

/* What a thread's last steps mean for its next. */
struct thread {
	s32 id;
	struct task *ended;
	s64 io_at, fileid, offset, count;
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

/* A hint is used within microseconds, so threads can share slots. */
#define NR_THREAD_SLOTS 2048

/* A request that failed for good, perhaps while another thread was sending it or taking its reply.
 */
struct abandoned {
	u64 key;
	s64 xid;
	bool valid;
};

/* That thread is done long before so many more tasks have begun. */
#define NR_ABANDONED 1024

struct timeline {
	struct timeline_config config;
	s64 now;
	s64 gap_until;
	s64 last_done_start; /* the latest start of any request that has ended */
	bool overflowed;
	bool sees_sleeps;
	bool sees_xids;
	bool sees_sends; /* any step of a transmission */
	bool sees_send_ends;
	bool sees_connects;
	bool infers_sends; /* from the state of tasks */
	bool sees_ends;
	bool sees_attempt_ends;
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

	struct map xprts; /* by the module's id */
	struct map peers;
	struct map clients;
	struct map counted_cpus;
	struct thread threads[NR_THREAD_SLOTS];
	struct abandoned abandoned[NR_ABANDONED]; /* by task id */
};

static inline bool in_gap(const struct timeline *tl, s64 ts)
{
	return ts < tl->gap_until;
}

static inline enum origin origin_of(const struct step *step)
{
	return step->from_module ? ORIGIN_MODULE : ORIGIN_STOCK;
}

static inline u64 task_key(const struct step *step)
{
	return (u64)step->n.client << 32 | (u32)step->n.task;
}

static inline bool step_flag(const struct step *step, unsigned int flag)
{
	return step->n.flags != NONE && step->n.flags & flag;
}

/* timeline.c */
struct thread *thread_of(struct timeline *tl, const struct step *step);
void operation_init(struct timeline *tl, struct operation *op, enum phase phase, s64 ts);
void operation_log(struct timeline *tl, struct operation *op, const struct step *step);

/* match.c: which request a step belongs to. */
struct task *task_for(struct timeline *tl, const struct step *step);
struct task *task_by_xid(struct timeline *tl, u32 xid, const char *peer);
void task_abandon(struct timeline *tl, const struct task *task);
void task_set_xid(struct timeline *tl, struct task *task, s64 xid);
void task_set_work(struct timeline *tl, struct task *task, u64 key);

/* tasks.c: from a request's first step until it is yielded. @task has the same key, or is NULL. */
struct task *task_begin(struct timeline *tl, const struct step *step, struct task *task);
struct task *task_create(struct timeline *tl, const struct step *step);
void task_end(struct timeline *tl, struct task *task, const struct step *step);
void task_settle(struct timeline *tl, struct task *task);
void task_resume(struct timeline *tl, struct task *task);
void task_go_blind(struct timeline *tl, struct task *task, s64 ts);
void task_regain_sight(struct timeline *tl, struct task *task, s64 ts);
void tasks_flush(struct timeline *tl);
void tasks_lose_events(struct timeline *tl, s64 ts);
void tasks_finish(struct timeline *tl);

/* request.c: a request's life. */
void request_init(struct task *task, const struct step *step);
void request_step(struct timeline *tl, const struct step *step);

/* wire.c: its message. */
void pass_start(struct task *task, enum wire_state wire);
void wire_step(struct timeline *tl, struct task *task, const struct step *step);
struct task *task_of_transmission(struct timeline *tl, const struct step *step);
void request_lookup(struct timeline *tl, const struct step *step);
void request_send_completed(struct timeline *tl, const struct step *step);

/* totals.c. A @sum of NONE stays so until a @value is a valid count. */
s64 add_count(s64 sum, s64 value);
void request_complete(struct timeline *tl, struct task *task);

/* phase.c: which phase a request is in. */
void phase_update(struct timeline *tl, struct task *task, s64 ts);
void phase_send(struct task *task, s64 from, bool is_new);
void phase_reply(struct task *task, s64 at, s64 rtt_ns);
void phase_apply_stamps(struct task *task, const struct step *step);

/* span.c: performance counters. span_close() takes any task, or NULL. */
void span_take_slice(struct timeline *tl, const struct step *step);
void span_step(struct timeline *tl, struct task *task, const struct step *step);
void span_close(struct task *task, enum count_state state);

/* transport.c */
struct transport *transport_by_id(struct timeline *tl, s64 xprt);
struct transport *transport_by_peer(struct timeline *tl, const char *peer);
void transport_remove(struct timeline *tl, struct transport *transport);
void transport_describe(const struct transport *transport, struct operation *op);
void transport_attach(struct task *task, struct transport *transport);
void transport_attach_by_client(struct timeline *tl, struct task *task, bool is_new);
void transport_learn_peer(struct timeline *tl, struct task *task, const char *peer);
void transport_learn_kind(struct transport *transport, s64 kind);
void transport_new_client(struct timeline *tl, const struct step *step);
void transport_set_blocked(struct timeline *tl, struct transport *transport, s64 ts);
void transport_set_down(struct timeline *tl, struct transport *transport, bool down, s64 ts);
void transports_lose_events(struct timeline *tl, s64 ts);
void transports_finish(struct timeline *tl);

/* link.c: a connection's life. */
struct close_reason reason_for(enum xprt_trace_cause cause);
struct link *link_open(struct timeline *tl, struct transport *transport, enum phase phase, s64 ts);
struct link *link_open_late(struct timeline *tl, struct transport *transport, enum phase phase,
			    s64 ts);
void link_enter(struct timeline *tl, struct link *link, enum phase phase, s64 ts);
void link_establish(struct timeline *tl, struct transport *transport, struct link *link, s64 ts);
void link_close(struct timeline *tl, struct transport *transport, struct link *link, s64 ts);
void link_fail(struct timeline *tl, struct transport *transport, struct link *link, s64 status,
	       s64 ts);
void link_abandon(struct timeline *tl, struct transport *transport, struct link *link, s64 ts);
void link_discard(struct transport *transport, struct link *link);
void link_delays(struct link *link, struct task *task);
bool link_note_cm_failure(struct link *link, const struct step *step);

/* link_module.c and link_stock.c: what each step does to a connection. */
void module_link_step(struct timeline *tl, const struct step *step);
void module_link_sent(struct timeline *tl, struct transport *transport, const struct step *step);
void stock_link_step(struct timeline *tl, const struct step *step);
void stock_link_sent(struct timeline *tl, struct task *task, s64 ts);
void stock_link_waiter_woke(struct timeline *tl, struct task *task, const struct step *step);
void stock_links_discard(struct timeline *tl);
struct link *stock_link_by_socket(const struct transport *transport, s64 socket);
struct link *stock_pick_link(struct transport *transport, bool established, s64 socket);

/* link_stock_close.c */
void stock_close_step(struct timeline *tl, struct transport *transport, const struct step *step);
void stock_completion_error(struct timeline *tl, const struct step *step);
void stock_cm_event(struct timeline *tl, const struct step *step);
void stock_socket_lost(struct transport *transport, const struct step *step, s64 status);
struct closing *stock_closing_by(const struct transport *transport, s32 closer);
struct closing *stock_closing_of(const struct transport *transport, s64 socket);
struct closing *stock_start_closing(struct transport *transport, struct close_reason reason,
				    s64 ts);
void stock_finish_closing(struct timeline *tl, struct transport *transport, struct closing *closing,
			  const struct step *step);

/* link_old.c: the same for kernels before 5.8. False for a step that needs no such care. */
bool old_link_step(struct timeline *tl, struct transport *transport, const struct step *step);

#endif
