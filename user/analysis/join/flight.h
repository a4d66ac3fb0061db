/* SPDX-License-Identifier: GPL-2.0 */
/* One round trip as each end saw it, and what the two say together. */
#ifndef ANALYSIS_JOIN_FLIGHT_H
#define ANALYSIS_JOIN_FLIGHT_H

#include "timeline/server/server.h"
#include "util/times.h"

/* The values that the server's clock less the client's can have. */
struct bounds {
	s64 low;
	s64 high;
};

/* A request's last transmission, on the client's clock. */
struct flight {
	u32 mark; /* its rtt, in the request's path */
	s64 earliest; /* nothing of it left before */
	s64 from;
	s64 until;
	bool replied; /* at @until; otherwise the client only stopped looking then */
};

/* False if @req was not seen to be sent. */
bool flight_of(const struct request *req, struct flight *flight);
bool request_was_resent(const struct request *req);

/* The offsets at which @call, which is described, can be @flight. */
struct bounds flight_bounds(const struct flight *flight, const struct server_request *call);

/* The nearest offset to @offset at which @call lies inside @flight. */
s64 flight_fit(const struct flight *flight, const struct server_request *call, s64 offset);

/* Make @split a copy of @path in which @call's phases replace what they explain of the rtt. */
void flight_split(const struct flight *flight, const struct path *path,
		  const struct server_request *call, s64 offset, struct path *split);

#endif
