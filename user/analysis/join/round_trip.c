// SPDX-License-Identifier: GPL-2.0
#include "analysis/join/round_trip.h"

bool round_trip_of(const struct request *req, struct round_trip *trip)
{
	const struct path *path = &req->op.path;
	u32 i = path->count;
	enum phase next;

	while (i && path->marks[i - 1].phase != PHASE_RTT)
		i--;
	if (!i-- || req->xid == NONE)
		return false;

	/* Without the kernel's stamps, the rtt starts only when the send has returned. */
	*trip = (struct round_trip){
		.mark = i,
		.earliest = path->marks[i - (i && path->marks[i - 1].phase == PHASE_SEND)].start,
		.from = path->marks[i].start,
		.until = path->marks[i].start + mark_length(path, i),
	};
	next = i + 1 < path->count ? path->marks[i + 1].phase : PHASE_RTT;
	trip->replied = next == PHASE_REPLY ||
			(!(req->op.missing & ~MISSING_START) && !request_failed(req));
	return true;
}

bool request_was_resent(const struct request *req)
{
	return req->attempts > 1 + MAX(req->restarts, 0);
}

/* When the server is known to have had all that the client sent. */
static s64 had_it_at(const struct server_request *rqst)
{
	return rqst->whole_at == NONE ? rqst->last_ts : rqst->whole_at;
}

s64 unanswered_until(const struct server_request *rqst)
{
	if (rqst->view.finished == NONE)
		return rqst->view.seen_until;
	return rqst->unanswered_at == NONE ? rqst->view.finished :
					     MIN(rqst->unanswered_at, rqst->view.finished);
}

struct bounds round_trip_bounds(const struct round_trip *trip, const struct server_request *rqst)
{
	s64 last = trip->replied ? unanswered_until(rqst) : path_begin(&rqst->req.op.path);

	return (struct bounds){
		.low = time_add(last, -trip->until),
		.high = time_add(had_it_at(rqst), -trip->earliest),
	};
}

s64 round_trip_fit(const struct round_trip *trip, const struct server_request *rqst, s64 offset)
{
	offset = MIN(offset, time_add(had_it_at(rqst), -trip->from));
	return MAX(offset, round_trip_bounds(trip, rqst).low);
}

/* From @ts on the client's clock, as far as that lies inside the round trip. */
static void enter(struct path *split, const struct round_trip *trip, enum phase phase, s64 ts)
{
	if (ts < trip->until)
		path_enter(split, phase, MAX(ts, trip->from));
}

/*
 * A message that waited behind others in its socket has only an estimated arrival.
 * If that would make the network look slow, the time in which the socket was waiting
 * for a thread counts as queue: the message would not have been served any sooner.
 */
static s64 arrival_of(const struct server_request *rqst, s64 sent_at, s64 usual_wire)
{
	s64 estimate = rqst->view.arrived;

	if (estimate == NONE || estimate <= time_add(sent_at, usual_wire))
		return estimate;
	if (sent_at < rqst->unseen_until)
		return NONE;
	return MAX(rqst->backlog_since, time_add(sent_at, usual_wire / 2));
}

s64 round_trip_split(const struct round_trip *trip, const struct path *path,
		     const struct server_request *rqst, s64 offset, s64 usual_wire,
		     struct path *split)
{
	s64 arrived = arrival_of(rqst, time_add(trip->from, offset), usual_wire);
	const struct path *remote = &rqst->req.op.path;
	const struct server_view *view = &rqst->view;

	path_start(split, path->marks[0].phase, path_begin(path));
	for (u32 i = 1; i <= trip->mark; i++)
		path_append(split, path->marks[i].phase, path->marks[i].start);

	if (arrived != NONE)
		enter(split, trip, PHASE_WIRE, trip->from);
	if (arrived != NONE && arrived < view->arrived)
		enter(split, trip, PHASE_SERVER_QUEUE, time_add(arrived, -offset));
	for (u32 i = 0; i < remote->count && remote->marks[i].start < view->seen_until; i++) {
		enum phase phase = remote->marks[i].phase;

		enter(split, trip, phase >= PHASE_WIRE && phase <= PHASE_SERVER ? phase : PHASE_RTT,
		      time_add(remote->marks[i].start, -offset));
	}
	enter(split, trip, view->finished == NONE ? PHASE_RTT : PHASE_WIRE,
	      time_add(view->seen_until, -offset));

	for (u32 i = trip->mark + 1; i < path->count; i++)
		path_append(split, path->marks[i].phase, path->marks[i].start);
	split->folded |= path->folded;
	path_finish(split, path->end);
	return arrived;
}
