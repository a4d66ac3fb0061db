// SPDX-License-Identifier: GPL-2.0
/* Requests that waited for one of the server's threads, and what held those. */
#include "analysis/explain/rule.h"
#include "util/alloc.h"

#define MIN_WAITERS 8

enum {
	PEAK_LIMIT,
	PEAK_BUSY
};

/* An incident's detail: what held the threads while its worst request waited. */
struct holders {
	struct request_set requests;
	s64 all_busy_ns;
};

static s64 wait_of(const struct sample *s)
{
	return s->has_server && s->server.arrived != NONE ? s->phases[PHASE_SERVER_QUEUE] : 0;
}

static s64 middle_of_wait(const struct sample *s)
{
	return s->server.arrived + wait_of(s) / 2;
}

/* A thread counts as busy only until its reply is ready, so a full pool can look a little less. */
static bool is_full(const struct thread_pool *pool, s64 busy)
{
	return busy >= pool->threads - pool->threads / 4;
}

static void name_holders(struct incident *inc, const struct thread_pool *pool)
{
	struct holders *holders = xcalloc(1, sizeof(*holders));
	s64 ts = middle_of_wait(&inc->requests.worst);
	s64 until = TIME_MAX;
	s64 from = 0;

	for (size_t i = 0; i < pool->served.count && pool->served.at[i]->server.taken <= ts; i++) {
		const struct sample *s = pool->served.at[i];

		if (s->server.left <= ts)
			continue;
		request_set_add(&holders->requests, s, s->server.left - s->server.taken);
		from = s->server.taken;
		until = MIN(until, s->server.left);
	}
	holders->all_busy_ns = holders->requests.count ? until - from : NONE;
	inc->detail = holders;
	incident_peak(inc, PEAK_LIMIT, pool->threads);
}

static void file_waiters(struct incident *inc, const struct map *pools)
{
	bool queued = inc->requests.count >= MIN_WAITERS &&
		      inc->requests.time_ns >= inc->requests.trip_ns / 2;

	if (inc->requests.count && (queued || sample_is_slow(&inc->requests.worst))) {
		name_holders(inc, map_get(pools, inc->requests.worst.server.input));
		incident_file(inc, inc->covered / 2);
	}
	incident_init(inc, inc->peer, KIND_SERVER_THREADS, 0);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	struct samples samples = batch->by_sending;
	struct incident inc;

	incident_init(&inc, batch->peer, kind, 0);
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		const struct thread_pool *pool;
		s64 wait = wait_of(s);
		s64 busy;

		if (!wait || wait <= s->phases[PHASE_SERVER])
			continue;
		pool = map_get(batch->pools, s->server.input);
		busy = depth_at(&pool->busy, middle_of_wait(s));
		if (!is_full(pool, busy) && !(sample_is_slow(s) && wait >= s->phases[PHASE_WIRE]))
			continue;
		if (inc.requests.count && s->server.arrived > inc.end + inc.covered / 2)
			file_waiters(&inc, batch->pools);
		incident_add(&inc, s, s->server.arrived, wait);
		incident_peak(&inc, PEAK_BUSY, busy);
	}
	file_waiters(&inc, batch->pools);
}

static void say_holders(struct finding *f, const struct holders *holders, u64 threads)
{
	const struct request_set *set = &holders->requests;

	if (!set->count) {
		say(f, "None of the %s nfsd thread%s seen was running a request in this trace.",
		    COUNT(threads), PLURAL(threads));
		return;
	}
	say(f, "%s held ", REQUESTS(set));
	if (set->count < threads)
		say(f, "%s of the %s nfsd threads", COUNT(set->count), COUNT(threads));
	else if (threads <= 2)
		say(f, "%s", threads == 1 ? "the only nfsd thread" : "both nfsd threads");
	else
		say(f, "all %s nfsd threads", COUNT(threads));
	say(f, " seen for %s.", DURATION(holders->all_busy_ns));
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct sample *worst = &set->worst;
	const struct holders *holders = inc->detail;
	s64 threads = inc->peaks[PEAK_LIMIT];

	say_holders(f, holders, threads);
	say(f, "%s waited %s for a thread", REQUEST(worst), DURATION(set->worst_ns));
	if (!worst->unfinished)
		say(f, " and ran in %s", DURATION(worst->phases[PHASE_SERVER]));
	if (set->count > 1)
		say(f, "; %s more waited too", COUNT(set->count - 1));
	say(f, ".");

	cite_text(f, "culprit",
		  holders->requests.mixed_tasks ? NULL :
						  without_port_0(holders->requests.worst.sender));
	cite_number(f, "threads_seen", threads);
	cite_number(f, "threads_busy", inc->peaks[PEAK_BUSY]);
	cite_duration(f, "held_ns", holders->all_busy_ns);
	cite_duration(f, "service_ns", worst->unfinished ? NONE : worst->phases[PHASE_SERVER]);
	cite_number(f, "thread", nfsd_thread_of(worst));
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const struct holders *holders = inc->detail;
	s64 threads = inc->peaks[PEAK_LIMIT];

	if (inc->cause && incident_is(inc->cause, SERVER_WAITS))
		advise_cause_first(f, inc, "record again before you add threads");
	else if (inc->cause || (sample_is_slow(&inc->requests.worst) &&
				holders->all_busy_ns >= inc->requests.worst_ns / 2))
		advise(f, "Check the exported filesystem before adding threads.");
	else if (inc->peaks[PEAK_BUSY] >= threads - threads / 4)
		advise(f,
		       "Add nfsd threads (threads= in nfs.conf), if the storage can take more at once.");
	else
		advise(f,
		       "Check the server's CPU load, and whether the connection was stalled: threads seem to have been free.");
}

const struct rule server_threads_rule = {
	.name = "server_threads",
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.follows = { KIND(SLOW_SERVER) | KIND(STUCK), SERVER_WAITS },
	.fit = fit_on_server,
};
