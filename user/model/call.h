/* SPDX-License-Identifier: GPL-2.0 */
/* One operation of an application on an NFS file. Its requests name it as their parent. */
#ifndef MODEL_CALL_H
#define MODEL_CALL_H

#include "model/operation.h"
#include "model/owner.h"

/*
 * Its phases are PHASE_RPC to PHASE_UPCALL, PHASE_CLIENT and PHASE_UNKNOWN. The
 * transport and peer of its operation are those of its last request. It leaves
 * the timeline after its requests, but for those that outlive it, as readahead does.
 */
struct call {
	struct operation op;
	const char *name; /* "read", "fsync" and so on */
	struct owner owner;
	s64 thread;
	s64 dev;
	s64 fileid;
	s64 status;
	s64 requests;
	s64 retry_status; /* the last answer that made it try again; NONE if none did */
	/* Who held what it waited for longest, where that was seen. */
	s64 holder_pid;
	const char *holder_comm;
	const char *sleeps_in; /* the kernel function, if it is known only from its stack */
	/* Stock events show it from its first event to its last, which is a lower bound. */
	bool inferred;
};

/* NULL if @op is of another kind. */
static inline const struct call *as_call(const struct operation *op)
{
	return op->kind == OPERATION_CALL ? container_of(op, struct call, op) : NULL;
}

static inline bool call_failed(const struct call *call)
{
	return call->status != NONE && call->status < 0;
}

#endif
