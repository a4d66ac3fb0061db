// SPDX-License-Identifier: GPL-2.0
/* Slow round trips, and whether the network or the server is to blame. */
#include "analysis/explain/rules/common/slow_trip.h"

/*
 * A Send completes when the peer's adapter acknowledges it, whatever the
 * server's software is doing. A request with chunks crosses the network more
 * than once, so a quarter of its round trip is enough to blame the network.
 */
#define ACK_PART_FOR_WIRE 4
#define ACK_PART_FOR_SERVER 8

/*
 * Some Sends report no completion. Such a request gets the verdict of the others in its episode,
 * if one of those took at least this part of its round trip.
 */
#define WITNESS_PART 4

/* A kind that has less than this part of an episode's time is only jitter. */
#define STRAY_PART 10

/* Requests this many times quicker than a stall, and not during it, are a separate finding. */
#define LESSER_PART 20

struct verdict {
	enum kind blame;
	s64 longest; /* round trip among the requests that have that blame */
};

static bool is_split(const struct sample *s)
{
	return s->has_server && s->phases[PHASE_RTT] < s->trip / 2;
}

static enum kind own_blame(const struct sample *s)
{
	s64 wire = s->phases[PHASE_WIRE];
	s64 queue = s->phases[PHASE_SERVER_QUEUE];
	s64 server = s->phases[PHASE_SERVER];

	if (s->opaque)
		return KIND_UNEXPLAINED;
	if (is_split(s) && wire > queue + server)
		return KIND_SLOW_WIRE;
	if (is_split(s))
		return queue > server ? KIND_SERVER_THREADS : KIND_SLOW_SERVER;
	if (loss_explains_trip(s))
		return KIND_SLOW_WIRE;
	if (s->ack != NONE && s->ack >= s->trip / ACK_PART_FOR_WIRE)
		return KIND_SLOW_WIRE;
	if (s->ack != NONE && s->ack <= s->trip / ACK_PART_FOR_SERVER)
		return KIND_SLOW_SERVER;
	return KIND_SLOW_RTT;
}

static bool is_member(const struct sample *s, s64 variant)
{
	return variant == SLOW_ALWAYS ? sample_replied(s) && !sample_is_slow(s) : sample_is_slow(s);
}

/* The network or the server, if one has 75% of the time of the requests that can tell. */
static struct verdict common_verdict(struct samples samples, s64 variant)
{
	s64 longest[2] = { 0 };
	s64 time[2] = { 0 };
	bool wire;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];

		if (!is_member(s, variant) || own_blame(s) == KIND_SLOW_RTT || s->opaque ||
		    (!is_split(s) && s->ack == NONE))
			continue;
		wire = own_blame(s) == KIND_SLOW_WIRE;
		time[wire] = time_add(time[wire], s->trip);
		longest[wire] = MAX(longest[wire], s->trip);
	}
	wire = time[true] > time[false];
	if (!time[wire] || time[!wire] > (time[true] + time[false]) / 4)
		return (struct verdict){ KIND_SLOW_RTT, 0 };
	return (struct verdict){ wire ? KIND_SLOW_WIRE : KIND_SLOW_SERVER, longest[wire] };
}

enum kind usual_blame(struct samples samples)
{
	if (samples.at[samples.count / 2]->opaque)
		return KIND_UNEXPLAINED;
	return common_verdict(samples, SLOW_ALWAYS).blame;
}

void add_slow_trip(struct incident *inc, const struct sample *s)
{
	s64 ns = s->trip;
	s64 from = s->sent;

	if (is_split(s) && inc->kind == KIND_SLOW_WIRE) {
		ns = s->phases[PHASE_WIRE];
	} else if (is_split(s) && inc->kind == KIND_SLOW_SERVER) {
		ns = s->phases[PHASE_SERVER];
		from += s->phases[PHASE_SERVER_QUEUE];
	}
	incident_add(inc, s, from, ns);
	if (is_split(s)) {
		incident_sum(inc, SUM_JOINED, 1);
		incident_sum(inc, SUM_WIRE_NS, s->phases[PHASE_WIRE]);
		incident_sum(inc, SUM_SERVER_NS, s->trip - s->phases[PHASE_WIRE]);
	}
	if (s->ack != NONE) {
		incident_sum(inc, SUM_ACKED, 1);
		incident_sum(inc, SUM_ACK_NS, s->ack);
	}
}

