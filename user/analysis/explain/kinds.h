/* SPDX-License-Identifier: GPL-2.0 */
/* The list of all kinds of finding. Each has a file in rules/ that defines NAME_rule. */
#ifndef ANALYSIS_EXPLAIN_KINDS_H
#define ANALYSIS_EXPLAIN_KINDS_H

#include "util/base.h"

#define FOR_EACH_KIND(X)                        \
	X(SLOW_RTT, slow_rtt)                   \
	X(SLOW_WIRE, slow_wire)                 \
	X(SLOW_SERVER, slow_server)             \
	X(SERVER_THREADS, server_threads)       \
	X(SESSION_SLOTS, session_slots)         \
	X(CREDITS, credits)                     \
	X(BACKLOG, backlog)                     \
	X(RECONNECT, reconnect)                 \
	X(RECONNECT_STORM, reconnect_storm)     \
	X(CONNECT_FAILED, connect_failed)       \
	X(DEVICE_REMOVAL, device_removal)       \
	X(COMPLETION_ERROR, completion_error)   \
	X(STUCK, stuck)                         \
	X(RETRY_LOOP, retry_loop)               \
	X(ERRORS, errors)                       \
	X(CLIENT_CPU, client_cpu)               \
	X(SATURATED, saturated)                 \
	X(STATE_RECOVERY, state_recovery)       \
	X(DELEGATION_RECALL, delegation_recall) \
	X(FILE_LOCK, file_lock)                 \
	X(CLIENT_UPCALL, client_upcall)         \
	X(CLIENT_QUEUE, client_queue)           \
	X(CALLBACK_FAULT, callback_fault)       \
	X(SERVER_DISK, server_disk)             \
	X(SERVER_FROZEN, server_frozen)         \
	X(SERVER_LOCK, server_lock)             \
	X(SERVER_CPU, server_cpu)               \
	X(SERVER_UPCALL, server_upcall)         \
	X(PACKET_LOSS, packet_loss)             \
	X(DIRTY_THROTTLING, dirty_throttling)   \
	X(CHATTY, chatty)                       \
	X(UNEXPLAINED, unexplained)             \
	X(LOST_EVENTS, lost_events)

#define KIND_CONSTANT(NAME, name) KIND_##NAME,
enum kind {
	FOR_EACH_KIND(KIND_CONSTANT) NR_KINDS
};

/* Sets of kinds are masks. */
#define KIND(NAME) (1ULL << KIND_##NAME)
_Static_assert(NR_KINDS <= 64, "a set of kinds must fit in a u64");

#define SLOW_TRIPS (KIND(SLOW_RTT) | KIND(SLOW_WIRE) | KIND(SLOW_SERVER))
#define SERVER_WAITS                                                                      \
	(KIND(SERVER_DISK) | KIND(SERVER_FROZEN) | KIND(SERVER_LOCK) | KIND(SERVER_CPU) | \
	 KIND(SERVER_UPCALL))
#define LIMITS (KIND(SESSION_SLOTS) | KIND(CREDITS) | KIND(BACKLOG))
#define OUTAGES                                                                                  \
	(KIND(RECONNECT) | KIND(RECONNECT_STORM) | KIND(CONNECT_FAILED) | KIND(DEVICE_REMOVAL) | \
	 KIND(COMPLETION_ERROR))
#define HOLD_UPS                                                                        \
	(OUTAGES | SLOW_TRIPS | KIND(SERVER_THREADS) | KIND(STUCK) | KIND(RETRY_LOOP) | \
	 KIND(STATE_RECOVERY) | KIND(CLIENT_UPCALL))

#endif
