/* SPDX-License-Identifier: GPL-2.0 */
/* How well a client's capture and a server's fit together. */
#ifndef MODEL_JOIN_REPORT_H
#define MODEL_JOIN_REPORT_H

#include "util/base.h"

/* The most requests of one server that wait for their clients at once. */
#define JOIN_MAX_HELD (1U << 20)

/* The client's capture and the server's can be the same input. */
struct join_report {
	u32 client_input;
	u32 server_input;
	const char *client_name; /* of the file */
	const char *server_name;
	u64 requests; /* the client's that were sent, to this server or another */
	u64 matched;
	u64 ambiguous; /* the server had the XID, but not as one certain request */
	u64 server_requests;
	u64 server_unmatched; /* by any client */
	u64 given_up; /* of those, because JOIN_MAX_HELD was reached */
	s64 offset_ns; /* the server's clock less the client's; NONE if it cannot be told */
	s64 uncertainty_ns; /* either way */
	s64 offset_at; /* when that held, on the output's clock */
	s64 drift_ppb; /* how fast the offset grows; NONE if too slowly to measure */
};

#endif
