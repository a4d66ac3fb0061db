// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/incident.h"

#include "util/alloc.h"

/* The most incidents kept for one peer, kind and variant, and for the whole trace. */
#define MAX_ALIKE 5
#define MAX_INCIDENTS 8192

/* A briefer incident than NOTICEABLE is reported if it lasts for this part of the trace. */
#define NOTICEABLE_PART 1000

static void add_example(struct request_set *set, u32 xid, s64 ns)
{
	u32 i = set->nr_xids;

	if (i < FINDING_MAX_EXAMPLES)
		set->nr_xids++;
	else if (set->xid_ns[--i] >= ns)
		return;
	for (; i && set->xid_ns[i - 1] < ns; i--) {
		set->xids[i] = set->xids[i - 1];
		set->xid_ns[i] = set->xid_ns[i - 1];
	}
	set->xids[i] = xid;
	set->xid_ns[i] = ns;
}

static void compare_with_worst(struct request_set *set, const struct sample *s, s64 ns)
{
	const struct sample *worst = &set->worst;

	if (set->count) {
		set->mixed_procs |= s->proc != worst->proc;
		set->mixed_tasks |= s->sender != worst->sender || s->peer != worst->peer ||
				    s->pid != worst->pid || strcmp(s->comm, worst->comm) != 0;
		set->mixed_files |= s->fileid != worst->fileid ||
				    s->caller.path != worst->caller.path;
		set->mixed_owners |= s->caller.pid != worst->caller.pid ||
				     s->caller.comm != worst->caller.comm;
	}
	if (!set->count || ns > set->worst_ns) {
		set->worst = *s;
		set->worst_ns = ns;
	}
}

static void count_call(struct calls *calls, u64 id)
{
	for (u32 i = 0; i < MIN(calls->count, MAX_COUNTED_CALLS); i++)
		if (calls->ids[i] == id)
			return;
	if (calls->count < MAX_COUNTED_CALLS)
		calls->ids[calls->count] = id;
	calls->count = MIN(calls->count + 1, MAX_COUNTED_CALLS + 1);
}

static void compare_callers(struct calls *calls, const struct caller *caller, s64 ns)
{
	if (calls->count) {
		calls->mixed_names |= caller->call_name != calls->worst.call_name;
		calls->mixed_pids |= caller->pid != calls->worst.pid;
		calls->mixed_comms |= caller->comm != calls->worst.comm ||
				      caller->cgroup != calls->worst.cgroup;
		calls->mixed_paths |= caller->path != calls->worst.path;
	}
	if (!calls->count || ns > calls->worst_ns) {
		calls->worst = *caller;
		calls->worst_ns = ns;
	}
}

static void add_waited(struct request_set *set, const struct caller *caller, s64 ns)
{
	if (caller->share != 1)
		ns = (s64)MIN((double)ns * caller->share, (double)TIME_MAX);
	set->waited_ns = time_add(set->waited_ns, ns);
	if (!caller->call_id || !ns)
		return;
	compare_callers(&set->calls, caller, ns);
	count_call(&set->calls, caller->call_id);
	set->calls.waited_ns = time_add(set->calls.waited_ns, ns);
}

static void merge_calls(struct calls *into, const struct calls *from)
{
	if (!from->count)
		return;
	compare_callers(into, &from->worst, from->worst_ns);
	for (u32 i = 0; i < MIN(from->count, MAX_COUNTED_CALLS); i++)
		count_call(into, from->ids[i]);
	into->count = MAX(into->count, from->count);
	into->waited_ns = time_add(into->waited_ns, from->waited_ns);
	into->mixed_names |= from->mixed_names;
	into->mixed_pids |= from->mixed_pids;
	into->mixed_comms |= from->mixed_comms;
	into->mixed_paths |= from->mixed_paths;
}

