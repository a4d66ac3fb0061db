/* SPDX-License-Identifier: GPL-2.0 */
/* What an event means, free of the kernel's event and field names. */
#ifndef DECODE_STEP_H
#define DECODE_STEP_H

#include "decode/server_step.h"
#include "source/event.h"
#include "xprt_trace.h"

enum step_kind {
	/* A request's steps, found by client and task. */
	STEP_BEGIN,
	STEP_RUN, /* it has a CPU */
	STEP_NAME, /* a pass starts, and names the procedure */
	STEP_RESERVE, /* it has a slot and an XID */
	STEP_ALLOCATE,
	STEP_SLEEP,
	STEP_WAKE,
	STEP_SEND_START,
	STEP_POST, /* handed to the RDMA device */
	STEP_SEND_DONE,
	STEP_MARSHAL, /* RDMA: only its XID matters */
	STEP_REPLY,
	STEP_CREDITS, /* RDMA: the reply is taken up */
	STEP_DECODE,
	STEP_END, /* a pass ends; another may follow */
	STEP_STAMPS, /* the kernel's own times for the pass */
	STEP_FREE,
	STEP_EXIT, /* a pass has ended; only for a trace without STEP_END */
	STEP_FAILURE, /* why it is about to fail */
	STEP_NFS_STATUS, /* its reply holds an NFS error */
	STEP_NOTE, /* no meaning for the timeline, but part of the request */
	LAST_REQUEST_STEP = STEP_NOTE,

	/* Steps that reach a request some other way. */
	STEP_FILE_IO, /* the thread's next request */
	STEP_FILE_IO_DONE, /* the thread's last request, as are the next two */
	STEP_NFS_RESULT, /* of an NFSv4 procedure that moves no data */
	STEP_SEQUENCE_DONE,
	STEP_ID_MAPPED, /* by the thread that works on its synchronous task */
	STEP_STATEID_WAIT, /* the thread starts to wait, between two requests */
	STEP_STATEID_UPDATE,
	STEP_LOOKUP, /* by XID */
	STEP_COMPLETION, /* by work request */
	STEP_CLIENT_NEW,

	/* An application's calls, from the module. @code is the operation, or the kind of wait. */
	STEP_CALL_BEGIN, /* @age_ns ago */
	STEP_CALL_WAIT, /* one of @total_ns has ended, or one begins; @pid and @comm held what it
			   waited for */
	STEP_CALL_FILE, /* known only now, as in an open */
	STEP_CALL_END,
	STEP_OWNER, /* the call, owner and file of a request */

	/* What was there before the trace began. */
	STEP_OPEN_TASK, /* for @age_ns, where that is known */
	STEP_BLOCKED_THREAD, /* in the call @proc and the phase @queue_name, in the function @path
			      */
	STEP_THREAD_WOKE,

	/* What stock events show of calls. @code tells the pairs of enter and exit apart. */
	STEP_CALL_ENTER,
	STEP_CALL_EXIT,
	STEP_THROTTLE, /* for @total_ns from now on, by the device @path */
	STEP_LOCK_RESULT,

	/* A transport's steps: the module's by id, stock ones by peer. */
	STEP_SEEN, /* it exists, and is of this kind */
	STEP_CREATE,
	STEP_CONNECT, /* a connection is asked for */
	STEP_ATTEMPT,
	STEP_ATTEMPT_DONE,
	STEP_RECONNECT,
	STEP_REINSERT,
	STEP_FAULT, /* a reason to close */
	STEP_CM_EVENT,
	STEP_SOCKET_CONNECT,
	STEP_SOCKET_STATE,
	STEP_SOCKET_ERROR,
	STEP_FORCE_CLOSE,
	STEP_CLOSE_START,
	STEP_TEARDOWN, /* the RDMA endpoint goes */
	STEP_CLOSE,
	STEP_DESTROY,

	STEP_SLICE, /* a CPU's counters were read */

	/* Clients and servers both need these two. */
	STEP_LOSS,
	STEP_QUIET,
};

_Static_assert((int)STEP_QUIET < (int)FIRST_SERVER_STEP, "the two sets of kinds overlap");

enum wait_queue {
	WAIT_OTHER,
	WAIT_SESSION,
	WAIT_BACKLOG,
	WAIT_BINDING,
	WAIT_SENDING,
	WAIT_PENDING,
	WAIT_DELAY,
};

/* Why a request failed, where the trace says more than its status. */
enum failure {
	FAILURE_UNKNOWN,
	FAILURE_DECODE, /* the server answered, and the client could not decode the reply */
	FAILURE_SIGNAL, /* its process got a signal, or an unmount cancelled it */
	FAILURE_TIMEOUT, /* a soft request ran out of time */
	FAILURE_NOT_CONNECTED, /* it had no connection */
	FAILURE_REJECTED, /* the server's RPC layer refused its credential, program or arguments */
};

/* In a request step's @flags. */
#define TASK_ASYNC BIT(0)
#define TASK_HAS_SENT BIT(11) /* a message, in this pass or an earlier one */

/* In a sleep step's @code. Kernels before 4.20 have no queues of messages, and set neither. */
#define TASK_NEEDS_SEND BIT(3)
#define TASK_NEEDS_REPLY BIT(4)

/* In a stock transport step's @flags. */
#define XPRT_LOCKED BIT(0)
#define XPRT_CONNECTED BIT(1)
#define XPRT_CONNECTING BIT(2)
#define XPRT_CLOSE_WAIT BIT(3)
#define XPRT_BOUND BIT(4)
#define XPRT_CLOSING BIT(6)

/* Each number that the event did not give is NONE; each text, empty. */
struct step_numbers {
	s64 client, task, xid, status, flags, version;
	s64 xprt, generation, transport;
	s64 queue; /* enum wait_queue */
	s64 bytes_sent, bytes_received, attempts, credits, credits_used;
	s64 final, restart;
	s64 age_ns; /* how long ago the send began, or the reply came */
	s64 queue_ns, rtt_ns, execute_ns, total_ns;
	s64 dev, fileid, fhandle, offset, count;
	s64 nfs_op;
	s64 call, pid, uid;
	s64 cq, work_id, signaled;
	s64 connected, cause, detail, gap_ns, failed_setup;
	s64 qp_kind, code, vendor_err;
	s64 socket, socket_state;
	struct server_numbers svc;
};

struct step {
	unsigned int kind; /* enum step_kind, or enum server_step_kind */
	bool from_module;
	s64 ts;
	const struct event *event;
	struct step_numbers n;
	struct span program, proc, comm, queue_name;
	struct span cgroup, mount, path;
	struct server_texts svc;
	const char *peer; /* interned */
};

#endif
