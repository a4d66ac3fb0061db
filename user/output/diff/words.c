// SPDX-License-Identifier: GPL-2.0
#include "output/diff/diff_output.h"
#include "output/host.h"
#include "output/stats/stats.h"
#include "util/append.h"

static struct short_text format_value(double value, enum change_unit unit)
{
	s64 whole = (s64)fmin(value, 1e18);
	struct short_text result = { "" };

	if (unit == UNIT_NS)
		return format_duration(whole);
	if (unit == UNIT_BYTES_PER_SECOND)
		APPEND_TEXT(result.text, "%s/s", BYTES(whole));
	else if (unit == UNIT_SHARE)
		APPEND_TEXT(result.text, "%.2f%%", 100 * value);
	else
		APPEND_TEXT(result.text, "%.*f%s", value < 10 ? 2 : 1, value,
			    unit == UNIT_PER_SECOND ? "/s" : "");
	return result;
}

static struct short_text format_ratio(double before, double after)
{
	struct short_text result = { "" };

	if (before == 0 || after == 0)
		APPEND_TEXT(result.text, "%s", after == 0 ? "gone" : "new");
	else if (after >= 2 * before)
		APPEND_TEXT(result.text, "%.1f times", after / before);
	else
		APPEND_TEXT(result.text, "%+.0f%%", trunc(100 * (after / before - 1)));
	return result;
}

struct change_words change_words(const struct change *change)
{
	struct change_words words = {
		.before = format_value(change->before, change->unit),
		.after = format_value(change->after, change->unit),
		.ratio = format_ratio(change->before, change->after),
	};

	for (unsigned int i = 0; i < change->by->count; i++)
		APPEND_TEXT(words.what, "%s%s", i ? " " : "",
			    stats_label(change->by, change->key, i).text);
	APPEND_TEXT(words.what, "%s", change->of_calls ? " calls" : "");
	if (change->phase) {
		APPEND_TEXT(words.measure, "mean in %s", change->phase);
		return words;
	}
	for (const char *c = change->measure; *c; c++)
		APPEND_TEXT(words.measure, "%c", *c == '_' ? ' ' : *c);
	return words;
}

struct phrase side_words(const struct diff_side *side)
{
	struct phrase words = { "" };

	APPEND_TEXT(words.text, "%s request%s", COUNT(side->requests.count),
		    PLURAL(side->requests.count));
	if (side->calls.count)
		APPEND_TEXT(words.text, " and %s call%s", COUNT(side->calls.count),
			    PLURAL(side->calls.count));
	if (side->requests.span_ns != NONE)
		APPEND_TEXT(words.text, " in %s", DURATION(side->requests.span_ns));
	if (*side->info.host)
		APPEND_TEXT(words.text, ", host %s", side->info.host);
	if (*side->info.kernel)
		APPEND_TEXT(words.text, ", kernel %s", side->info.kernel);
	if (*format_start_date(&side->info).text)
		APPEND_TEXT(words.text, ", from %s", format_start_date(&side->info).text);
	return words;
}

struct phrase mount_change_words(const struct mount_change *change)
{
	struct span before = change->before;
	struct span after = change->after;
	struct phrase words = { "" };

	APPEND_TEXT(words.text, "%.*s: ", (int)change->mount.len, change->mount.ptr);
	if (before.len && after.len)
		APPEND_TEXT(words.text, "%.*s became %.*s", (int)before.len, before.ptr,
			    (int)after.len, after.ptr);
	else if (after.len)
		APPEND_TEXT(words.text, "%.*s is new", (int)after.len, after.ptr);
	else
		APPEND_TEXT(words.text, "%.*s is gone", (int)before.len, before.ptr);
	return words;
}

const char *finding_change_word(const struct finding_change *change)
{
	if (change->before && change->after)
		return "both";
	return change->after ? "new" : "gone";
}

static bool has_phase(const struct diff_table *table, enum phase phase)
{
	for (size_t i = 0; i < table->nr_rows; i++)
		if (table->rows[i]->phases[phase])
			return true;
	return false;
}

const char *diff_caveat(const struct diff *diff, unsigned int i)
{
	const struct diff_side *a = diff->before;
	const struct diff_side *b = diff->after;
	const struct {
		bool holds;
		const char *text;
	} caveats[] = {
		{ !a->requests.count || !b->requests.count,
		  "A capture has no request, so there are no numbers to compare." },
		{ a->summary.losses || b->summary.losses,
		  "A capture lost events, so its rates may be too low." },
		{ a->summary.unfinished || b->summary.unfinished,
		  "Some requests had not ended. They are in neither the rates nor the times." },
		{ a->overview.unjudged || b->overview.unjudged,
		  "Some requests could not be judged, so a finding may be missing on one side." },
		{ a->requests.overflowed || b->requests.overflowed,
		  "There are too many keys, so a light one may wrongly seem new or gone." },
		{ !a->calls.count != !b->calls.count,
		  "Only one capture has calls, so calls are not compared." },
		{ !a->info.nr_mounts != !b->info.nr_mounts,
		  "Only one capture lists its mounts, so their options are not compared." },
		{ has_phase(&a->requests, PHASE_SERVER) != has_phase(&b->requests, PHASE_SERVER),
		  "Only one capture has a server's events, so their phases differ for that reason." },
	};

	for (size_t at = 0; at < ARRAY_SIZE(caveats); at++)
		if (caveats[at].holds && !i--)
			return caveats[at].text;
	return NULL;
}
