// SPDX-License-Identifier: GPL-2.0
#include "analysis/join/flight.h"

bool flight_of(const struct request *req, struct flight *flight)
{
	const struct path *path = &req->op.path;
	u32 i = path->count;
	enum phase next;

	while (i && path->marks[i - 1].phase != PHASE_RTT)
		i--;
	if (!i-- || req->xid == NONE)
		return false;

	/* Without the kernel's stamps, the rtt starts only when the send has returned. */
	*flight = (struct flight){
		.mark = i,
		.earliest = path->marks[i - (i && path->marks[i - 1].phase == PHASE_SEND)].start,
		.from = path->marks[i].start,
		.until = path->marks[i].start + mark_length(path, i),
	};
	next = i + 1 < path->count ? path->marks[i + 1].phase : PHASE_RTT;
	flight->replied = next == PHASE_REPLY ||
			  (!(req->op.missing & ~MISSING_START) && !request_failed(req));
	return true;
}

bool request_was_resent(const struct request *req)
{
	return req->attempts > 1 + MAX(req->restarts, 0);
}

/* When the server is known to have had all that the client sent. */
static s64 had_it_at(const struct server_request *call)
{
	return call->whole_at == NONE ? call->last_ts : call->whole_at;
}

struct bounds flight_bounds(const struct flight *flight, const struct server_request *call)
{
	s64 last = flight->replied ? call->view.seen_until : path_begin(&call->req.op.path);

	return (struct bounds){
		.low = time_add(last, -flight->until),
		.high = time_add(had_it_at(call), -flight->earliest),
	};
}

s64 flight_fit(const struct flight *flight, const struct server_request *call, s64 offset)
{
	offset = MIN(offset, time_add(had_it_at(call), -flight->from));
	return MAX(offset, flight_bounds(flight, call).low);
}

/* From @ts on the client's clock, as far as that lies inside the flight. */
static void enter(struct path *split, const struct flight *flight, enum phase phase, s64 ts)
{
	if (ts < flight->until)
		path_enter(split, phase, MAX(ts, flight->from));
}

void flight_split(const struct flight *flight, const struct path *path,
		  const struct server_request *call, s64 offset, struct path *split)
{
	const struct path *remote = &call->req.op.path;
	const struct server_view *view = &call->view;

	path_start(split, path->marks[0].phase, path_begin(path));
	for (u32 i = 1; i <= flight->mark; i++)
		path_append(split, path->marks[i].phase, path->marks[i].start);

	if (view->arrived != NONE)
		enter(split, flight, PHASE_WIRE, flight->from);
	for (u32 i = 0; i < remote->count && remote->marks[i].start < view->seen_until; i++) {
		enum phase phase = remote->marks[i].phase;

		enter(split, flight,
		      phase >= PHASE_WIRE && phase <= PHASE_SERVER ? phase : PHASE_RTT,
		      time_add(remote->marks[i].start, -offset));
	}
	enter(split, flight, view->finished == NONE ? PHASE_RTT : PHASE_WIRE,
	      time_add(view->seen_until, -offset));

	for (u32 i = flight->mark + 1; i < path->count; i++)
		path_append(split, path->marks[i].phase, path->marks[i].start);
	split->folded |= path->folded;
	path_finish(split, path->end);
}
