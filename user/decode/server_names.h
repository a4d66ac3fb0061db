/* SPDX-License-Identifier: GPL-2.0 */
/* What the names and numbers in a server's events mean. */
#ifndef DECODE_SERVER_NAMES_H
#define DECODE_SERVER_NAMES_H

#include "decode/step.h"

#define NFS3_READ 6
#define NFS3_WRITE 7
#define NFS3_COMMIT 21

/* From enum nfs_cb_opnum4. The kernel reports CB_NULL as 0. */
#define CB_NULL 0
#define CB_GETATTR 3
#define CB_RECALL 4
#define CB_LAYOUTRECALL 5
#define CB_RECALL_ANY 8
#define CB_NOTIFY_LOCK 13
#define CB_OFFLOAD 15

/* In the prev_state of sched_switch. A task with none of TASK_STATES can run. */
#define TASK_STATE_INTERRUPTIBLE 0x01
#define TASK_STATE_BLOCKED 0x02
#define TASK_STATE_IDLE 0x80
#define TASK_STATES 0xff

/* In the flags of contention_begin. */
#define LOCK_SPINS 0x01
#define LOCK_FOR_READING 0x02
#define LOCK_PER_CPU 0x10

#define CALLBACK_PROGRAM "nfs4_cb"

/* Both return an interned name, or NULL for a number that they do not know. */
const char *service_proc_name(const char *service, s64 version, s64 proc);
const char *callback_name(s64 opcode);

/* How much an NFSv4 operation says about what its COMPOUND is for. 0 is nothing. */
int nfs4_op_weight(const char *op);

/* The service with which a client answers NFSv4 callbacks. */
bool is_callback_service(const char *service);

/* lockd runs at both ends. With such a request, the server grants a lock that had to wait. */
bool is_lock_callback(const char *program, const char *proc);

/* A callback, or a call to a local daemon. Sending it does not make a machine a client. */
bool is_sent_by_servers(const char *program, const char *proc);

/* Whether the two ends can be naming one request. A NULL name agrees with any. */
bool procs_agree(const char *on_client, const char *on_server);

/* Where the segment of a STEP_NET_RETRANSMIT went, or NULL. */
const char *retransmission_peer(const struct step *step);

#endif
