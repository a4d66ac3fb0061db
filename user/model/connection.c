// SPDX-License-Identifier: GPL-2.0
#include "model/connection.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "decode/codes.h"

#define WORD(value, word) [value] = (word),

/* Linux servers wait six minutes. */
#define MIN_SERVER_IDLE_NS (60 * NS_PER_S)

bool connection_closed_idle(const struct connection *connection)
{
	return connection->reason.cause == XPRT_TRACE_CAUSE_PEER && !connection->requests_delayed &&
	       connection->idle_ns >= MIN_SERVER_IDLE_NS;
}

bool connection_failed(const struct connection *connection)
{
	return !connection_closed_idle(connection) && !(connection->op.missing & MISSING_END) &&
	       connection->reason.cause != XPRT_TRACE_CAUSE_IDLE &&
	       connection->reason.cause != XPRT_TRACE_CAUSE_UNMOUNT;
}

const char *cause_name(enum xprt_trace_cause cause)
{
	static const char *const names[NR_CLOSE_CAUSES] = { XPRT_TRACE_CAUSES(WORD, WORD) };

	return names[known_cause(cause)];
}

const char *close_cause_name(const struct connection *connection)
{
	return connection->op.missing & MISSING_END ? NULL : cause_name(connection->reason.cause);
}

static void append_code(char *buf, size_t size, const char *before, const char *name, s64 code)
{
	size_t len = strlen(buf);

	if (name)
		snprintf(buf + len, size - len, "%s%s", before, name);
	else
		snprintf(buf + len, size - len, "%s%" PRId64, before, code);
}

const char *close_detail(const struct connection *connection, char *buf, size_t size)
{
	const struct close_reason *reason = &connection->reason;
	char vendor[24];

	*buf = '\0';
	if (connection->op.missing & MISSING_END)
		return NULL;
	if (reason->tls)
		append_code(buf, size, "", "TLS handshake", 0);
	if (reason->completion != NONE)
		append_code(buf, size, "", completion_name(reason->completion), reason->completion);
	if (reason->completion != NONE && reason->vendor_err > 0) {
		snprintf(vendor, sizeof(vendor), "%#" PRIx64, reason->vendor_err);
		append_code(buf, size, ", vendor code ", vendor, 0);
	}
	if (reason->status != NONE)
		append_code(buf, size, *buf ? ", " : "", status_name(reason->status),
			    reason->status);
	if (reason->cm_event == NONE)
		return *buf ? buf : NULL;
	append_code(buf, size, *buf ? ", " : "", cm_event_name(reason->cm_event), reason->cm_event);
	if (reason->cm_status != NONE && reason->cm_status)
		append_code(buf, size, reason->cm_status > 0 ? " reason " : " ",
			    status_name(reason->cm_status), reason->cm_status);
	return buf;
}
