// SPDX-License-Identifier: GPL-2.0
/* A process whose time goes to many quick requests about names and attributes, one at a time. */
#include <errno.h>

#include "analysis/explain/rule.h"
#include "source/traced_host.h"
#include "util/alloc.h"
#include "util/span.h"

#define MIN_REQUESTS 100
#define MAX_THREADS 1024

/* They must take this part of the time from the first to the last, and at least NOTICEABLE. */
#define BUSY_PART 3

/* A longer pause ends a series. */
#define MAX_PAUSE NS_PER_S

/* A variant is the purpose that most of the requests have. */
enum {
	SUM_ATTRIBUTES,
	SUM_LOOKUPS,
	SUM_MISSES, /* lookups of names that do not exist */
	SUM_FILES,
	SUM_DATA,
	SUM_CALLS,
	SUM_IN_CALLS, /* requests */
};

struct series {
	struct incident inc;
	u64 last_call;
};

static s64 main_purpose(const struct incident *inc)
{
	s64 count = (s64)inc->requests.count;

	if (inc->sums[SUM_MISSES] * 3 >= count)
		return PURPOSE_LOOKUP;
	if ((inc->sums[SUM_ATTRIBUTES] + inc->sums[SUM_LOOKUPS]) * 3 >= count * 2)
		return PURPOSE_ATTRIBUTES;
	return PURPOSE_OPEN;
}

static void end_series(struct incident *inc)
{
	const struct request_set *set = &inc->requests;

	if (set->count >= MIN_REQUESTS && inc->sums[SUM_DATA] * 2 < (s64)set->count &&
	    inc->covered >= NOTICEABLE && inc->covered >= (inc->end - inc->start) / BUSY_PART &&
	    set->time_ns / 2 <= inc->covered) {
		inc->variant = main_purpose(inc);
		inc->is_note = true;
		incident_file(inc, MAX_PAUSE);
	}
	incident_init(inc, inc->peer, inc->kind, 0);
}

static void end_and_free(void *data)
{
	end_series(&((struct series *)data)->inc);
	free(data);
}

static void add(struct series *series, const struct sample *s)
{
	enum purpose purpose = s->class->purpose;
	struct incident *inc = &series->inc;

	if (inc->requests.count && s->start - inc->end > MAX_PAUSE)
		end_series(inc);
	incident_add(inc, s, s->start, s->end - s->start);
	inc->sums[SUM_ATTRIBUTES] += purpose == PURPOSE_ATTRIBUTES;
	inc->sums[SUM_LOOKUPS] += purpose == PURPOSE_LOOKUP;
	inc->sums[SUM_MISSES] += s->status == -ENOENT;
	inc->sums[SUM_FILES] += purpose == PURPOSE_OPEN && !s->status;
	inc->sums[SUM_DATA] += purpose == PURPOSE_DATA;
	inc->sums[SUM_CALLS] += s->caller.call_id && s->caller.call_id != series->last_call;
	inc->sums[SUM_IN_CALLS] += s->caller.call_id != 0;
	series->last_call = s->caller.call_id;
}

static bool is_quick(const struct sample *s)
{
	return s->pid && s->proc && !s->slow && !s->unfinished && !s->in_outage && !s->is_retried &&
	       s->service == SERVICE_OTHER;
}

/* A series begins with a request that is not for data, so plain I/O costs only a lookup here. */
static void find(const struct peer_batch *batch, enum kind kind)
{
	struct map by_thread = { 0 };

	for (size_t i = 0; i < batch->by_start.count; i++) {
		const struct sample *s = batch->by_start.at[i];
		struct series *series = is_quick(s) ? map_get(&by_thread, s->pid) : NULL;

		if (!series && is_quick(s) && s->class->purpose != PURPOSE_DATA &&
		    by_thread.count < MAX_THREADS) {
			series = xcalloc(1, sizeof(*series));
			incident_init(&series->inc, batch->peer, kind, 0);
			map_put(&by_thread, s->pid, series);
		}
		if (series)
			add(series, s);
	}
	map_clear(&by_thread, end_and_free);
}

static bool has_option(struct span options, const char *option)
{
	while (options.len)
		if (span_is(span_take(&options, ','), option))
			return true;
	return false;
}

/* An option that turns a cache off, on the requests' mount or on the only mount that there is. */
static const char *uncached_option(const struct incident *inc)
{
	static const char *const options[] = { "noac", "acregmax=0", "acdirmax=0",
					       "lookupcache=none", "lookupcache=pos" };
	const struct analysis *analysis = inc->peer->analysis;
	const char *mount = inc->requests.worst.caller.mount;

	for (size_t i = 0; !inc->peer->input && i < analysis->nr_mounts; i++) {
		struct mount_parts parts = mount_parts_of(analysis->mounts[i]);

		if (mount ? !span_is(parts.dir, mount) : analysis->nr_mounts > 1)
			continue;
		for (size_t j = 0; j < ARRAY_SIZE(options); j++)
			if (has_option(parts.options, options[j]))
				return options[j];
	}
	return NULL;
}

static void say_ratio(struct finding *f, s64 requests, s64 count, const char *each)
{
	say(f, "That is %.1f requests for each %s.", (double)requests / (double)count, each);
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const char *option = uncached_option(inc);
	s64 count = (s64)set->count;

	say(f, "%s were sent one after another. Each took only %s, but together they took %s.",
	    REQUESTS(set), DURATION(set->time_ns / count), DURATION(set->time_ns));
	if (inc->variant == PURPOSE_OPEN && inc->sums[SUM_FILES])
		say_ratio(f, count, inc->sums[SUM_FILES],
			  "file that was opened, created or removed");
	else if (inc->sums[SUM_CALLS] && inc->peer->analysis->has_exact_calls)
		say_ratio(f, inc->sums[SUM_IN_CALLS], inc->sums[SUM_CALLS], "call");
	if (inc->variant == PURPOSE_LOOKUP)
		say(f, "Of these, %s looked for names that do not exist.",
		    COUNT(inc->sums[SUM_MISSES]));
	if (option)
		say(f, "The mount option %s makes the client ask the server every time.", option);
	else if (inc->variant == PURPOSE_ATTRIBUTES)
		say(f, "Most of them check names and attributes.");

	cite_duration(f, "mean_ns", set->time_ns / count);
	cite_number(f, "calls", inc->sums[SUM_CALLS] ? inc->sums[SUM_CALLS] : NONE);
	cite_number(f, "files", inc->sums[SUM_FILES]);
	cite_number(f, "misses", inc->sums[SUM_MISSES]);
	cite_text(f, "mount_option", option);
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (uncached_option(inc))
		advise(f, "Mount without %s, unless the work depends on it.", uncached_option(inc));
	else if (inc->variant == PURPOSE_LOOKUP)
		advise(f,
		       "Take NFS directories out of the program's search paths, or put them last.");
	else if (inc->variant == PURPOSE_ATTRIBUTES)
		advise(f,
		       "Check the mount for noac or a low actimeo, and the program for checking the same files again and again.");
	else
		advise(f,
		       "Use fewer and larger files, work on several at once, or do this work on a local disk.");
}

const struct rule chatty_rule = {
	.name = "chatty",
	.names_callers = true,
	.find = find,
	.describe = describe,
	.next_step = next_step,
};
