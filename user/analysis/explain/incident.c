// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/incident.h"

#include <string.h>

#include "util/alloc.h"

/* For each peer, kind and variant. The lightest beyond these become one. */
#define MAX_ALIKE 5
#define MAX_INCIDENTS 4096

/* An incident matters if it lasts this long, or for this part of the trace. */
#define NOTICEABLE (100 * NS_PER_MS)
#define NOTICEABLE_PART 1000

static void add_example(struct crowd *crowd, u32 xid, s64 ns)
{
	u32 i = crowd->nr_xids;

	if (i < FINDING_MAX_EXAMPLES)
		crowd->nr_xids++;
	else if (crowd->xid_ns[--i] >= ns)
		return;
	for (; i && crowd->xid_ns[i - 1] < ns; i--) {
		crowd->xids[i] = crowd->xids[i - 1];
		crowd->xid_ns[i] = crowd->xid_ns[i - 1];
	}
	crowd->xids[i] = xid;
	crowd->xid_ns[i] = ns;
}

static void compare_with_worst(struct crowd *crowd, const struct sample *s, s64 ns)
{
	const struct sample *worst = &crowd->worst;

	if (crowd->count) {
		crowd->mixed_procs |= s->proc != worst->proc;
		crowd->mixed_tasks |= s->sender != worst->sender || s->pid != worst->pid ||
				      strcmp(s->comm, worst->comm) != 0;
		crowd->mixed_files |= s->fileid != worst->fileid;
	}
	if (!crowd->count || ns > crowd->worst_ns) {
		crowd->worst = *s;
		crowd->worst_ns = ns;
	}
}

void crowd_add(struct crowd *crowd, const struct sample *s, s64 ns)
{
	compare_with_worst(crowd, s, ns);
	crowd->count++;
	crowd->has_chosen |= s->chosen;
	crowd->failed += s->status != NONE && s->status < 0;
	crowd->unfinished += s->unfinished;
	crowd->time_ns = time_add(crowd->time_ns, ns);
	if (s->xid != NONE)
		add_example(crowd, s->xid, ns);
}

static void crowd_merge(struct crowd *into, const struct crowd *from)
{
	if (!from->count)
		return;
	compare_with_worst(into, &from->worst, from->worst_ns);
	into->count += from->count;
	into->failed += from->failed;
	into->unfinished += from->unfinished;
	into->time_ns = time_add(into->time_ns, from->time_ns);
	into->has_chosen |= from->has_chosen;
	into->mixed_procs |= from->mixed_procs;
	into->mixed_tasks |= from->mixed_tasks;
	into->mixed_files |= from->mixed_files;
	for (u32 i = 0; i < from->nr_xids; i++)
		add_example(into, from->xids[i], from->xid_ns[i]);
}

void incident_init(struct incident *inc, struct peer *peer, enum finding_kind kind, s64 variant)
{
	*inc = (struct incident){
		.peer = peer,
		.kind = kind,
		.variant = variant,
		.start = TIME_MAX,
		.episodes = 1,
	};
}

void incident_cover(struct incident *inc, s64 from, s64 to)
{
	inc->covered += MAX(to - MAX(from, inc->end), 0);
	inc->start = MIN(inc->start, from);
	inc->end = MAX(inc->end, to);
}

void incident_add(struct incident *inc, const struct sample *s, s64 from, s64 ns)
{
	crowd_add(&inc->crowd, s, ns);
	incident_cover(inc, from, MIN(from + ns, s->end));
	if (sample_replied(s)) {
		incident_tally(inc, TALLY_TRIPS, 1);
		incident_tally(inc, TALLY_TRIP_NS, s->trip);
	}
}

/* What only one request can say is taken from the incident that has the worst. */
static void merge_details(struct incident *into, const struct incident *from)
{
	if (from->crowd.worst_ns <= into->crowd.worst_ns)
		return;
	if (into->kind == FINDING_SERVER_THREADS)
		into->holders = from->holders;
	else if (into->kind == FINDING_STUCK)
		into->overtaking = from->overtaking;
}