static s64 variant_of(const struct sample *s, const struct sample *longest)
{
	bool beside = s->sent <= sample_reply_time(longest) &&
		      sample_reply_time(s) >= longest->sent;

	if (beside || s->trip >= longest->trip / LESSER_PART || wait_stands_out(s, s->trip))
		return SLOW_EPISODE;
	return SLOW_LESSER;
}

static void count_tail(struct incident *inc, struct samples samples)
{
	for (size_t i = 0; i < samples.count; i++) {
		if (!sample_replied(samples.at[i]))
			continue;
		incident_sum(inc, SUM_AMONG, 1);
		incident_sum(inc, SUM_AMONG_NS, samples.at[i]->trip);
	}
	inc->always_reported = true;
}

static void file_variant(struct samples samples, const struct sample *longest, enum kind kind,
			 s64 variant)
{
	struct verdict verdict = common_verdict(samples, SLOW_EPISODE);
	struct incident inc;
	u64 in_tail = 0;
	s64 all = 0;

	incident_init(&inc, longest->peer, kind, variant);
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		enum kind blame = own_blame(s);

		if (!sample_is_slow(s))
			continue;
		if (blame == KIND_SLOW_RTT && verdict.longest >= s->trip / WITNESS_PART)
			blame = verdict.blame;
		if (blame == kind && variant_of(s, longest) == variant) {
			add_slow_trip(&inc, s);
			in_tail += s->in_tail;
		}
		all = time_add(all, s->trip);
	}
	if (in_tail * 2 > inc.requests.count)
		count_tail(&inc, samples);
	if (inc.requests.count && (inc.requests.time_ns >= all / STRAY_PART ||
				   wait_stands_out(&inc.requests.worst, inc.requests.worst_ns)))
		incident_file(&inc, inc.covered / 2);
}

static void file_episode(struct samples samples, enum kind kind)
{
	const struct sample *longest = samples.at[0];

	for (size_t i = 1; i < samples.count; i++)
		if (sample_is_slow(samples.at[i]) && samples.at[i]->trip > longest->trip)
			longest = samples.at[i];
	file_variant(samples, longest, kind, SLOW_EPISODE);
	file_variant(samples, longest, kind, SLOW_LESSER);
}

static void file_slow_path(struct peer *peer, struct samples samples, enum kind kind)
{
	struct incident inc;

	incident_init(&inc, peer, kind, SLOW_ALWAYS);
	inc.always_reported = inc.permanent = true;
	for (size_t i = 0; i < samples.count; i++)
		if (is_member(samples.at[i], SLOW_ALWAYS))
			add_slow_trip(&inc, samples.at[i]);
	if (inc.requests.count)
		incident_file(&inc, TIME_MAX);
}

void find_slow_trips(const struct peer_batch *batch, enum kind kind)
{
	struct samples samples = batch->by_sending;
	struct samples episode = { 0 };
	s64 until = 0;

	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];

		if (!sample_is_slow(s))
			continue;
		if (episode.count && s->sent > until) {
			file_episode(episode, kind);
			episode.count = 0;
		}
		if (!episode.count)
			episode.at = &samples.at[i];
		episode.count = &samples.at[i + 1] - episode.at;
		until = MAX(until, s->run_end);
	}
	if (episode.count)
		file_episode(episode, kind);
	if (peer_always_slow(batch->peer) &&
	    kind == (peer_has_slow_path(batch->peer) ? usual_blame(samples) : KIND_UNEXPLAINED))
		file_slow_path(batch->peer, samples, kind);
}

static bool is_far_quicker(s64 ns, const struct sample *than)
{
	return ns != NONE && ns <= than->trip / 2;
}

/* The usual round trip of the worst request's class, if that is any better. */
static s64 usual_of(const struct incident *inc)
{
	s64 usual = inc->requests.worst.usual;

	return is_far_quicker(usual, &inc->requests.worst) ? usual : NONE;
}

