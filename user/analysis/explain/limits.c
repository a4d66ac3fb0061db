// SPDX-License-Identifier: GPL-2.0
/* Requests that queued on the client because a limit on requests in flight was full. */
#include "analysis/explain/baseline.h"
#include "analysis/explain/depth.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"
#include "util/alloc.h"

#define MIN_WAITERS 8

/* Their waits must add up to this part of their round trips. */
#define WAIT_PART 4

struct queue {
	enum phase phase;
	enum finding_kind kind;
	struct ledger *ledger;
	struct samples samples; /* in order of start */
	struct depth holders;
	struct depth demand;
	bool measured;
};

/* A session slot is taken first, then an RPC slot, then a credit. */
static s64 wait_start(const struct sample *s, enum phase phase)
{
	if (phase == PHASE_CREDIT && s->sent != NONE)
		return MAX(s->sent - s->phases[PHASE_SEND] - s->phases[PHASE_CREDIT], s->start);
	if (phase == PHASE_CREDIT)
		return s->end - s->phases[PHASE_CREDIT];
	return s->start + (phase == PHASE_BACKLOG ? s->phases[PHASE_SESSION] : 0);
}

/* From when @s certainly holds one of the limit's units. That lasts until its reply. */
static s64 holds_from(const struct sample *s, enum phase phase)
{
	s64 later_waits = s->phases[PHASE_CONNECT] + s->phases[PHASE_RETRY];

	if (phase == PHASE_CREDIT)
		return s->sent == NONE ? s->end : s->sent;
	later_waits += s->phases[PHASE_CREDIT] + s->phases[PHASE_SEND];
	if (phase == PHASE_SESSION)
		later_waits += s->phases[PHASE_BACKLOG];
	return (s->sent == NONE ? s->end : s->sent) - later_waits;
}

static void measure(struct queue *queue)
{
	if (queue->measured)
		return;
	queue->measured = true;
	for (size_t i = 0; i < queue->samples.count; i++) {
		const struct sample *s = queue->samples.at[i];
		s64 until = s->sent == NONE ? s->end : sample_reply_time(s);

		depth_add(&queue->holders, holds_from(s, queue->phase), until);
		depth_add(&queue->demand, s->start, until);
	}
	depth_sort(&queue->holders);
	depth_sort(&queue->demand);
}

/* "queue" is any wait before the send. It is one for a slot if the slots in use stay level. */
static s64 count_at_limit(const struct queue *queue, struct samples waiters, s64 limit)
{
	s64 count = 0;

	for (size_t i = 0; limit > 1 && i < waiters.count; i++) {
		const struct sample *s = waiters.at[i];
		s64 wait = s->phases[queue->phase];

		count += wait && depth_at(&queue->holders, wait_start(s, queue->phase) +
								   wait / 2) >= limit - limit / 4;
	}
	return count;
}

static bool limit_was_seen(const struct incident *inc)
{
	return inc->variant == WAIT_NAMED ||
	       (inc->tally[TALLY_AT_LIMIT] * 2 >= (s64)inc->crowd.count &&
		inc->tally[TALLY_DEMAND] > inc->tally[TALLY_LIMIT]);
}

static void file_waiters(struct queue *queue, struct incident *inc, struct samples waiters)
{
	const struct sample *worst = &inc->crowd.worst;
	bool stands_out = wait_stands_out(worst, inc->crowd.worst_ns);
	s64 limit;

	if (!stands_out && (inc->crowd.count < MIN_WAITERS ||
			    inc->crowd.time_ns < inc->tally[TALLY_TRIP_NS] / WAIT_PART))
		return;
	measure(queue);
	limit = depth_peak(&queue->holders, inc->start, inc->end);
	incident_tally(inc, TALLY_LIMIT, limit);
	incident_tally(inc, TALLY_DEMAND, depth_peak(&queue->demand, inc->start, inc->end));
	if (inc->variant == WAIT_UNNAMED)
		incident_tally(inc, TALLY_AT_LIMIT, count_at_limit(queue, waiters, limit));
	if (!limit_was_seen(inc) && !stands_out)
		return;
	if (inc->variant == WAIT_UNNAMED && worst->version == 4 && limit_was_seen(inc))
		inc->kind = FINDING_SESSION_SLOTS;
	incident_file(queue->ledger, inc, inc->covered / 2);
}