static void incident_merge(struct incident *into, const struct incident *from)
{
	merge_details(into, from);
	crowd_merge(&into->crowd, &from->crowd);
	for (enum tally tally = 0; tally < NR_TALLIES; tally++)
		incident_tally(into, tally, from->tally[tally]);
	into->start = MIN(into->start, from->start);
	into->end = MAX(into->end, from->end);
	into->covered = MIN(into->covered + from->covered, into->end - into->start);
	into->always_reported |= from->always_reported;
}

bool incident_is_minor(const struct incident *inc)
{
	return !inc->always_reported &&
	       inc->covered <
		       MIN(NOTICEABLE, (inc->peer->last - inc->peer->first) / NOTICEABLE_PART);
}

static bool alike(const struct incident *a, const struct incident *b)
{
	return a->kind == b->kind && a->variant == b->variant;
}

/* Drop the lightest of @newest's like if it is minor, or else add it to the remainder. */
static void thin_out(struct ledger *ledger, struct incident *newest)
{
	struct incident **lightest = NULL;
	struct incident *rest = NULL;
	struct incident *victim;
	size_t count = 1;

	for (struct incident **link = &newest->next; *link; link = &(*link)->next) {
		if (!alike(*link, newest))
			continue;
		count++;
		if ((*link)->episodes > 1)
			rest = *link;
		else if (!lightest || (*link)->covered < (*lightest)->covered)
			lightest = link;
	}
	if (count <= MAX_ALIKE || !lightest)
		return;
	victim = *lightest;
	*lightest = victim->next;
	for (struct incident *inc = newest->next; inc && (!rest || rest->episodes == 1);
	     inc = inc->next)
		if (alike(inc, newest) && (!rest || inc->covered < rest->covered))
			rest = inc;
	if (rest && !incident_is_minor(victim)) {
		incident_merge(rest, victim);
		rest->episodes++;
	}
	free(victim);
	ledger->nr_incidents--;
}

static struct incident *previous_of(const struct incident *inc, bool of_any_variant)
{
	struct incident *other = inc->peer->incidents;

	while (other && !(of_any_variant ? other->kind == inc->kind : alike(other, inc)))
		other = other->next;
	return other;
}

void incident_file(struct ledger *ledger, const struct incident *inc, s64 reach)
{
	struct incident *other = previous_of(inc, false);
	bool full = ledger->nr_incidents >= MAX_INCIDENTS;

	if (other && reach != NONE &&
	    -incident_overlap(other, inc->start, inc->end) <= MAX(reach, other->covered / 2)) {
		incident_merge(other, inc);
		return;
	}
	if (full && !other)
		other = previous_of(inc, true);
	if (full && other) {
		incident_merge(other, inc);
		other->episodes++;
		return;
	}
	other = xrealloc(NULL, 1, sizeof(*other));
	*other = *inc;
	other->next = inc->peer->incidents;
	inc->peer->incidents = other;
	ledger->nr_incidents++;
	thin_out(ledger, other);
}

const char *kind_name(enum finding_kind kind)
{
	static const char *const names[NR_FINDING_KINDS] = {
		[FINDING_SLOW_RTT] = "slow_rtt",
		[FINDING_SLOW_WIRE] = "slow_wire",
		[FINDING_SLOW_SERVER] = "slow_server",
		[FINDING_SERVER_THREADS] = "server_threads",
		[FINDING_SESSION_SLOTS] = "session_slots",
		[FINDING_CREDITS] = "credits",
		[FINDING_BACKLOG] = "backlog",
		[FINDING_RECONNECT] = "reconnect",
		[FINDING_RECONNECT_STORM] = "reconnect_storm",
		[FINDING_CONNECT_FAILED] = "connect_failed",
		[FINDING_DEVICE_REMOVAL] = "device_removal",
		[FINDING_COMPLETION_ERROR] = "completion_error",
		[FINDING_STUCK] = "stuck",
		[FINDING_RETRY_LOOP] = "retry_loop",
		[FINDING_ERRORS] = "errors",
		[FINDING_CLIENT_CPU] = "client_cpu",
		[FINDING_LOST_EVENTS] = "lost_events",
	};

	return names[kind];
}
