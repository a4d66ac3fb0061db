// SPDX-License-Identifier: GPL-2.0
/* Slow round trips, and whether the network or the server is to blame. */
#include "analysis/explain/baseline.h"
#include "analysis/explain/prose.h"
#include "analysis/explain/rules.h"

/*
 * A Send completes when the peer's adapter acknowledges it, whatever the
 * server's software is doing. A request with chunks crosses the network more
 * than once, so a quarter of its round trip is enough to blame the network.
 */
#define ACK_PART_FOR_WIRE 4
#define ACK_PART_FOR_SERVER 8

/* A request with no evidence shares the blame of others that were nearly as slow. */
#define WITNESS_PART 4

/* A blame with less of an episode's time is jitter within it. */
#define STRAY_PART 10

/* Requests that are this much quicker than a stall, and not beside it, are another story. */
#define LESSER_PART 20

/* The first four kinds of finding. */
#define NR_BLAMES (FINDING_SERVER_THREADS + 1)

struct verdict {
	enum finding_kind blame;
	s64 longest; /* round trip among the witnesses */
};

static s64 trip_of(const struct sample *s)
{
	return s->trip;
}

static bool is_split(const struct sample *s)
{
	return s->has_stay && s->phases[PHASE_RTT] < s->trip / 2;
}

static enum finding_kind own_blame(const struct sample *s)
{
	s64 wire = s->phases[PHASE_WIRE];
	s64 queue = s->phases[PHASE_SERVER_QUEUE];
	s64 server = s->phases[PHASE_SERVER];

	if (is_split(s) && wire > queue + server)
		return FINDING_SLOW_WIRE;
	if (is_split(s))
		return queue > server ? FINDING_SERVER_THREADS : FINDING_SLOW_SERVER;
	if (s->ack != NONE && s->ack >= s->trip / ACK_PART_FOR_WIRE)
		return FINDING_SLOW_WIRE;
	if (s->ack != NONE && s->ack <= s->trip / ACK_PART_FOR_SERVER)
		return FINDING_SLOW_SERVER;
	return FINDING_SLOW_RTT;
}

static bool is_member(const struct sample *s, s64 variant)
{
	return variant == SLOW_ALWAYS ? sample_replied(s) && !s->slow : s->slow;
}

/* The blame that has three quarters of the witnesses' time, if one has. */
static struct verdict hear_witnesses(struct samples samples, s64 variant)
{
	s64 longest[NR_BLAMES] = { 0 };
	s64 time[NR_BLAMES] = { 0 };
	s64 all;

	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		enum finding_kind blame = own_blame(s);

		if (!is_member(s, variant))
			continue;
		if (blame == FINDING_SERVER_THREADS)
			blame = FINDING_SLOW_SERVER;
		time[blame] = time_add(time[blame], s->trip);
		longest[blame] = MAX(longest[blame], s->trip);
	}
	all = time[FINDING_SLOW_WIRE] + time[FINDING_SLOW_SERVER];
	for (enum finding_kind blame = FINDING_SLOW_WIRE; blame <= FINDING_SLOW_SERVER; blame++)
		if (all && time[blame] >= all - all / 4)
			return (struct verdict){ blame, longest[blame] };
	return (struct verdict){ FINDING_SLOW_RTT, 0 };
}

