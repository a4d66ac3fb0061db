// SPDX-License-Identifier: GPL-2.0
/* Compares the numbers of each key, and tells a change from noise. */
#include "analysis/diff/diff.h"
#include "util/alloc.h"

/* A change must be this many standard errors, and this share of the larger value. */
#define MIN_SIGMAS 3.0
#define MIN_CHANGE 0.1

/* A change of a phase must also be this share of the operation's mean time. */
#define MIN_PHASE_SHARE 0.02

/* Fewer values than this say nothing about their spread. */
#define MIN_SAMPLES 5

/* A value, and the range in which it might lie if the capture were made again. */
struct estimate {
	double value;
	double low;
	double high;
};

static const struct estimate unknown = { NAN, -INFINITY, INFINITY };

/* One key's rows. A side that lacks the key has an empty row. */
struct pair {
	struct diff *diff;
	struct change change;
	const struct stats_row *before;
	const struct stats_row *after;
	s64 before_ns;
	s64 after_ns;
};

static struct estimate around(double value, double error)
{
	return (struct estimate){ value, value - MIN_SIGMAS * error, value + MIN_SIGMAS * error };
}

/* @amount a second, brought by @count events that arrive at random. */
static struct estimate rate_of(s64 amount, u64 count, s64 span_ns)
{
	double each = count ? (double)amount / (double)count : 1;
	double seconds = (double)span_ns / NS_PER_S;

	if (span_ns <= 0 || amount == NONE)
		return unknown;
	return around((double)amount / seconds, each * sqrt((double)count + 1) / seconds);
}

static struct estimate share_of(u64 part, u64 whole)
{
	if (!whole)
		return unknown;
	return around((double)part / (double)whole, sqrt((double)part + 1) / (double)whole);
}

static struct estimate mean_of(double sum, double squares, u64 count)
{
	double mean = sum / (double)count;

	if (!count)
		return unknown;
	if (count < MIN_SAMPLES)
		return around(mean, INFINITY);
	return around(mean,
		      sqrt(fmax(squares / (double)count - mean * mean, 0) / (double)(count - 1)));
}

/* The mean time in @part, over all the operations that @total counts. */
static struct estimate mean_time(const struct histogram *part, const struct histogram *total)
{
	return mean_of(part ? (double)part->sum : 0, histogram_sum_of_squares(part),
		       total ? total->count : 0);
}

/* The range comes from ranks, so it holds for any shape of distribution. */
static struct estimate percentile_of(const struct histogram *times, unsigned int percent)
{
	double count = times ? (double)times->count : 0;
	double share = percent / 100.0;
	double ranks = MIN_SIGMAS * sqrt(count * share * (1 - share));
	double low = floor(count * share - ranks);
	double high = ceil(count * share + ranks);

	if (!times)
		return unknown;
	return (struct estimate){
		.value = (double)histogram_percentile(times, percent),
		.low = low < 1 ? 0 : (double)histogram_at_rank(times, (u64)low),
		.high = high > count ? INFINITY : (double)histogram_at_rank(times, (u64)high),
	};
}

/* A change of 1 in this measure stands for @cost ns of waiting. Returns NULL if there is none. */
static struct change *add(struct pair *pair, const char *measure, enum change_unit unit,
			  struct estimate before, struct estimate after, double cost)
{
	bool rose = after.value > before.value;
	double size = fabs(after.value - before.value);
	double error = rose ? hypot(before.high - before.value, after.value - after.low) :
			      hypot(before.value - before.low, after.high - after.value);
	struct change *change;

	if (isnan(size) || (before.value == 0 && after.value == 0))
		return NULL;
	change = APPEND(pair->diff->changes, pair->diff->nr_changes);
	*change = pair->change;
	change->measure = measure;
	change->unit = unit;
	change->before = before.value;
	change->after = after.value;
	change->is_noise = size <= error || size < MIN_CHANGE * fmax(before.value, after.value);
	change->weight = size * cost;
	return change;
}

static s64 bytes_of(const struct stats_counts *counts)
{
	if (counts->requests && counts->bytes_sent == NONE && counts->bytes_received == NONE)
		return NONE;
	return saturating_sum(MAX(counts->bytes_sent, 0), MAX(counts->bytes_received, 0));
}

