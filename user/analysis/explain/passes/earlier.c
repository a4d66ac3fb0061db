// SPDX-License-Identifier: GPL-2.0
/*
 * What is usual is learnt from the requests so far. If a slowdown fills the first batch, it
 * looks usual. So each busy class keeps a total of the requests that it did not find slow.
 * If a later batch shows that the class can be far quicker, that total becomes an incident.
 */
#include "analysis/explain/rules/common/slow_trip.h"
#include "util/alloc.h"

#define MIN_REQUESTS 32

struct earlier_requests {
	struct incident incident;
	int level; /* the load of the latest of them */
	s64 usual; /* at that load, as it seemed then */
};

/* Either the usual has fallen, or the class goes on as before and is now found slow. */
static bool was_slow(const struct earlier_requests *earlier, struct samples class)
{
	const struct sample *first = class.at[0];
	s64 usual = baseline_usual(&first->class->baseline, earlier->level);

	return trip_is_suspect(first->peer, earlier->usual, usual) ||
	       (first->in_run && first->trip / 2 <= earlier->usual);
}

static void file_earlier(struct request_class *class)
{
	struct incident *inc = &class->earlier->incident;

	inc->requests.worst.usual = baseline_usual(&class->baseline, 0);
	incident_file(inc, inc->covered / 2);
	free(class->earlier);
	class->earlier = NULL;
}

static void remember(struct samples samples)
{
	const struct sample *middle = samples.at[samples.count / 2];
	struct request_class *class = middle->class;
	struct earlier_requests *earlier = class->earlier;

	if (!earlier) {
		earlier = class->earlier = xcalloc(1, sizeof(*earlier));
		incident_init(&earlier->incident, middle->peer, usual_blame(samples), SLOW_EPISODE);
	}
	earlier->level = middle->level;
	earlier->usual = baseline_usual(&class->baseline, middle->level);
	for (size_t i = 0; i < samples.count; i++)
		if (sample_replied(samples.at[i]) && !sample_is_slow(samples.at[i]))
			add_slow_trip(&earlier->incident, samples.at[i]);
}

void rejudge_earlier_requests(const struct peer_batch *batch)
{
	struct samples sorted = samples_by_class(batch->by_sending);

	for (struct samples rest = sorted; rest.count;) {
		struct samples samples = samples_next_class(&rest);
		struct request_class *class = samples.at[0]->class;

		if (class->earlier && class->earlier->incident.requests.count &&
		    was_slow(class->earlier, samples))
			file_earlier(class);
		if (batch->more_follow && (class->earlier || samples.count >= MIN_REQUESTS))
			remember(samples);
	}
	free(sorted.at);
}
