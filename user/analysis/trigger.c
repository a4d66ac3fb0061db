// SPDX-License-Identifier: GPL-2.0
#include "analysis/trigger.h"

#include "decode/codes.h"

const char *const trigger_names[NR_TRIGGERS] = {
	[TRIGGER_NONE] = "",	   [TRIGGER_SLOW] = "slow",
	[TRIGGER_STALL] = "stall", [TRIGGER_DISCONNECT] = "disconnect",
	[TRIGGER_ERROR] = "error",
};

enum trigger trigger_for_request(const struct triggers *triggers, const struct request *req)
{
	const struct operation *op = &req->op;

	/* Across a loss, a request may have ended, and another have taken its key. */
	s64 length = op->missing & MISSING_EVENTS ? NONE : path_length(&op->path);

	if (operation_is_local(op))
		return TRIGGER_NONE;
	if (op->missing & MISSING_END)
		return triggers_want(triggers, TRIGGER_STALL) && length >= triggers->stall_ns ?
			       TRIGGER_STALL :
			       TRIGGER_NONE;
	if (triggers_want(triggers, TRIGGER_SLOW) && length >= triggers->slow_ns)
		return TRIGGER_SLOW;
	if (triggers_want(triggers, TRIGGER_ERROR) && request_failed(req) &&
	    !status_is_routine(req->status))
		return TRIGGER_ERROR;
	return TRIGGER_NONE;
}

enum trigger trigger_for_connection(const struct triggers *triggers, const struct connection *conn)
{
	return triggers_want(triggers, TRIGGER_DISCONNECT) && connection_failed(conn) &&
			       !operation_is_local(&conn->op) ?
		       TRIGGER_DISCONNECT :
		       TRIGGER_NONE;
}
