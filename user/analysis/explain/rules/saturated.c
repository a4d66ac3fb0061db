// SPDX-License-Identifier: GPL-2.0
/*
 * Requests queue on the client, and the round trip has grown with the number in flight. So they
 * queue beyond the client too: the network or the server is as busy as it can be.
 */
#include "analysis/explain/rules/common/full_limit.h"

#define MIN_WAITERS 8

/* Half of the round trip is then queueing. A slow path has more jitter, so it needs more. */
#define SATURATED_STRETCH (2 * NO_STRETCH)
#define SLOW_PATH_MARGIN 2

enum {
	SUM_STRETCHES,
	SUM_FASTEST_NS, /* the quickest round trip of each request's class */
	SUM_FULL_NS, /* how long the queue was full */
	SUM_SENT, /* the requests sent in that time */
	SUM_BYTES,
};

static bool waited(const struct sample *s)
{
	return waited_in(s, PHASE_CREDIT) || waited_in(s, PHASE_BACKLOG) ||
	       waited_in(s, PHASE_SESSION) || waited_in(s, PHASE_QUEUE);
}

/* While the queue is full, one request is sent for each reply. */
static void measure_throughput(struct incident *inc, struct samples samples)
{
	s64 from = samples.at[0]->start;
	s64 until = from;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (!sample_replied(s))
			continue;
		until = MAX(until, s->sent);
		incident_sum(inc, SUM_SENT, 1);
		incident_sum(inc, SUM_BYTES, s->bytes);
	}
	incident_sum(inc, SUM_FULL_NS, until - from);
}

static void file_episode(struct incident *inc, struct samples samples)
{
	s64 enough = (s64)SATURATED_STRETCH *
		     (peer_has_slow_path(inc->peer) ? SLOW_PATH_MARGIN : 1);
	s64 count = (s64)inc->requests.count;

	if (count < MIN_WAITERS || inc->sums[SUM_STRETCHES] / count < enough)
		return;
	measure_throughput(inc, samples);
	inc->is_note = true;
	incident_file(inc, inc->covered / 2);
}

static void add(struct incident *inc, const struct sample *s)
{
	incident_cover(inc, s->start, s->end);
	if (stretch_of(s) == NONE)
		return;
	request_set_add(&inc->requests, s, s->trip - s->class->fastest);
	incident_sum(inc, SUM_STRETCHES, stretch_of(s));
	incident_sum(inc, SUM_FASTEST_NS, s->class->fastest);
}

static void find(const struct peer_batch *batch, enum kind kind)
{
	struct samples samples = batch->by_start;
	struct samples episode = { 0 };
	struct incident inc;

	for (size_t i = 0; !batch->peer->is_server && i < samples.count; i++) {
		if (!waited(samples.at[i]))
			continue;
		if (episode.count && samples.at[i]->start > inc.end) {
			file_episode(&inc, episode);
			episode.count = 0;
		}
		if (!episode.count) {
			incident_init(&inc, batch->peer, kind, 0);
			episode.at = &samples.at[i];
		}
		episode.count = &samples.at[i + 1] - episode.at;
		add(&inc, samples.at[i]);
	}
	if (episode.count)
		file_episode(&inc, episode);
}

static s64 per_second(const struct incident *inc, int sum)
{
	double rate = (double)inc->sums[sum] * NS_PER_S / (double)MAX(inc->sums[SUM_FULL_NS], 1);

	return (s64)MIN(rate, (double)TIME_MAX);
}

static void describe(struct finding *f, const struct incident *inc)
{
	s64 fastest = inc->sums[SUM_FASTEST_NS] / (s64)inc->requests.count;
	s64 bytes = inc->sums[SUM_BYTES] ? per_second(inc, SUM_BYTES) : NONE;
	s64 requests = per_second(inc, SUM_SENT);

	say(f, "Nothing is broken, but the path to %s is as busy as it can be, at ",
	    peer_name(inc->peer));
	if (bytes != NONE)
		say(f, "%.1f MB/s and ", (double)bytes / 1e6);
	say(f, "%s request%s a second%s.", COUNT(requests), PLURAL(requests),
	    inc->nr_inputs > 1 ? " for each client" : "");
	say(f,
	    "A round trip takes %s at best and %s under this load, so more slots or credits would only move the queue to the network or the server.",
	    DURATION(fastest), DURATION(mean_trip(inc)));

	cite_number(f, "bytes_per_s", bytes);
	cite_number(f, "requests_per_s", requests);
	cite_duration(f, "unloaded_rtt_ns", fastest);
	cite_duration(f, "loaded_rtt_ns", mean_trip(inc));
}

static void next_step(struct finding *f, const struct incident *inc)
{
	advise(f,
	       "If you need more, compare that rate with the speed of the link and of the server's storage.");
	if (!inc->peer->is_joined)
		advise_server_capture(f);
}

/* It is only worth saying of a queue that has no other cause. */
static void review(struct incident *inc)
{
	inc->hidden = !inc->has_effects;
}

const struct rule saturated_rule = {
	.name = "saturated",
	.find = find,
	.describe = describe,
	.next_step = next_step,
	.review = review,
};