void request_set_add(struct request_set *set, const struct sample *s, s64 ns)
{
	compare_with_worst(set, s, ns);
	set->count++;
	set->has_chosen |= s->chosen;
	set->failed += s->status < 0;
	set->unfinished += s->unfinished;
	set->replies += sample_replied(s);
	set->trip_ns = time_add(set->trip_ns, sample_replied(s) ? s->trip : 0);
	set->time_ns = time_add(set->time_ns, ns);
	add_waited(set, &s->caller, ns);
	if (s->xid != NONE)
		add_example(set, s->xid, ns);
}

static void request_set_merge(struct request_set *into, const struct request_set *from)
{
	if (!from->count)
		return;
	compare_with_worst(into, &from->worst, from->worst_ns);
	into->count += from->count;
	into->failed += from->failed;
	into->unfinished += from->unfinished;
	into->replies += from->replies;
	into->trip_ns = time_add(into->trip_ns, from->trip_ns);
	into->time_ns = time_add(into->time_ns, from->time_ns);
	into->has_chosen |= from->has_chosen;
	into->mixed_procs |= from->mixed_procs;
	into->mixed_tasks |= from->mixed_tasks;
	into->mixed_files |= from->mixed_files;
	into->mixed_owners |= from->mixed_owners;
	into->waited_ns = time_add(into->waited_ns, from->waited_ns);
	merge_calls(&into->calls, &from->calls);
	for (u32 i = 0; i < from->nr_xids; i++)
		add_example(into, from->xids[i], from->xid_ns[i]);
}

void incident_init(struct incident *inc, struct peer *peer, enum kind kind, s64 variant)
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
	request_set_add(&inc->requests, s, ns);
	incident_cover(inc, from, MIN(from + ns, s->end));
}

static void drop_detail(struct incident *inc)
{
	if (!inc->borrows_detail)
		free(inc->detail);
	inc->detail = NULL;
}

void incident_merge(struct incident *into, struct incident *from)
{
	if (from->requests.worst_ns > into->requests.worst_ns) {
		drop_detail(into);
		into->detail = from->detail;
		into->borrows_detail = from->borrows_detail;
		from->detail = NULL;
	}
	drop_detail(from);
	request_set_merge(&into->requests, &from->requests);
	for (int i = 0; i < MAX_SUMS; i++)
		incident_sum(into, i, from->sums[i]);
	for (int i = 0; i < MAX_PEAKS; i++)
		incident_peak(into, i, from->peaks[i]);
	into->start = MIN(into->start, from->start);
	into->end = MAX(into->end, from->end);
	into->covered = MIN(into->covered + from->covered, into->end - into->start);
	into->always_reported |= from->always_reported;
}

void incident_free(struct incident *inc)
{
	if (!inc)
		return;
	drop_detail(inc);
	free(inc->files);
	free(inc);
}

void incidents_free(struct incident *next)
{
	for (struct incident *inc; (inc = next);) {
		next = inc->next;
		incident_free(inc);
	}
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

/* Keeps at most MAX_ALIKE: the shortest is dropped if it is minor, and else merged with others. */
static void thin_out(struct incident *newest)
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
	incident_free(victim);
	newest->peer->analysis->nr_incidents--;
}

static struct incident *previous_of(const struct incident *inc)
{
	struct incident *other = inc->peer->incidents;

	while (other && !alike(other, inc))
		other = other->next;
	return other;
}

void incident_file(struct incident *inc, s64 reach)
{
	struct incident *other = previous_of(inc);
	bool full = inc->peer->analysis->nr_incidents >= MAX_INCIDENTS;

	if (other && reach != NONE &&
	    -incident_overlap(other, inc->start, inc->end) <= MAX(reach, other->covered / 2)) {
		incident_merge(other, inc);
		return;
	}
	if (full && other) {
		incident_merge(other, inc);
		other->episodes++;
		return;
	}
	other = xrealloc(NULL, 1, sizeof(*other));
	*other = *inc;
	inc->detail = NULL;
	other->next = inc->peer->incidents;
	inc->peer->incidents = other;
	inc->peer->analysis->nr_incidents++;
	thin_out(other);
}
