// SPDX-License-Identifier: GPL-2.0
#include "analysis/trigger.h"

#include "decode/codes.h"

const char *const trigger_names[NR_TRIGGERS] = {
	[TRIGGER_NONE] = "",	   [TRIGGER_SLOW] = "slow",
	[TRIGGER_STALL] = "stall", [TRIGGER_DISCONNECT] = "disconnect",
	[TRIGGER_ERROR] = "error",
};

static enum trigger what_happened(const struct triggers *triggers, const struct operation *op)
{
	const struct request *req = as_request(op);

	/* Across a loss, a request may have ended, and another have taken its key. */
	bool is_certain = !(op->missing & ~(MISSING_START | MISSING_END));
	s64 length = is_certain ? path_length(&op->path) : NONE;

	if (as_connection(op))
		return connection_failed(as_connection(op)) ? TRIGGER_DISCONNECT : TRIGGER_NONE;
	if (op->missing & MISSING_END)
		return length >= triggers->stall_ns && path_phase(&op->path) != PHASE_RPC ?
			       TRIGGER_STALL :
			       TRIGGER_NONE;
	if (req && triggers_want(triggers, TRIGGER_SLOW) && length >= triggers->slow_ns)
		return TRIGGER_SLOW;
	if (req && request_failed(req) && !status_is_routine(req->status))
		return TRIGGER_ERROR;
	return TRIGGER_NONE;
}

enum trigger trigger_for(const struct triggers *triggers, const struct operation *op)
{
	enum trigger trigger = what_happened(triggers, op);

	return trigger && triggers_want(triggers, trigger) && !operation_is_local(op) ?
		       trigger :
		       TRIGGER_NONE;
}
