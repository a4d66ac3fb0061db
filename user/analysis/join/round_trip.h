/* SPDX-License-Identifier: GPL-2.0 */
/* One round trip as each end saw it, and what the two say together. */
#ifndef ANALYSIS_JOIN_ROUND_TRIP_H
#define ANALYSIS_JOIN_ROUND_TRIP_H

#include "timeline/server/server.h"
#include "util/times.h"

/* The values that the server's clock less the client's can have. */
struct bounds {
	s64 low;
	s64 high;
};

/* A request's last transmission, on the client's clock. */
struct round_trip {
	u32 mark; /* its rtt, in the request's path */
	s64 earliest; /* nothing of it left before */
	s64 from;
	s64 until;
	bool replied; /* at @until; otherwise the client only stopped looking then */
};

/* False if @req was not seen to be sent. */
bool round_trip_of(const struct request *req, struct round_trip *trip);
bool request_was_resent(const struct request *req);

/* The last time at which @rqst, which is described, is known not to have been answered. */
s64 unanswered_until(const struct server_request *rqst);

/* The offsets at which @rqst, which is described, can be @trip. */
struct bounds round_trip_bounds(const struct round_trip *trip, const struct server_request *rqst);

/* The nearest offset to @offset at which @rqst lies inside @trip. */
s64 round_trip_fit(const struct round_trip *trip, const struct server_request *rqst, s64 offset);

/*
 * Make @split a copy of @path in which @rqst's phases replace what they explain of the rtt.
 * Returns when @rqst arrived, on the server's clock, or NONE if that is not known.
 */
s64 round_trip_split(const struct round_trip *trip, const struct path *path,
		     const struct server_request *rqst, s64 offset, s64 usual_wire,
		     struct path *split);

#endif