static void add(struct incident *inc, const struct sample *s)
{
	s64 ns = s->trip;
	s64 from = s->sent;

	if (is_split(s) && inc->kind == FINDING_SLOW_WIRE) {
		ns = s->phases[PHASE_WIRE];
	} else if (is_split(s) && inc->kind == FINDING_SLOW_SERVER) {
		ns = s->phases[PHASE_SERVER];
		from += s->phases[PHASE_SERVER_QUEUE];
	}
	incident_add(inc, s, from, ns);
	if (is_split(s)) {
		incident_tally(inc, TALLY_JOINED, 1);
		incident_tally(inc, TALLY_WIRE_NS, s->phases[PHASE_WIRE]);
		incident_tally(inc, TALLY_SERVER_NS, s->trip - s->phases[PHASE_WIRE]);
	}
	if (s->ack != NONE) {
		incident_tally(inc, TALLY_ACKED, 1);
		incident_tally(inc, TALLY_ACK_NS, s->ack);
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

static void file_variant(struct ledger *ledger, struct samples samples,
			 const struct sample *longest, s64 variant)
{
	struct verdict verdict = hear_witnesses(samples, SLOW_EPISODE);
	struct incident parts[NR_BLAMES];
	s64 all = 0;

	for (enum finding_kind blame = 0; blame < NR_BLAMES; blame++)
		incident_init(&parts[blame], longest->peer, blame, variant);
	for (size_t i = 0; i < samples.count; i++) {
		const struct sample *s = samples.at[i];
		enum finding_kind blame = own_blame(s);

		if (!s->slow)
			continue;
		if (blame == FINDING_SLOW_RTT && verdict.longest >= s->trip / WITNESS_PART)
			blame = verdict.blame;
		if (variant_of(s, longest) == variant)
			add(&parts[blame], s);
		all = time_add(all, s->trip);
	}

	/* The wait for a thread has a rule of its own. */
	for (struct incident *inc = parts; inc < parts + FINDING_SERVER_THREADS; inc++)
		if (inc->crowd.count && (inc->crowd.time_ns >= all / STRAY_PART ||
					 wait_stands_out(&inc->crowd.worst, inc->crowd.worst_ns)))
			incident_file(ledger, inc, inc->covered / 2);
}

static void file_episode(struct ledger *ledger, struct samples samples)
{
	const struct sample *longest = samples.at[0];

	for (size_t i = 1; i < samples.count; i++)
		if (samples.at[i]->slow && samples.at[i]->trip > longest->trip)
			longest = samples.at[i];
	file_variant(ledger, samples, longest, SLOW_EPISODE);
	file_variant(ledger, samples, longest, SLOW_LESSER);
}

static void file_slow_path(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	struct incident inc;

	incident_init(&inc, peer, hear_witnesses(samples, SLOW_ALWAYS).blame, SLOW_ALWAYS);
	inc.always_reported = true;
	for (size_t i = 0; i < samples.count; i++)
		if (is_member(samples.at[i], SLOW_ALWAYS))
			add(&inc, samples.at[i]);
	if (inc.crowd.count)
		incident_file(ledger, &inc, TIME_MAX);
}

void find_slow_trips(struct ledger *ledger, struct peer *peer, struct samples samples)
{
	struct samples episode = { 0 };
	s64 until = 0;

	mark_slow_runs(samples, trip_of);
	for (size_t i = 0; i < samples.count; i++) {
		struct sample *s = samples.at[i];

		s->slow = s->run_end != NONE;
		if (!s->slow)
			continue;
		if (episode.count && s->sent > until) {
			file_episode(ledger, episode);
			episode.count = 0;
		}
		if (!episode.count)
			episode.at = &samples.at[i];
		episode.count = &samples.at[i + 1] - episode.at;
		until = MAX(until, s->run_end);
	}
	if (episode.count)
		file_episode(ledger, episode);
	if (peer_always_slow(peer))
		file_slow_path(ledger, peer, samples);
}

static bool is_far_quicker(s64 ns, const struct sample *than)
{
	return ns != NONE && ns <= than->trip / 2;
}

/* The usual round trip of the worst request's like, if that is any better. */
static s64 usual_of(const struct incident *inc)
{
	s64 usual = inc->crowd.worst.usual;

	return is_far_quicker(usual, &inc->crowd.worst) ? usual : NONE;
}

static void say_episode(struct finding *f, const struct incident *inc)
{
	const struct crowd *crowd = &inc->crowd;
	const struct sample *worst = &crowd->worst;
	const struct peer *peer = inc->peer;

	if (is_split(worst) && inc->kind == FINDING_SLOW_SERVER)
		say(f, "%s spent %s%s in nfsd%s%s", CROWD(crowd), UP_TO(crowd),
		    DURATION(crowd->worst_ns), peer->name ? " on " : "",
		    peer->name ? peer->name : "");
	else if (peer->is_server)
		say(f, "%s waited %s%s for the client's data to cross the network", CROWD(crowd),
		    UP_TO(crowd), DURATION(crowd->worst_ns));
	else if (is_split(worst) && inc->kind == FINDING_SLOW_WIRE)
		say(f, "%s spent %s%s on the network to and from %s", CROWD(crowd), UP_TO(crowd),
		    DURATION(crowd->worst_ns), peer_name(peer));
	else
		say(f, "%s waited %s%s for a reply from %s", CROWD(crowd), UP_TO(crowd),
		    DURATION(crowd->worst_ns), peer_name(peer));

	if (usual_of(inc) != NONE && is_far_quicker(worst->family->fastest, worst))
		say(f, ", against a usual %s of %s", peer->is_server ? "stay" : "round trip",
		    DURATION(usual_of(inc)));
	else if (is_far_quicker(peer->fastest, worst))
		say(f, ", where other requests take as little as %s", DURATION(peer->fastest));
	say(f, ".");
}

static void say_slow_path(struct finding *f, const struct incident *inc)
{
	say(f, "Every request to %s is slow: the quickest of %s took %s, and the mean is %s.",
	    peer_name(inc->peer), COUNT(inc->crowd.count), DURATION(inc->peer->fastest),
	    DURATION(incident_mean(inc, TALLY_TRIP_NS, TALLY_TRIPS)));
}

static void say_blame(struct finding *f, const struct incident *inc)
{
	const char *mean = inc->crowd.count == 1 ? "" : " on average";
	s64 ack = incident_mean(inc, TALLY_ACK_NS, TALLY_ACKED);
	s64 sends = inc->tally[TALLY_ACKED];

	if (inc->peer->is_server)
		return;
	if (inc->tally[TALLY_JOINED] && inc->kind == FINDING_SLOW_WIRE)
		say(f, "The server took only %s%s.",
		    DURATION(incident_mean(inc, TALLY_SERVER_NS, TALLY_JOINED)), mean);
	else if (inc->tally[TALLY_JOINED] && inc->kind == FINDING_SLOW_SERVER)
		say(f, "The network took only %s%s.",
		    DURATION(incident_mean(inc, TALLY_WIRE_NS, TALLY_JOINED)), mean);
	else if (sends && inc->kind == FINDING_SLOW_WIRE)
		say(f,
		    "The network is slow: %s Send%s took %s to be acknowledged, which needs no help from nfsd.",
		    NUMBER(sends), PLURAL(sends), DURATION(ack));
	else if (sends && inc->kind == FINDING_SLOW_SERVER)
		say(f,
		    "The server's adapter acknowledged %s Send%s in %s, so the time went to the server%s.",
		    NUMBER(sends), PLURAL(sends), DURATION(ack),
		    inc->crowd.worst.weight > 1 ? ", or to moving the data" : ", not the network");
	else if (sends || inc->tally[TALLY_JOINED])
		say(f, "Neither the network nor the server accounts for most of that.");
	else if (inc->peer->transport > XPRT_TRACE_TRANSPORT_RDMA)
		say(f, "On a socket, the client's trace cannot tell the network from the server.");
	else
		say(f,
		    "No Send completion was seen for %s, so this trace cannot tell the network from the server.",
		    inc->crowd.count == 1 ? "it" : "them");
}

static void advise_slow(struct finding *f, const struct incident *inc)
{
	if (inc->kind == FINDING_SLOW_WIRE)
		advise(f, "Check the path to %s for %s.",
		       inc->peer->is_server ? "the client" : peer_name(inc->peer),
		       inc->variant == SLOW_ALWAYS ?
			       "its distance and routing; on a long path only more or larger requests in flight help" :
			       "congestion, pause frames and dropped packets");
	else if (inc->kind == FINDING_SLOW_SERVER && inc->tally[TALLY_JOINED])
		advise(f, "Check the exported filesystem and its storage%s.",
		       inc->has_effects ? " before adding threads or raising limits" : "");
	else if (inc->tally[TALLY_JOINED] * 2 > (s64)inc->crowd.count)
		advise(f,
		       "Check both the path and the server; trace-reader stats gives each phase's share.");
	else
		advise_server_capture(f);
}

void describe_slow_trips(struct finding *f, const struct incident *inc)
{
	const struct sample *worst = &inc->crowd.worst;
	const char *basis = inc->tally[TALLY_JOINED] ? "server_capture" : "send_completion";

	if (inc->variant == SLOW_ALWAYS)
		say_slow_path(f, inc);
	else
		say_episode(f, inc);
	say_blame(f, inc);
	advise_slow(f, inc);

	cite_text(f, "pattern", inc->variant == SLOW_ALWAYS ? "always" : "episode");
	cite_text(f, "basis", inc->kind == FINDING_SLOW_RTT ? NULL : basis);
	cite_duration(f, "usual_rtt_ns", usual_of(inc));
	cite_duration(f, "min_rtt_ns", inc->peer->fastest);
	cite_duration(f, "mean_rtt_ns", incident_mean(inc, TALLY_TRIP_NS, TALLY_TRIPS));
	cite_duration(f, "mean_send_ack_ns", incident_mean(inc, TALLY_ACK_NS, TALLY_ACKED));
	cite_duration(f, "min_send_ack_ns", inc->peer->fastest_ack);
	cite_duration(f, "mean_wire_ns",
		      inc->peer->is_server ? NONE :
					     incident_mean(inc, TALLY_WIRE_NS, TALLY_JOINED));
	cite_duration(f, "mean_server_ns", incident_mean(inc, TALLY_SERVER_NS, TALLY_JOINED));
	cite_number(f, "thread", worst->has_stay ? worst->stay.thread : NONE);
}
