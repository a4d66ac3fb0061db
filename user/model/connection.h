/* SPDX-License-Identifier: GPL-2.0 */
/* A transport's connection to its server, and why it closed. */
#ifndef MODEL_CONNECTION_H
#define MODEL_CONNECTION_H

#include "kmod/shared/names.h"
#include "model/operation.h"

/* Why a connection closed, or could not be made. */
struct close_reason {
	enum xprt_trace_cause cause;
	s64 status; /* a negative errno */
	s64 completion; /* enum ib_wc_status */
	s64 vendor_err;
	s64 cm_event; /* enum rdma_cm_event_type */
	s64 cm_status;
	bool tls; /* TCP connected, and the TLS handshake failed */
};

/* One attempt to connect and, if that succeeded, the connection up to its close. */
struct connection {
	struct operation op;
	struct close_reason reason; /* unless MISSING_END */
	s64 previous; /* the id of the transport's last connection */
	s64 gap_ns; /* since that one ended */
	s64 requests_delayed;
	s64 replaces; /* the cause for which the one that it stands in for closed; or NONE */
	s64 idle_ns; /* at its close, how long it had had no request; 0 if it had one; or NONE */
	bool established;
};

/* NULL if @op is of another kind. */
static inline const struct connection *as_connection(const struct operation *op)
{
	return op->kind == OPERATION_CONNECTION ? container_of(op, struct connection, op) : NULL;
}

/* The server closed it after a long time without a request, as servers do. */
bool connection_closed_idle(const struct connection *connection);

/* Closed for a reason other than not being needed any more. */
bool connection_failed(const struct connection *connection);

#define ONE_MORE(value, word) +1 /* NOLINT(bugprone-macro-parentheses) */
#define NR_CLOSE_CAUSES (0 XPRT_TRACE_CAUSES(ONE_MORE, ONE_MORE))

/* A newer module's cause is not known here. */
static inline enum xprt_trace_cause known_cause(s64 cause)
{
	return cause >= 0 && cause < NR_CLOSE_CAUSES ? cause : XPRT_TRACE_CAUSE_UNKNOWN;
}

const char *cause_name(enum xprt_trace_cause cause);

/* Both are NULL while the connection is open; the detail also if there is none. */
const char *close_cause_name(const struct connection *connection);
const char *close_detail(const struct connection *connection, char *buf, size_t size);

#endif