/* Every request spends a moment in "queue", so there only a good part of a round trip counts. */
static bool waited(const struct sample *s, enum phase phase)
{
	s64 wait = s->phases[phase];

	return wait && (phase != PHASE_QUEUE || (wait > s->trip / 2 && !s->in_outage));
}

static void find_waiters(struct queue *queue, struct peer *peer)
{
	struct samples waiters = { 0 };
	struct incident inc;

	for (size_t i = 0; i < queue->samples.count; i++) {
		const struct sample *s = queue->samples.at[i];
		s64 from = wait_start(s, queue->phase);

		if (!waited(s, queue->phase))
			continue;
		if (waiters.count && from > inc.end + inc.covered / 2) {
			file_waiters(queue, &inc, waiters);
			waiters.count = 0;
		}
		if (!waiters.count) {
			incident_init(&inc, peer, queue->kind,
				      queue->phase == PHASE_QUEUE ? WAIT_UNNAMED : WAIT_NAMED);
			waiters.at = &queue->samples.at[i];
		}
		waiters.count = &queue->samples.at[i + 1] - waiters.at;
		incident_add(&inc, s, from, s->phases[queue->phase]);
	}
	if (waiters.count)
		file_waiters(queue, &inc, waiters);
}

void find_full_limits(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	struct queue queues[] = {
		{ .phase = PHASE_CREDIT, .kind = FINDING_CREDITS },
		{ .phase = PHASE_BACKLOG, .kind = FINDING_BACKLOG },
		{ .phase = PHASE_SESSION, .kind = FINDING_SESSION_SLOTS },
		{ .phase = PHASE_QUEUE, .kind = FINDING_BACKLOG },
	};

	for (struct queue *queue = queues; queue < queues + ARRAY_SIZE(queues); queue++) {
		queue->ledger = ledger;
		queue->samples = samples;
		find_waiters(queue, peer);
		depth_clear(&queue->holders);
		depth_clear(&queue->demand);
	}
}

static bool is_socket(const struct incident *inc)
{
	return inc->kind == FINDING_CREDITS && inc->peer->transport > XPRT_TRACE_TRANSPORT_RDMA;
}

/* The grant that the server named, or else the most that were seen in use. */
static s64 limit_of(const struct incident *inc)
{
	if (inc->kind == FINDING_CREDITS && inc->crowd.worst.credits)
		return inc->crowd.worst.credits;
	if (is_socket(inc) || !limit_was_seen(inc) || !inc->tally[TALLY_LIMIT])
		return NONE;
	return inc->tally[TALLY_LIMIT];
}

static void say_wait(struct finding *f, const struct incident *inc)
{
	const char *unit = inc->kind == FINDING_SESSION_SLOTS ? "session slot" :
			   inc->kind == FINDING_CREDITS	      ? "credit" :
								"RPC slot";
	const struct crowd *crowd = &inc->crowd;
	s64 limit = limit_of(inc);

	say(f, "%s waited %s%s ", CROWD(crowd), UP_TO(crowd), DURATION(crowd->worst_ns));
	if (!limit_was_seen(inc))
		say(f, "before being sent to %s. These events cannot say for what",
		    peer_name(inc->peer));
	else if (is_socket(inc))
		say(f, "for room in the socket to %s", peer_name(inc->peer));
	else if (limit == NONE)
		say(f, "for a free %s", unit);
	else if (inc->kind == FINDING_CREDITS && !inc->peer->transport)
		say(f, "for credits or socket space, with at most %s in flight to %s", COUNT(limit),
		    peer_name(inc->peer));
	else if (inc->kind == FINDING_CREDITS)
		say(f, "for the %s credit%s that %s grants", COUNT(limit), PLURAL(limit),
		    peer_name(inc->peer));
	else
		say(f, "for %s %s%s to %s", COUNT(limit), unit, PLURAL(limit),
		    peer_name(inc->peer));
	if (limit != NONE && inc->tally[TALLY_DEMAND] > limit)
		say(f, "; demand peaked at %s", COUNT(inc->tally[TALLY_DEMAND]));
	say(f, ".");
	if (inc->variant == WAIT_UNNAMED && inc->kind == FINDING_SESSION_SLOTS)
		say(f, "These events cannot tell a session slot from an RPC slot.");
}

