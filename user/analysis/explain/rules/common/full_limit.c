// SPDX-License-Identifier: GPL-2.0
/* Requests that queued on the client because a limit on requests in flight was full. */
#include "analysis/explain/rules/common/full_limit.h"

#include "util/alloc.h"
#include "util/intern.h"

#define MIN_WAITERS 8

/* Their waits must add up to this part of their round trips. */
#define WAIT_PART 4

/* A few very slow requests must not decide the mean. */
#define MAX_STRETCH (16 * NO_STRETCH)

/* Up to this, the path still has room for more requests in flight. */
#define MAX_STRETCH_WITH_ROOM (NO_STRETCH * 3 / 2)

/* A class that never ran alone is believed to be at most this much slower than the quickest. */
#define BURST_ALLOWANCE 4

/* A request is starved if it waits this many times longer than its place in the queue explains. */
#define STARVED 10

#define HOG_PERCENT 67

struct queue {
	enum phase phase;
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
	return inc->variant != PHASE_QUEUE ||
	       (inc->sums[SUM_AT_LIMIT] * 2 >= (s64)inc->requests.count &&
		inc->peaks[PEAK_DEMAND] > inc->peaks[PEAK_LIMIT]);
}

s64 stretch_of(const struct sample *s)
{
	s64 fastest = s->class->fastest;

	if (!sample_replied(s) || s->cut_short || s->opaque || sample_is_slow(s) || fastest <= 0)
		return NONE;
	return MIN(time_times(s->trip, NO_STRETCH) / fastest, MAX_STRETCH);
}

/* The first request of a burst is sent alone, but can be slowed by those behind it. */
static bool was_seen_unloaded(const struct sample *s)
{
	const struct request_class *class = s->class;

	return class->ran_alone || (class->was_sent_alone &&
				    class->fastest / s->weight / BURST_ALLOWANCE <= s->peer->floor);
}

static void add_waiter(struct incident *inc, const struct sample *s, s64 from, enum phase phase)
{
	incident_add(inc, s, from, s->phases[phase]);
	if (stretch_of(s) != NONE && was_seen_unloaded(s)) {
		incident_sum(inc, SUM_COMPARED, 1);
		incident_sum(inc, SUM_STRETCH, stretch_of(s));
	}
}

/* An incident's detail, if one job held most of the limit while others waited. */
struct hog {
	struct caller caller;
	bool several_processes;
	int percent; /* of the time in flight */
	struct request_set others;
};

/* Without an owner, the thread's name stands for the job. A worker's stands for none. */
static struct caller job_of(const struct sample *s)
{
	if (s->caller.comm || !*s->comm || !strncmp(s->comm, "kworker", strlen("kworker")))
		return s->caller;
	return (struct caller){ .comm = intern_string(s->comm), .pid = s->pid };
}

static bool same_job(const struct caller *a, const struct caller *b)
{
	return a->comm == b->comm && a->cgroup == b->cgroup;
}

/* A majority vote, in which a request has as many votes as its round trip has nanoseconds. */
static struct caller busiest_job(struct samples samples)
{
	struct caller leader = { 0 };
	s64 lead = 0;

	for (size_t i = 0; i < samples.count; i++) {
		struct caller job = job_of(samples.at[i]);
		s64 trip = samples.at[i]->trip;

		lead = time_add(lead, same_job(&job, &leader) ? trip : -trip);
		if (lead < 0) {
			leader = job;
			lead = -lead;
		}
	}
	return leader;
}

static struct hog *find_hog(struct samples samples, enum phase phase)
{
	struct hog *hog = xcalloc(1, sizeof(*hog));
	s64 own = 0;
	s64 all = 1;

	hog->caller = busiest_job(samples);
	for (size_t i = 0; hog->caller.comm && i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		struct caller job = job_of(s);

		all = time_add(all, s->trip);
		if (same_job(&job, &hog->caller)) {
			own = time_add(own, s->trip);
			hog->several_processes |= job.pid != hog->caller.pid;
		} else if (job.comm && waited_in(s, phase)) {
			request_set_add(&hog->others, s, s->phases[phase]);
		}
	}
	hog->percent = (int)(100.0 * (double)own / (double)all);
	if (hog->others.count && hog->percent >= HOG_PERCENT)
		return hog;
	free(hog);
	return NULL;
}

