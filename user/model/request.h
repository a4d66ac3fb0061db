/* SPDX-License-Identifier: GPL-2.0 */
/* One RPC, as a client or a server saw it. */
#ifndef MODEL_REQUEST_H
#define MODEL_REQUEST_H

#include "decode/step.h"
#include "model/owner.h"
#include "model/server_view.h"

enum side {
	SIDE_CLIENT,
	/*
	 * A server's own timeline: server_queue, server, and send for its reply.
	 * The peer is the client, and @pid and @comm are the server's thread.
	 */
	SIDE_SERVER,
};

/* What the CPU counted from a request's allocation to the end of its first transmission. */
struct send_span {
	u32 recorded; /* the capture's counters; 0 if it has none, or nothing was sent */
	enum count_state state;
	struct counts counts; /* if it is charged */
};

/* NULL for FAILURE_UNKNOWN. */
const char *failure_name(enum failure failure);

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
	struct owner owner;
	s64 fileid; /* unsigned */
	s64 dev; /* of the file's mount, as in the kernel: major << 20 | minor */
	s64 fhandle; /* the hash of the file handle, which client and server share */
	s64 offset;
	s64 count;
	s64 bytes_sent;
	s64 bytes_received;
	s64 status;
	s64 restart_status; /* what ended the last pass that was restarted */
	s64 nfs_status; /* the error in the last reply, which the client may have handled */
	const char *failed_op; /* the NFSv4 operation that had that error */
	const char *ops; /* all operations of an NFSv4 COMPOUND, where a server shows them */
	enum failure failure;
	s64 failed_sends; /* transmissions that failed, but not for lack of credits or space */
	s64 send_status; /* the error of the last of those */
	/* The RPC wait queue that it slept on longest, among those that have no phase. */
	const char *wait_queue;
	s64 wait_queue_ns;
	s64 upcall_ns; /* its own thread slept for the id mapper or gssd while it worked on it */
	/* What its thread waited for since its previous request, such as "stateid". */
	const char *prior_wait;
	s64 prior_wait_ns;
	s64 attempts;
	s64 restarts;
	s64 credits; /* granted by the server */
	s64 send_ack_ns; /* from the last Send's posting to its completion */
	s64 connection; /* the last one that it waited for */
	s64 retransmissions; /* of TCP segments, by either end, during its round trip */
	s64 rdma_retries; /* what the RDMA ports' retry counters rose by at about that time */
	struct send_span send;
	/* From --light: it stands for this many more like it. Its path is their mean, and its bytes
	 * are their sums. */
	u64 others;
};

/* NULL if @op is of another kind. */
static inline const struct request *as_request(const struct operation *op)
{
	return op->kind == OPERATION_REQUEST ? container_of(op, struct request, op) : NULL;
}

static inline bool request_failed(const struct request *request)
{
	return request->status != NONE && request->status < 0;
}

#endif