static void say_round_trip(struct finding *f, const struct incident *inc)
{
	s64 loaded = incident_mean(inc, TALLY_TRIP_NS, TALLY_TRIPS);

	if (loaded != NONE && inc->peer->fastest != NONE)
		say(f, "A round trip takes %s unloaded and %s under this load.",
		    DURATION(inc->peer->fastest), DURATION(loaded));
	if (!inc->path)
		return;
	say(f, "The queueing follows from that slow round trip%s.",
	    inc->path->kind == FINDING_SLOW_WIRE   ? ", which is spent on the network" :
	    inc->path->kind == FINDING_SLOW_SERVER ? ", which is spent in the server" :
						     "");
}

static void advise_raising(struct finding *f, const struct incident *inc)
{
	if (inc->path)
		advise(f, "Shorten the round trip first, if you can.");
	if (inc->kind == FINDING_SESSION_SLOTS)
		advise(f,
		       "The session has the smaller of the server's offer and nfs.max_session_slots: raise that one, or use larger requests.");
	else if (is_socket(inc))
		advise(f,
		       "Check the link's bandwidth and the TCP buffer sizes, or mount with nconnect.");
	else if (!inc->peer->transport)
		advise_capture(f, "The transport's own events say which limit to raise",
			       stock_groups(inc->peer));
	else if (inc->kind == FINDING_CREDITS)
		advise(f,
		       "For more in flight, raise sunrpc.svc_rdma.max_requests on the server, or mount with nconnect.");
	else if (inc->peer->transport == XPRT_TRACE_TRANSPORT_RDMA)
		advise(f,
		       "For more in flight, raise sunrpc.rdma_slot_table_entries and mount again.");
	else
		advise(f,
		       "For more in flight, raise sunrpc.tcp_max_slot_table_entries and mount again.");
}

static void say_consequence(struct finding *f, const struct incident *inc)
{
	switch (inc->cause->kind) {
	case FINDING_CREDITS:
	case FINDING_BACKLOG:
		say(f, "This is only overflow from the limit nearer the wire.");
		break;
	case FINDING_SLOW_RTT ... FINDING_SERVER_THREADS:
		say_round_trip(f, inc);
		say(f, "The queueing only follows from the slow round trip.");
		break;
	default:
		say(f, "The queueing only follows from the requests ahead being held up.");
	}
	advise(f, "Raising this limit would not help; deal with its cause.");
}

void describe_full_limit(struct finding *f, const struct incident *inc)
{
	say_wait(f, inc);
	if (inc->cause) {
		say_consequence(f, inc);
	} else if (limit_was_seen(inc)) {
		say_round_trip(f, inc);
		advise_raising(f, inc);
	}
	if (inc->variant == WAIT_UNNAMED && !inc->cause && !f->command)
		advise_capture(f, "The stock events name each wait", stock_groups(inc->peer));

	cite_text(f, "phase",
		  phase_name(inc->variant == WAIT_UNNAMED	? PHASE_QUEUE :
			     inc->kind == FINDING_CREDITS	? PHASE_CREDIT :
			     inc->kind == FINDING_SESSION_SLOTS ? PHASE_SESSION :
								  PHASE_BACKLOG));
	cite_number(f, "limit", limit_of(inc));
	cite_number(f, "peak_demand", inc->tally[TALLY_DEMAND]);
	cite_duration(f, "unloaded_rtt_ns", inc->peer->fastest);
	cite_duration(f, "loaded_rtt_ns", incident_mean(inc, TALLY_TRIP_NS, TALLY_TRIPS));
	cite_text(f, "slow_path", inc->path ? kind_name(inc->path->kind) : NULL);
}
