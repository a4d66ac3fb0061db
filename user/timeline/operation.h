/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the timeline yields, and the interface of the stages that receive it.
 * A number that is not known is NONE; a name, NULL. Names are interned.
 */
#ifndef TIMELINE_OPERATION_H
#define TIMELINE_OPERATION_H

#include "source/source.h"
#include "timeline/path.h"
#include "xprt_trace.h"

/* What an operation's record lacks. */
#define MISSING_START BIT(0)
#define MISSING_END BIT(1)
#define MISSING_EVENTS BIT(2) /* lost, or not certainly its own */

enum operation_state {
	STATE_COMPLETE,
	STATE_PARTIAL,
	STATE_UNFINISHED,
};

#define COMM_SIZE 32
#define LOG_MAX_EVENTS 256

struct logged_event {
	struct event event; /* owns its data */
	char comm[COMM_SIZE];
};

struct operation {
	u64 id; /* unique, in order of first sight */
	unsigned int missing;
	u32 input; /* which one it came from, counted from 0 in the order given */
	struct path path; /* what was seen of it */
	enum xprt_trace_transport transport;
	s64 xprt;
	s64 generation;
	const char *peer;
	struct logged_event *log; /* only if the timeline keeps events */
	size_t nr_logged;
	u64 nr_unlogged;
};

enum side {
	SIDE_CLIENT,
	/*
	 * A server's own timeline: server_queue, server, and send for its reply.
	 * The peer is the client, and @pid and @comm are the server's thread.
	 */
	SIDE_SERVER,
};

/*
 * A request as its server saw it. Times are on the output's clock and in this
 * order. Their differences are the server's own measurements, so they can reach
 * a little outside the phases that they split. A payload that is fetched between
 * @arrived and @taken counts as wire, so the wait for a thread is the
 * server_queue phase, and not the difference of those two.
 */
struct server_view {
	u32 input; /* the server's */
	const char *client; /* the address that the request came from */
	s64 pid; /* of the thread that ran it */
	char comm[COMM_SIZE]; /* empty if not known */
	s64 arrived; /* NONE if not seen; the time in the queue is then not known */
	s64 taken; /* by a thread; NONE if that was before the trace, or lost */
	s64 finished; /* its reply was ready to leave; NONE if that was not seen */
	s64 seen_until; /* @finished, or else the last time it is known to have been there */
	/*
	 * How many threads of that name were seen at work: a lower bound. With a
	 * single input it counts only up to now, so keep the largest.
	 */
	s64 threads;
	bool dropped; /* the server ended it without a reply */
};

/* What the CPU counted from a request's allocation to the end of its first transmission. */
struct send_span {
	u32 recorded; /* the capture's counters; 0 if it has none, or nothing was sent */
	enum count_state state;
	struct counts counts; /* if it is charged */
};

struct request {
	struct operation op;
	enum side side;
	/* On SIDE_SERVER always; on SIDE_CLIENT if it was joined; otherwise NULL. */
	const struct server_view *server;
	s64 client;
	s64 task;
	s64 xid; /* the last one */
	const char *program;
	const char *proc;
	s64 version;
	s64 pid;
	char comm[COMM_SIZE]; /* empty if not known */
	s64 fileid; /* unsigned */
	s64 offset;
	s64 count;
	s64 bytes_sent;
	s64 bytes_received;
	s64 status;
	s64 restart_status; /* what ended the last pass that was restarted */
	s64 attempts;
	s64 restarts;
	s64 credits; /* granted by the server */
	s64 send_ack_ns; /* from the last Send's posting to its completion */
	s64 connection; /* the last one that it waited for */
	struct send_span send;
};

/* Why a connection closed, or could not be made. */
struct close_reason {
	enum xprt_trace_cause cause;
	s64 status; /* a negative errno */
	s64 completion; /* enum ib_wc_status */
	s64 vendor_err;
	s64 cm_event; /* enum rdma_cm_event_type */
	s64 cm_status;
};

/* One attempt to connect and, if that succeeded, the connection up to its close. */
struct connection {
	struct operation op;
	struct close_reason reason; /* unless MISSING_END */
	s64 previous; /* the id of the transport's last connection */
	s64 gap_ns; /* since that one ended */
	s64 requests_delayed;
	s64 replaces; /* the cause for which the one that it stands in for closed; or NONE */
	bool established;
};

struct loss {
	u32 input;
	s32 cpu; /* -1 if not known */
	s64 from; /* NONE if from before the trace began */
	s64 until; /* NONE if to its end */
	s64 count;
};

struct summary {
	u64 events;
	u64 requests;
	u64 connections;
	u64 partial; /* requests, as is the next */
	u64 unfinished;
	u64 losses;
	s64 lost; /* NONE unless every loss was counted */
	u64 unparsed;
};

