/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's error, completion and connection-manager codes, and their names. */
#ifndef DECODE_CODES_H
#define DECODE_CODES_H

#include "util/units.h"

/* From enum ib_wc_status. */
#define WC_SUCCESS 0
#define WC_FLUSHED 5

/* From enum rdma_cm_event_type. */
#define CM_ADDR_ERROR 1
#define CM_ROUTE_ERROR 3
#define CM_CONNECT_ERROR 6
#define CM_UNREACHABLE 7
#define CM_REJECTED 8
#define CM_ESTABLISHED 9
#define CM_DISCONNECTED 10
#define CM_DEVICE_REMOVAL 11
#define CM_ADDR_CHANGE 14

/* TCP states. */
#define SOCKET_ESTABLISHED 1
#define SOCKET_SYN_SENT 2
#define SOCKET_CLOSE 7
#define SOCKET_CLOSE_WAIT 8

/* From socket_state: this host has shut the socket down. */
#define SOCKET_DISCONNECTING 4

#define FIRST_NFS_ERROR 10001
#define NFS4_OP_SEQUENCE 53

#define KERNEL_ERESTARTSYS 512

/* Each returns NULL for a code that it does not know. @status is negative. */
const char *status_name(s64 status);
const char *completion_name(s64 code);
const char *cm_event_name(s64 code);
const char *nfs4_op_name(s64 op);

/* The error that the client makes of a negative @status in a reply of NFS @version. */
s64 nfs_status_to_error(s64 status, s64 version);

/* What a client does when its request ends with @status. */
enum retry {
	RETRY_NEVER,
	RETRY_AFTER_BACKOFF,
	RETRY_IF_BLOCKING, /* a lock is held by another */
	RETRY_AFTER_RECOVERY,
};

enum retry retry_after(s64 status);

/* An error that only answers a question, a probe for a feature, or a signal. */
bool status_is_routine(s64 status);

/* "ok", "ENOENT", or a number that has no name. */
struct short_text format_status(s64 status);

#endif
