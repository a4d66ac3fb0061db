/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of a server, and the fields of struct step that only they have. */
#ifndef DECODE_SERVER_STEP_H
#define DECODE_SERVER_STEP_H

#include "util/base.h"

enum server_step_kind {
	FIRST_SERVER_STEP = 128,

	/* From a message's arrival until a thread has all of it. */
	STEP_SVC_TAKE = FIRST_SERVER_STEP, /* a thread turns to a connection */
	STEP_SVC_ACCEPT,
	STEP_SVC_DATA, /* TCP: a segment came */
	STEP_SVC_READ, /* TCP: the thread read all or part of a message */
	STEP_SVC_READ_SHORT, /* that was only part */
	STEP_SVC_READ_NOTHING,
	STEP_SVC_ARRIVE, /* RDMA: a message came; or, with an error code, as STEP_SVC_FLUSH */
	STEP_SVC_FLUSH, /* RDMA: its connection is gone */
	STEP_SVC_HEADER, /* RDMA: the thread took up a message */
	STEP_SVC_PULL, /* it asked for the payload with RDMA Read */
	STEP_SVC_PULLED,
	STEP_SVC_RESUME, /* a thread took up the message again, with its payload */

	/* Steps of the request that the thread is working on. Most give its XID. */
	STEP_SVC_RECEIVE, /* the thread has the whole message */
	STEP_SVC_XID, /* the same, from kernels whose STEP_SVC_RECEIVE has a stale XID */
	STEP_SVC_PROCESS,
	STEP_NFSD_COMPOUND,
	STEP_SVC_WORKING, /* nfsd names the file handle, and perhaps the kind of I/O */
	STEP_NFSD_OP_DONE, /* one operation of a COMPOUND */
	STEP_NFSD_IO_START,
	STEP_NFSD_IO_DONE,
	STEP_NFSD_ERROR,
	STEP_NFSD_SERVED, /* the caller, the export and the file */
	STEP_SVC_DEFER, /* put aside until an upcall is answered */
	STEP_SVC_DROP,
	STEP_SVC_ENCODE,
	STEP_SVC_FINISH,
	STEP_SVC_POST, /* the reply is handed to the RDMA device */
	STEP_SVC_SENT,

	STEP_SVC_DROP_DEFERRED, /* on any thread */
	STEP_SVC_LISTED, /* nfsd was serving it when the trace began */

	/* When a thread waits. */
	STEP_WAIT_REPORT, /* from the module */
	STEP_WAIT_SWITCH,
	STEP_WAIT_WAKE, /* on the waker's thread */
	STEP_WAIT_WOKEN,

	/* What it is about to wait for. */
	STEP_WAIT_LOCK,
	STEP_WAIT_LOCKED,
	STEP_WAIT_UPCALL,
	STEP_WAIT_BIO,
	STEP_WAIT_SYNC,
	STEP_WAIT_LOG, /* XFS's journal */
	STEP_WAIT_BIO_DONE, /* on any thread */

	/* Clients have these two as well. */
	STEP_NET_RETRANSMIT,
	STEP_NET_RETRIES, /* an RDMA port's counter has risen */

	/* NFSv4 callbacks, which the server sends. */
	STEP_CB_START,
	STEP_CB_QUEUE, /* for its first try, or another */
	STEP_CB_SEQUENCE, /* an NFSv4.1 try ended; STEP_CB_DONE follows if CB_SEQUENCE succeeded */
	STEP_CB_DONE,
	STEP_CB_FREE,
	STEP_CB_SETUP, /* the path to the client was set up, or could not be */
	STEP_CB_STATE,
	END_OF_SERVER_STEPS,
};

/* step->n.svc. Every member is an s64, and NONE if the event did not give it. */
struct server_numbers {
	s64 proc; /* a procedure's number; of I/O, its NFSv3 number; of a callback, its opcode */
	s64 fhandle;
	s64 position, nr_ops; /* in a COMPOUND, from 1 */
	s64 boot, client; /* the two halves of an NFSv4 client id */
	s64 callback; /* its address */
	s64 stateid;
	s64 sequence_status;
	s64 thread; /* the pid of the one that is woken, or waits */
	s64 lock; /* its address */
	s64 major, minor; /* of a device, in a printed event */
	s64 port;
	s64 path_state; /* enum callback_path */
};

/* step->svc. Every member is a struct span, and empty if the event did not give it. */
struct server_texts {
	struct span op, device, host;
};

/* The kernel's NFSD4_CB_* states. */
enum callback_path {
	CALLBACK_PATH_UP,
	CALLBACK_PATH_UNKNOWN,
	CALLBACK_PATH_DOWN,
	CALLBACK_PATH_FAULT,
};

extern const struct layer svc_layer, nfsd_layer, waits_layer;

#define SERVER_LAYERS &svc_layer, &nfsd_layer, &waits_layer

#endif