static void compare_counts(struct pair *pair, double mean_ns)
{
	const struct stats_counts *a = &pair->before->counts;
	const struct stats_counts *b = &pair->after->counts;
	double most = (double)MAX(a->requests, b->requests);
	double seconds = (double)MIN(pair->before_ns, pair->after_ns) / NS_PER_S;
	double most_bytes = fmax((double)MAX(bytes_of(a), bytes_of(b)), 1);

	add(pair, "rate", UNIT_PER_SECOND, rate_of(stats_ended(a), stats_ended(a), pair->before_ns),
	    rate_of(stats_ended(b), stats_ended(b), pair->after_ns), seconds * mean_ns);
	if (a->requests && b->requests && !pair->change.of_calls)
		add(pair, "throughput", UNIT_BYTES_PER_SECOND,
		    rate_of(bytes_of(a), a->requests, pair->before_ns),
		    rate_of(bytes_of(b), b->requests, pair->after_ns),
		    seconds * mean_ns * most / most_bytes);
	add(pair, "unexpected_errors", UNIT_SHARE, share_of(a->unexpected_errors, a->requests),
	    share_of(b->unexpected_errors, b->requests), most * mean_ns);
	add(pair, "requests_per_call", UNIT_COUNT,
	    mean_of((double)a->children, a->children_squared, a->requests),
	    mean_of((double)b->children, b->children_squared, b->requests),
	    most * most * mean_ns / fmax((double)MAX(a->children, b->children), 1));
}

static void compare_times(struct pair *pair)
{
	const struct histogram *a = pair->before->total;
	const struct histogram *b = pair->after->total;
	double count = (double)MIN(a->count, b->count);
	double least = MIN_PHASE_SHARE * fmax(mean_time(a, a).value, mean_time(b, b).value);

	add(pair, "mean", UNIT_NS, mean_time(a, a), mean_time(b, b), count);
	add(pair, "p50", UNIT_NS, percentile_of(a, 50), percentile_of(b, 50), count / 2);
	add(pair, "p99", UNIT_NS, percentile_of(a, 99), percentile_of(b, 99), count / 100);
	for (enum phase phase = 0; phase < NR_PHASES; phase++) {
		struct change *change = add(pair, "phase", UNIT_NS,
					    mean_time(pair->before->phases[phase], a),
					    mean_time(pair->after->phases[phase], b), count);

		if (!change)
			continue;
		change->phase = phase_name(phase);
		change->is_noise |= fabs(change->after - change->before) < least;
	}
}

static void compare_rows(struct pair *pair)
{
	const struct histogram *a = pair->before->total;
	const struct histogram *b = pair->after->total;

	/* A slower request lowers the rate too. The quicker side's time keeps that from leading. */
	double mean_ns = fmin(mean_time(a, a).value, mean_time(b, b).value);

	pair->change.key = pair->before->key ? pair->before->key : pair->after->key;
	compare_counts(pair, isnan(mean_ns) ? 1 : mean_ns);
	if (a && b)
		compare_times(pair);
}

void diff_compare_tables(struct diff *diff, bool of_calls)
{
	static const struct stats_row empty;
	const struct diff_table *before = of_calls ? &diff->before->calls : &diff->before->requests;
	const struct diff_table *after = of_calls ? &diff->after->calls : &diff->after->requests;
	struct pair pair = {
		.diff = diff,
		.change = { .of_calls = of_calls, .by = &before->by },
		.before_ns = before->span_ns,
		.after_ns = after->span_ns,
	};
	struct map rows = { 0 };
	struct stats_row *row;
	u64 slot;

	for (size_t i = 0; i < after->nr_rows; i++) {
		stats_key_find(&after->by, after->rows[i]->key, &rows, &slot);
		map_put(&rows, slot, after->rows[i]);
	}
	for (size_t i = 0; i < before->nr_rows; i++) {
		row = stats_key_find(&after->by, before->rows[i]->key, &rows, &slot);
		pair.before = before->rows[i];
		pair.after = row ? map_remove(&rows, slot) : &empty;
		compare_rows(&pair);
	}
	pair.before = &empty;
	for (size_t pos = 0; (pair.after = map_next(&rows, &pos));)
		compare_rows(&pair);
	map_clear(&rows, NULL);
}
