/* SPDX-License-Identifier: GPL-2.0 */
/* The steps of a server, and the fields of struct step that only they have. */
#ifndef DECODE_SERVER_STEP_H
#define DECODE_SERVER_STEP_H

#include "util/base.h"

/* Most belong to whichever request the thread is working on. */
enum server_step_kind {
	FIRST_SERVER_STEP = 128,
	STEP_SVC_TAKE = FIRST_SERVER_STEP, /* a thread turns to a connection */
	STEP_SVC_ACCEPT,
	STEP_SVC_DATA, /* TCP: a segment came */
	STEP_SVC_READ, /* TCP: the thread read all or part of a message */
	STEP_SVC_READ_SHORT, /* that was only part */
	STEP_SVC_READ_NOTHING,
	STEP_SVC_ARRIVE, /* RDMA: a message came */
	STEP_SVC_FLUSH, /* RDMA: its connection is gone */
	STEP_SVC_HEADER, /* RDMA: the thread took up a message */
	STEP_SVC_PULL, /* it asked for the payload with RDMA Read */
	STEP_SVC_PULLED,
	STEP_SVC_RECEIVE, /* the thread has the whole call */
	STEP_SVC_PROCESS,
	STEP_SVC_DEFER, /* put aside until an upcall is answered */
	STEP_SVC_DROP,
	STEP_SVC_ENCODE,
	STEP_SVC_FINISH,
	STEP_SVC_POST, /* the reply is handed to the RDMA device */
	STEP_SVC_SENT,
};

/* step->n.svc. Every member is an s64, and NONE if the event did not give it. */
struct server_numbers {
};

/* step->svc. Every member is a struct span, and empty if the event did not give it. */
struct server_texts {
};

extern const struct layer svc_layer;

#define SERVER_LAYERS &svc_layer

#endif