static void file_waiters(struct queue *queue, struct incident *inc, struct samples waiters)
{
	const struct sample *worst = &inc->requests.worst;
	bool stands_out = queue->phase == PHASE_QUEUE ?
				  worst->slow & BIT(MEASURE_UNNAMED_WAIT) :
				  wait_stands_out(worst, inc->requests.worst_ns);
	s64 limit;

	if (!stands_out && (inc->requests.count < MIN_WAITERS ||
			    inc->requests.time_ns < inc->requests.trip_ns / WAIT_PART))
		return;
	measure(queue);
	limit = depth_peak(&queue->holders, inc->start, inc->end);
	incident_peak(inc, PEAK_LIMIT, limit);
	incident_peak(inc, PEAK_DEMAND, depth_peak(&queue->demand, inc->start, inc->end));
	if (inc->variant == PHASE_QUEUE)
		incident_sum(inc, SUM_AT_LIMIT, count_at_limit(queue, waiters, limit));
	if (!limit_was_seen(inc) && !stands_out)
		return;
	if (queue->phase == PHASE_QUEUE &&
	    (!limit_was_seen(inc) || !inc->peer->shows_credit_waits || !worst->version))
		inc->kind = KIND_UNEXPLAINED;
	else if (inc->variant == PHASE_QUEUE && worst->version == 4)
		inc->kind = KIND_SESSION_SLOTS;
	inc->detail = find_hog(waiters, queue->phase);
	incident_file(inc, inc->covered / 2);
}

/* Every request spends a moment in "queue", so there only a good part of a round trip counts. */
bool waited_in(const struct sample *s, enum phase phase)
{
	s64 wait = s->phases[phase];

	return wait && (phase != PHASE_QUEUE || (wait > s->trip / 2 && !s->in_outage));
}

void find_waiters(const struct peer_batch *batch, enum kind kind, enum phase phase)
{
	struct queue queue = { .phase = phase, .samples = batch->by_start };
	struct samples waiters = { 0 };
	struct incident inc;

	for (size_t i = 0; !batch->peer->is_server && i < queue.samples.count; i++) {
		const struct sample *s = queue.samples.at[i];
		s64 from = wait_start(s, phase);

		if (!waited_in(s, phase))
			continue;
		if (waiters.count && from > inc.end + inc.covered / 2) {
			file_waiters(&queue, &inc, waiters);
			waiters.count = 0;
		}
		if (!waiters.count) {
			incident_init(&inc, batch->peer, kind, phase);
			waiters.at = &queue.samples.at[i];
		}
		waiters.count = &queue.samples.at[i + 1] - waiters.at;
		add_waiter(&inc, s, from, phase);
	}
	if (waiters.count)
		file_waiters(&queue, &inc, waiters);
	depth_clear(&queue.holders);
	depth_clear(&queue.demand);
}

s64 slots_seen(const struct incident *inc)
{
	return inc->peaks[PEAK_LIMIT] ? inc->peaks[PEAK_LIMIT] : NONE;
}

/* Replies kept coming, and no request waited far longer than its place in the queue explains. */
static bool queue_moved(const struct incident *inc)
{
	s64 turns = inc->peaks[PEAK_DEMAND] / MAX(inc->peaks[PEAK_LIMIT], 1) + 1;

	/* The requests ahead of it may never show in the trace. */
	if (inc->start <= inc->peer->unseen_load_until)
		return inc->peer->last_reply > inc->start;
	return inc->requests.replies && inc->requests.worst_ns / STARVED / turns <= mean_trip(inc);
}

/* The round trip did not grow with the load, so more requests in flight would get more done. */
static bool path_has_room(const struct incident *inc)
{
	return inc->sums[SUM_COMPARED] * 2 >= (s64)inc->requests.replies &&
	       inc->sums[SUM_COMPARED] &&
	       incident_mean(inc, SUM_STRETCH, SUM_COMPARED) <= MAX_STRETCH_WITH_ROOM;
}

/* A full queue is a fault only where the numbers show that something could be mended. */
bool queue_is_only_full(const struct incident *inc)
{
	while (inc->cause && incident_is(inc->cause, LIMITS))
		inc = inc->cause;
	if (inc->cause)
		return inc->cause->kind == KIND_SATURATED;
	return queue_moved(inc) && !path_has_room(inc);
}

/* Of requests like those that waited, since a large request takes longer than a small one. */
static s64 unloaded_trip(const struct incident *inc)
{
	s64 fastest = inc->requests.worst.class->fastest;

	return fastest == NONE ? inc->peer->fastest : fastest;
}

static void say_round_trip(struct finding *f, const struct incident *inc)
{
	const struct incident *path = inc->hidden_cause;

	if (mean_trip(inc) != NONE && inc->peer->fastest != NONE)
		say(f, "A round trip takes %s %s and %s under this load.",
		    DURATION(unloaded_trip(inc)), inc->sums[SUM_COMPARED] ? "unloaded" : "at best",
		    DURATION(mean_trip(inc)));
	if (path)
		say(f, "The queueing follows from that slow round trip%s.",
		    path->kind == KIND_SLOW_WIRE   ? ", which is spent on the network" :
		    path->kind == KIND_SLOW_SERVER ? ", which is spent in the server" :
						     "");
}