static void say_episode(struct finding *f, const struct incident *inc, const char *where)
{
	const struct request_set *set = &inc->requests;
	const struct sample *worst = &set->worst;
	const struct peer *peer = inc->peer;

	if (is_split(worst) && where)
		say(f, "%s spent %s%s %s", REQUESTS(set), UP_TO(set), DURATION(set->worst_ns),
		    where);
	else if (worst->opaque)
		say(f, "%s took %s%s", REQUESTS(set), UP_TO(set), DURATION(set->worst_ns));
	else if (peer->is_server)
		say(f, "%s waited %s%s for the client's data to cross the network", REQUESTS(set),
		    UP_TO(set), DURATION(set->worst_ns));
	else
		say(f, "%s waited %s%s for a reply from %s", REQUESTS(set), UP_TO(set),
		    DURATION(set->worst_ns), peer_name(peer));

	if (usual_of(inc) != NONE && is_far_quicker(worst->class->fastest, worst))
		say(f, ", against a usual %s of %s",
		    peer->is_server || worst->opaque ? "time" : "round trip",
		    DURATION(usual_of(inc)));
	else if (is_far_quicker(peer->fastest, worst))
		say(f, ", where other requests take as little as %s", DURATION(peer->fastest));
	say(f, ".");
}

static void say_slow_path(struct finding *f, const struct incident *inc)
{
	say(f, "Every request to %s is slow: the quickest of %s took %s, and the mean is %s.",
	    peer_name(inc->peer), COUNT(inc->requests.count),
	    DURATION(inc->peer->fastest == NONE ? inc->peer->floor : inc->peer->fastest),
	    DURATION(mean_trip(inc)));
}

static bool is_scattered(const struct incident *inc)
{
	return inc->sums[SUM_AMONG] > (s64)inc->requests.count && inc->sums[SUM_AMONG_NS];
}

static s64 percent_of_time(const struct incident *inc)
{
	return MIN((s64)(100.0 * (double)inc->requests.trip_ns / (double)inc->sums[SUM_AMONG_NS]),
		   100);
}

static void say_pattern(struct finding *f, const struct incident *inc)
{
	if (is_scattered(inc))
		say(f, "They are scattered among %s requests, and hold %lld%% of their time.",
		    COUNT(inc->sums[SUM_AMONG]), (long long)percent_of_time(inc));
	else if (inc->requests.count > 1 && inc->peer->first_sent != NONE &&
		 inc->start <= inc->peer->first_sent && inc->episodes == 1)
		say(f,
		    "The first requests in the trace were already slow, so this lasted at least %s.",
		    DURATION(inc->end - inc->start));
}

void review_slow_trips(struct incident *inc)
{
	if (!inc->permanent)
		return;
	inc->is_note = !peer_has_slow_path(inc->peer);
	inc->hidden |= !peer_always_slow(inc->peer) ||
		       (inc->is_note && inc->kind != KIND_UNEXPLAINED);
}

void describe_slow_trips(struct finding *f, const struct incident *inc, const char *where)
{
	const struct sample *worst = &inc->requests.worst;
	const char *basis = inc->sums[SUM_JOINED] ? "server_capture" :
			    inc->sums[SUM_ACKED]  ? "send_completion" :
						    "retransmissions";

	if (inc->variant == SLOW_ALWAYS) {
		say_slow_path(f, inc);
	} else {
		say_episode(f, inc, where);
		say_pattern(f, inc);
	}

	cite_text(f, "pattern",
		  inc->variant == SLOW_ALWAYS ? "always" :
		  is_scattered(inc)	      ? "scattered" :
						"episode");
	cite_number(f, "percent_of_time", is_scattered(inc) ? percent_of_time(inc) : NONE);
	cite_text(f, "basis", inc->kind == KIND_SLOW_RTT || worst->opaque ? NULL : basis);
	cite_duration(f, "usual_rtt_ns", usual_of(inc));
	cite_duration(f, "min_rtt_ns", inc->peer->fastest);
	cite_duration(f, "mean_rtt_ns", mean_trip(inc));
	cite_duration(f, "mean_send_ack_ns", incident_mean(inc, SUM_ACK_NS, SUM_ACKED));
	cite_duration(f, "min_send_ack_ns", inc->peer->fastest_ack);
	cite_duration(f, "mean_wire_ns",
		      inc->peer->is_server ? NONE : incident_mean(inc, SUM_WIRE_NS, SUM_JOINED));
	cite_duration(f, "mean_server_ns", incident_mean(inc, SUM_SERVER_NS, SUM_JOINED));
	cite_number(f, "thread", nfsd_thread_of(worst));
}
