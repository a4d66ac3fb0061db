/* SPDX-License-Identifier: GPL-2.0 */
/* The client's transports, and the state machine of their connections. */
#ifndef TIMELINE_CONNECTION_CONNECTION_H
#define TIMELINE_CONNECTION_CONNECTION_H

#include "timeline/state.h"

/* A connection in the making. */
struct conn {
	struct connection record;
	s64 socket;
	s64 waiter_woke_at;
	s64 waiter_status; /* what that waiter woke with */
	s32 asked_by; /* the thread, until the transport confirms the attempt */
	bool started; /* an attempt's start was reported */
	bool has_helper; /* a second transport connects for it, and then does the TLS handshake */
};

/* A search through all transports is rare, but a trace must not make it slow. */
#define MAX_SEARCHED_TRANSPORTS 4096

/* nconnect allows 16 transports to one peer. */
#define TRANSPORT_MAX_CONNS 16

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
	struct conn *conns[TRANSPORT_MAX_CONNS];
	u32 nr_conns;
	struct closing *closings;
	u32 nr_closings;
	s64 draining_until; /* a destroyed connection can still flush its completions */
	s64 dead_sockets[TRANSPORT_MAX_CONNS]; /* of its last connections, which still give events
						*/
	u32 nr_dead_sockets;
	u32 nr_helpers; /* stock: those that TLS has made, and not yet destroyed */
	s64 helps_xprt; /* the module's: the transport that TLS may have made it for; or NONE */
	u64 helps_conn; /* and its attempt */
	s64 last_conn;
	s64 last_closed_at;
	s64 last_used_at; /* when a request last ended; 0 if none has */
	s64 credits_used, credits_generation; /* at its last new call, until an end is seen */
	u32 nr_dropped; /* connections that have closed, and are yet to be replaced */
	enum xprt_trace_cause drop_cause; /* theirs, if they agree */
};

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

/* connection.c: a connection's life. */
struct close_reason reason_for(enum xprt_trace_cause cause);
struct conn *conn_open(struct timeline *tl, struct transport *transport, enum phase phase, s64 ts);
struct conn *conn_open_late(struct timeline *tl, struct transport *transport, enum phase phase,
			    s64 ts);
void conn_enter(struct timeline *tl, struct conn *conn, enum phase phase, s64 ts);
void conn_establish(struct timeline *tl, struct transport *transport, struct conn *conn, s64 ts);
void conn_close(struct timeline *tl, struct transport *transport, struct conn *conn, s64 ts);
void conn_fail(struct timeline *tl, struct transport *transport, struct conn *conn, s64 status,
	       s64 ts);
void conn_abandon(struct timeline *tl, struct transport *transport, struct conn *conn, s64 ts);
void conn_discard(struct transport *transport, struct conn *conn);
void conn_delays(struct conn *conn, struct task *task);
bool conn_note_cm_failure(struct conn *conn, const struct step *step);

/* tls.c: a transport that helps another with its handshake has no connections of its own. */
void tls_module_created(struct timeline *tl, struct transport *helper);
struct conn *tls_module_helped(struct timeline *tl, const struct transport *helper);
bool tls_module_closed(struct timeline *tl, struct transport *helper, struct conn *conn, s64 ts);
struct conn *tls_stock_helped(const struct transport *transport);
bool tls_stock_step(struct timeline *tl, struct transport *transport, const struct step *step);

/* from_module.c and from_stock.c: what each step does to a connection. */
void module_conn_step(struct timeline *tl, const struct step *step);
void module_conn_sent(struct timeline *tl, struct transport *transport, const struct step *step);
void stock_conn_step(struct timeline *tl, const struct step *step);
void stock_conn_sent(struct timeline *tl, struct task *task, s64 ts);
void stock_conn_waiter_woke(struct timeline *tl, struct task *task, const struct step *step);
void stock_conns_discard(struct timeline *tl);

#endif
