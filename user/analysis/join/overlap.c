// SPDX-License-Identifier: GPL-2.0
/*
 * Finds the inputs that show the same requests: one file given twice, a copy in
 * another format, or two captures of one machine that overlap. An input that
 * another contains is left out. Two that overlap in part are cut at the middle
 * of the overlap, so that each request is counted once.
 */
#include "analysis/join/join.h"
#include "decode/server_names.h"
#include "util/alloc.h"

/* Two tracers, or two kinds of event, stamp the same moment at most this far apart. */
#define SAME_TIME (200 * NS_PER_US)

/* Captures on different trace clocks must agree on this many requests. */
#define MIN_SAME_ON_OTHER_CLOCK 8

static bool is_near(s64 a, s64 b)
{
	return llabs(time_add(a, -b)) <= SAME_TIME;
}

static bool can_be_same(const struct xid_times *a, const struct xid_times *b)
{
	return a->xid == b->xid &&
	       (!a->peer->host || !b->peer->host || a->peer->host == b->peer->host) &&
	       (procs_agree(a->proc, b->proc) || procs_agree(b->proc, a->proc));
}

/*
 * How many requests the samples have at the same times, with @offset added to @a's;
 * 0 unless that is most of those they share. An @offset of NONE is set from the first.
 */
static size_t count_same(const struct xid_sample *a, const struct xid_sample *b, s64 *offset)
{
	size_t shared = 0, same = 0, first = 0;

	for (const struct xid_times *at = a->at; at < a->at + a->count; at++) {
		bool is_shared = false, is_same = false;

		first = sample_find(b, first, at->xid);
		for (size_t i = first; !is_same && i < b->count && b->at[i].xid == at->xid; i++) {
			if (!can_be_same(at, &b->at[i]))
				continue;
			if (*offset == NONE)
				*offset = time_add(b->at[i].until, -at->until);
			is_shared = true;
			is_same = is_near(time_add(at->until, *offset), b->at[i].until);
		}
		shared += is_shared;
		same += is_same;
	}
	return 2 * same > shared ? same : 0;
}

/* What to add to @a's times to get @b's, or NONE if they are not one machine's. */
static s64 offset_between(const struct survey *a, const struct survey *b, enum side side)
{
	s64 offset = 0;

	if (count_same(&a->samples[side], &b->samples[side], &offset))
		return 0;
	offset = NONE;
	if (strcmp(a->info.clock, b->info.clock) != 0 &&
	    count_same(&a->samples[side], &b->samples[side], &offset) >= MIN_SAME_ON_OTHER_CLOCK)
		return offset;
	return NONE;
}

static bool contains(struct period outer, struct period inner)
{
	return outer.from <= time_add(inner.from, SAME_TIME) &&
	       time_add(outer.until, SAME_TIME) >= inner.until;
}

static void leave_out(struct join_input *input, enum side side, const struct join_input *kept)
{
	input->shown[side].from = TIME_MAX;
	input->overlaps = kept;
}

static void cut(struct join_input *first, struct join_input *second, enum side side, s64 offset)
{
	s64 from = time_add(second->survey.spans[side].from, -offset);
	s64 middle = from + (first->survey.spans[side].until - from) / 2;

	first->shown[side].until = MIN(first->shown[side].until, middle);
	second->shown[side].from = MAX(second->shown[side].from, time_add(middle, offset));
	second->overlaps = first;
}

/* Of two that cover the same time, the one with more events is kept, or else @a. */
static void compare(struct join_input *a, struct join_input *b, enum side side)
{
	s64 offset = offset_between(&a->survey, &b->survey, side);
	struct period span_a = a->survey.spans[side];
	struct period span_b = b->survey.spans[side];

	if (offset == NONE || a->survey.info.timed != b->survey.info.timed)
		return;
	span_a = (struct period){ time_add(span_a.from, offset), time_add(span_a.until, offset) };
	if (contains(span_b, span_a) &&
	    (!contains(span_a, span_b) || b->survey.events > a->survey.events))
		leave_out(a, side, b);
	else if (contains(span_a, span_b))
		leave_out(b, side, a);
	else if (span_a.from < span_b.from)
		cut(a, b, side, offset);
	else
		cut(b, a, side, -offset);
}

static bool is_left_out(const struct join_input *input, enum side side)
{
	return input->shown[side].from == TIME_MAX;
}

/* Only the inputs that share a sampled XID are compared. */
static void compare_all(struct join *join, enum side side)
{
	struct join_input **compared_with = xcalloc(join->nr_inputs, sizeof(struct join_input *));
	struct map last_with_xid = { 0 };

	for (struct join_input *input = join->inputs; input < join->end; input++) {
		const struct xid_sample *sample = &input->survey.samples[side];

		for (size_t i = 0; i < sample->count && !is_left_out(input, side); i++) {
			struct join_input *other = map_get(&last_with_xid, sample->at[i].xid);

			if (!other || compared_with[other->index] == input ||
			    is_left_out(other, side))
				continue;
			compared_with[other->index] = input;
			compare(other, input, side);
		}
		for (size_t i = 0; i < sample->count && !is_left_out(input, side); i++)
			map_put(&last_with_xid, sample->at[i].xid, input);
	}
	map_clear(&last_with_xid, NULL);
	free(compared_with);
}

/* This needs no completed request, so it also finds the copy of a hang. */
static const struct join_input *find_original(const struct join_input *input)
{
	const struct survey *survey = &input->survey;

	for (const struct join_input *other = input->join->inputs; other < input; other++)
		if (survey->digest && other->survey.digest == survey->digest &&
		    other->survey.events == survey->events &&
		    llabs(other->survey.info.base_ns - survey->info.base_ns) <= NS_PER_US &&
		    !survey->samples[SIDE_CLIENT].count && !survey->samples[SIDE_SERVER].count)
			return other;
	return NULL;
}

/* CPU counters are its own, whoever else has its requests. */
static bool is_all_repeated(const struct join_input *input)
{
	const struct survey *survey = &input->survey;

	return input->overlaps && !survey->has_counters &&
	       (!survey->is_client || is_left_out(input, SIDE_CLIENT)) &&
	       (!survey->is_server || is_left_out(input, SIDE_SERVER));
}

void join_find_overlaps(struct join *join)
{
	for (struct join_input *input = join->inputs; input < join->end; input++) {
		const struct join_input *original = find_original(input);

		for (enum side side = 0; original && side < NR_SIDES; side++)
			leave_out(input, side, original);
	}
	for (enum side side = 0; side < NR_SIDES; side++)
		compare_all(join, side);
	for (struct join_input *input = join->inputs; input < join->end; input++)
		input->is_usable &= !is_all_repeated(input);
}