/* How one client's capture and one server's fit together. They can be the same input. */
struct join_report {
	u32 client_input;
	u32 server_input;
	const char *client_name; /* of the file */
	const char *server_name;
	u64 requests; /* the client's that were sent, to this server or another */
	u64 matched;
	u64 ambiguous; /* the server had the XID, but not as one certain request */
	u64 server_requests;
	u64 server_unmatched; /* by any client */
	s64 offset_ns; /* the server's clock less the client's; NONE if it cannot be told */
	s64 uncertainty_ns; /* either way */
	s64 offset_at; /* when that held, on the output's clock */
	s64 drift_ppb; /* how fast the offset grows; NONE if too slowly to measure */
};

struct finding;

/* Any member may be NULL. What a sink is given is valid only during the call. */
struct sink {
	void (*header)(struct sink *sink, const struct trace_info *info);
	void (*request)(struct sink *sink, const struct request *request);
	/*
	 * A server's request that matched no client's, where the clients are the
	 * subject. It held a thread, but is in no count and passes every filter.
	 * Each of a server's requests comes once: here, or to request() as the
	 * view of a client's, or to request() on SIDE_SERVER. An unmatched one
	 * can come some seconds of trace time after those that ended with it,
	 * and does not come if its clock cannot be related to the output's.
	 */
	void (*unmatched)(struct sink *sink, const struct request *request);
	/* Early notice of a connection that was just made; it comes again when it closes. */
	void (*connected)(struct sink *sink, const struct connection *connection);
	void (*connection)(struct sink *sink, const struct connection *connection);
	/*
	 * What the filters keep from the output, though its time and peer are wanted.
	 * It still explains the rest. @is_notice stands for connected().
	 */
	void (*hidden_request)(struct sink *sink, const struct request *request);
	void (*hidden_connection)(struct sink *sink, const struct connection *connection,
				  bool is_notice);
	void (*loss)(struct sink *sink, const struct loss *loss);
	/* Only from a capture with counters. */
	void (*slice)(struct sink *sink, const struct slice *slice);
	void (*event)(struct sink *sink, const struct event *ev, const char *comm);
	/* The events that follow come from @src; NULL when it is about to close. */
	void (*use_source)(struct sink *sink, struct source *src);
	/* The source has nothing more before @ts. */
	void (*quiet)(struct sink *sink, s64 ts);
	/* Once for each client and server, after the last request and before the summary. */
	void (*join)(struct sink *sink, const struct join_report *report);
	void (*finding)(struct sink *sink, const struct finding *finding);
	void (*summary)(struct sink *sink, const struct summary *summary);
	/* Frees the sink and those behind it. */
	void (*destroy)(struct sink *sink);
};

#define sink_call(sink, member, ...) \
	((sink)->member ? (sink)->member((sink), ##__VA_ARGS__) : (void)0)

static inline enum operation_state operation_state(const struct operation *op)
{
	if (op->missing & (MISSING_START | MISSING_EVENTS))
		return STATE_PARTIAL;
	return op->missing ? STATE_UNFINISHED : STATE_COMPLETE;
}

static inline s64 operation_start(const struct operation *op)
{
	return op->missing & MISSING_START ? NONE : path_begin(&op->path);
}

/* NONE unless both ends were seen; path_length() is then a lower bound. */
static inline s64 operation_total(const struct operation *op)
{
	return op->missing & (MISSING_START | MISSING_END) ? NONE : path_length(&op->path);
}

static inline bool request_failed(const struct request *request)
{
	return request->status != NONE && request->status < 0;
}

/* The kernel's calls to its own rpcbind, which fail and reconnect as a matter of course. */
bool operation_is_local(const struct operation *op);

/* Closed for a reason other than not being needed any more. */
bool connection_failed(const struct connection *connection);

const char *state_name(enum operation_state state);
const char *transport_name(enum xprt_trace_transport transport);

#define NR_CLOSE_CAUSES (XPRT_TRACE_CAUSE_CONNECT_FAILED + 1)

/* A newer module's cause is not known here. */
static inline enum xprt_trace_cause known_cause(s64 cause)
{
	return cause >= 0 && cause < NR_CLOSE_CAUSES ? cause : XPRT_TRACE_CAUSE_UNKNOWN;
}

const char *cause_name(enum xprt_trace_cause cause);

/* Both are NULL while the connection is open; the detail also if there is none. */
const char *close_cause_name(const struct connection *connection);
const char *close_detail(const struct connection *connection, char *buf, size_t size);

/* Add @ev to @op's log. */
void operation_keep(struct operation *op, struct source *src, const struct event *ev);
void operation_drop_log(struct operation *op);

/* @count can be NONE. */
void summary_add_loss(struct summary *summary, s64 count);

/* Describe a source's loss event, and add it to @summary. */
struct loss loss_account(struct summary *summary, const struct event *ev);

#endif
