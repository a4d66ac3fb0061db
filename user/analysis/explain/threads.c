// SPDX-License-Identifier: GPL-2.0
/* Requests that waited for one of the server's threads, and what held those. */
#include "analysis/explain/depth.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"
#include "util/alloc.h"

#define MIN_WAITERS 8

/* One server's threads. */
struct pool {
	struct depth busy;
	struct samples stays; /* in the order in which they were taken */
	s64 threads;
};

struct pools {
	struct map by_input;
};

static int by_taking(const void *a, const void *b)
{
	s64 left = (*(struct sample *const *)a)->stay.taken;
	s64 right = (*(struct sample *const *)b)->stay.taken;

	return (left > right) - (left < right);
}

static void pool_add(struct pool *pool, struct sample *s)
{
	pool->threads = MAX(pool->threads, s->stay.threads);
	if (s->stay.taken == NONE || s->stay.left <= s->stay.taken)
		return;
	depth_add(&pool->busy, s->stay.taken, s->stay.left);
	pool->stays.at = array_grow(pool->stays.at, pool->stays.count, sizeof(struct sample *));
	pool->stays.at[pool->stays.count++] = s;
}

struct pools *pools_create(struct samples stays)
{
	struct pools *pools = xcalloc(1, sizeof(*pools));
	struct pool *pool;

	for (size_t i = 0; i < stays.count; i++) {
		pool = map_get(&pools->by_input, stays.at[i]->stay.input);
		if (!pool) {
			pool = xcalloc(1, sizeof(*pool));
			map_put(&pools->by_input, stays.at[i]->stay.input, pool);
		}
		pool_add(pool, stays.at[i]);
	}
	for (size_t pos = 0; (pool = map_next(&pools->by_input, &pos));) {
		depth_sort(&pool->busy);
		if (pool->stays.count)
			qsort(pool->stays.at, pool->stays.count, sizeof(struct sample *),
			      by_taking);
	}
	return pools;
}

static void pool_free(void *data)
{
	struct pool *pool = data;

	depth_clear(&pool->busy);
	free(pool->stays.at);
	free(pool);
}

void pools_destroy(struct pools *pools)
{
	map_clear(&pools->by_input, pool_free);
	free(pools);
}

static s64 wait_of(const struct sample *s)
{
	return s->has_stay && s->stay.arrived != NONE ? s->phases[PHASE_SERVER_QUEUE] : 0;
}

static s64 middle_of_wait(const struct sample *s)
{
	return s->stay.arrived + wait_of(s) / 2;
}

/* A thread counts as busy only until its reply is ready, so a full pool can look a little less. */
static bool is_full(const struct pool *pool, s64 busy)
{
	return busy >= pool->threads - pool->threads / 4;
}

static void name_holders(struct incident *inc, const struct pool *pool)
{
	s64 ts = middle_of_wait(&inc->crowd.worst);
	s64 until = TIME_MAX;
	s64 from = 0;

	for (size_t i = 0; i < pool->stays.count && pool->stays.at[i]->stay.taken <= ts; i++) {
		const struct sample *s = pool->stays.at[i];

		if (s->stay.left <= ts)
			continue;
		crowd_add(&inc->holders.crowd, s, s->stay.left - s->stay.taken);
		from = s->stay.taken;
		until = MIN(until, s->stay.left);
	}
	inc->holders.all_busy_ns = inc->holders.crowd.count ? until - from : NONE;
	incident_tally(inc, TALLY_LIMIT, pool->threads);
}

static void file_waiters(struct ledger *ledger, struct incident *inc, struct pools *pools)
{
	bool queued = inc->crowd.count >= MIN_WAITERS &&
		      inc->crowd.time_ns >= inc->tally[TALLY_TRIP_NS] / 2;

	if (inc->crowd.count && (queued || inc->crowd.worst.slow)) {
		name_holders(inc, map_get(&pools->by_input, inc->crowd.worst.stay.input));
		incident_file(ledger, inc, inc->covered / 2);
	}
	incident_init(inc, inc->peer, FINDING_SERVER_THREADS, 0);
}

void find_busy_threads(struct ledger *ledger, struct peer *peer, struct samples samples,
		       struct pools *pools)
{
	struct incident inc;

	incident_init(&inc, peer, FINDING_SERVER_THREADS, 0);
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		const struct pool *pool;
		s64 wait = wait_of(s);
		s64 busy;

		if (!wait || wait <= s->phases[PHASE_SERVER])
			continue;
		pool = map_get(&pools->by_input, s->stay.input);
		busy = depth_at(&pool->busy, middle_of_wait(s));
		if (!is_full(pool, busy) && !(s->slow && wait >= s->phases[PHASE_WIRE]))
			continue;
		if (inc.crowd.count && s->stay.arrived > inc.end + inc.covered / 2)
			file_waiters(ledger, &inc, pools);
		incident_add(&inc, s, s->stay.arrived, wait);
		incident_tally(&inc, TALLY_BUSY, busy);
	}
	file_waiters(ledger, &inc, pools);
}

static void say_holders(struct finding *f, const struct incident *inc)
{
	const struct crowd *holders = &inc->holders.crowd;
	u64 threads = inc->tally[TALLY_LIMIT];

	if (!holders->count)
		say(f, "None of the %s nfsd thread%s seen was running a request in this trace.",
		    COUNT(threads), PLURAL(threads));
	else if (holders->count < threads)
		say(f, "%s held %s of the %s nfsd threads seen for %s.", CROWD(holders),
		    COUNT(holders->count), COUNT(threads), DURATION(inc->holders.all_busy_ns));
	else if (threads == 1)
		say(f, "%s held the only nfsd thread seen for %s.", CROWD(holders),
		    DURATION(inc->holders.all_busy_ns));
	else if (threads == 2)
		say(f, "%s held both nfsd threads seen for %s.", CROWD(holders),
		    DURATION(inc->holders.all_busy_ns));
	else
		say(f, "%s held all %s nfsd threads seen for %s.", CROWD(holders), COUNT(threads),
		    DURATION(inc->holders.all_busy_ns));
}

void describe_busy_threads(struct finding *f, const struct incident *inc)
{
	const struct crowd *crowd = &inc->crowd;
	const struct sample *worst = &crowd->worst;
	s64 threads = inc->tally[TALLY_LIMIT];

	say_holders(f, inc);
	say(f, "%s waited %s for a thread", REQUEST(worst), DURATION(crowd->worst_ns));
	if (!worst->unfinished)
		say(f, " and ran in %s", DURATION(worst->phases[PHASE_SERVER]));
	if (crowd->count > 1)
		say(f, "; %s more waited too", COUNT(crowd->count - 1));
	say(f, ".");

	if (inc->cause || (worst->slow && inc->holders.all_busy_ns >= crowd->worst_ns / 2))
		advise(f, "Check the exported filesystem before adding threads.");
	else if (inc->tally[TALLY_BUSY] >= threads - threads / 4)
		advise(f,
		       "Add nfsd threads (threads= in nfs.conf), if the storage can take more at once.");
	else
		advise(f,
		       "Threads seem to have been free: check the server's CPU load, and whether the connection was stalled.");

	cite_number(f, "threads_seen", threads);
	cite_number(f, "threads_busy", inc->tally[TALLY_BUSY]);
	cite_duration(f, "held_ns", inc->holders.all_busy_ns);
	cite_duration(f, "service_ns", worst->unfinished ? NONE : worst->phases[PHASE_SERVER]);
	cite_number(f, "thread", worst->stay.thread);
}