static void say_consequence(struct finding *f, const struct incident *inc)
{
	if (incident_is(inc->cause, LIMITS)) {
		say(f, "This is only overflow from the limit nearer the wire.");
	} else if (inc->cause->kind == KIND_SATURATED) {
		say(f, "They only wait for the path, which cannot go faster.");
	} else if (incident_is(inc->cause, SLOW_TRIPS | KIND(SERVER_THREADS))) {
		say_round_trip(f, inc);
		say(f, "The queueing only follows from the slow round trip.");
	} else {
		say(f, "The queueing only follows from the requests ahead being held up.");
	}
}

static void say_hog(struct finding *f, const struct hog *hog)
{
	struct phrase name = phrase_process(&hog->caller, !hog->several_processes);

	say(f, "The requests of %s held %d%% of them.", name.text, hog->percent);
	say(f, "%s waited %s%s behind those.", REQUESTS(&hog->others), UP_TO(&hog->others),
	    DURATION(hog->others.worst_ns));
	cite_text(f, "culprit", name.text);
}

void describe_full_limit(struct finding *f, const struct incident *inc, const char *what, s64 limit)
{
	const struct request_set *set = &inc->requests;

	say(f, "%s waited %s%s for %s", REQUESTS(set), UP_TO(set), DURATION(set->worst_ns), what);
	if (limit != NONE && inc->peaks[PEAK_DEMAND] > limit)
		say(f, "; demand peaked at %s", COUNT(inc->peaks[PEAK_DEMAND]));
	say(f, ".");
	if (inc->variant == PHASE_QUEUE && inc->kind == KIND_SESSION_SLOTS)
		say(f, "These events cannot tell a session slot from an RPC slot.");
	if (inc->detail)
		say_hog(f, inc->detail);
	if (inc->cause)
		say_consequence(f, inc);
	else
		say_round_trip(f, inc);
	if (!inc->cause && inc->is_note)
		say(f,
		    "The queue kept moving, and the trace does not show whether a higher limit would get more done.");

	cite_text(f, "phase", phase_name(inc->variant));
	cite_number(f, "limit", limit);
	cite_number(f, "peak_demand", inc->peaks[PEAK_DEMAND]);
	cite_duration(f, "unloaded_rtt_ns", unloaded_trip(inc));
	cite_duration(f, "loaded_rtt_ns", mean_trip(inc));
	cite_text(f, "slow_path", inc->hidden_cause ? rules[inc->hidden_cause->kind]->name : NULL);
}

void describe_full_slots(struct finding *f, const struct incident *inc, const char *unit)
{
	s64 limit = slots_seen(inc);

	describe_full_limit(f, inc,
			    limit == NONE ? PHRASE("a free %s", unit) :
					    PHRASE("%s %s%s to %s", COUNT(limit), unit,
						   PLURAL(limit), peer_name(inc->peer)),
			    limit);
}

void advise_full_limit(struct finding *f, const struct incident *inc, const char *how_to_raise)
{
	if (inc->detail && (!inc->cause || inc->is_note))
		advise(f,
		       "Lower the number of requests that the busy job keeps in flight, or move it to another client.");
	if (inc->cause && inc->is_note) {
		advise(f, "Leave this limit as it is.");
	} else if (inc->cause) {
		advise_cause_first(f, inc, "record again; until then, leave this limit as it is");
	} else if (inc->is_note) {
		advise(f,
		       "Run the same work with half as many requests in flight. If it is no slower, leave this limit as it is.");
	} else if (!queue_moved(inc)) {
		advise(f,
		       "While it happens, read /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks to see which requests hold the limit.");
	} else {
		if (inc->hidden_cause)
			advise(f, "Shorten the round trip first, if you can.");
		if (how_to_raise)
			advise(f, "%s", how_to_raise);
		if (!how_to_raise)
			advise_capture(
				f,
				"Record the transport's own events, which say which limit to raise");
		else if (inc->variant == PHASE_QUEUE)
			advise_capture(f, "Record the stock events, which name each wait");
	}
}

/* A queue that built up behind a fault takes a while to drain. */
s64 fit_full_limit(const struct incident *cause, const struct incident *effect)
{
	if (cause->kind == KIND_SATURATED && !queue_moved(effect))
		return NONE;
	if (!on_same_peer(cause, effect) || effect->start < cause->start ||
	    effect->start > cause->end)
		return fit_in_time(cause, effect);
	return fit_overlap(cause, effect,
			   MIN(effect->end, cause->end + cause->covered) - effect->start);
}

/* If requests lose more in the queue than on an always slow path, the limit is the root cause. */
void review_full_limit(struct incident *inc)
{
	inc->is_note = queue_is_only_full(inc);
	if (inc->cause && inc->cause->permanent &&
	    inc->total_cost >= inc->cause->requests.waited_ns)
		inc->cause->hidden = true;
}
