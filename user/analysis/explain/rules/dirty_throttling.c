// SPDX-License-Identifier: GPL-2.0
/* Writers that the kernel held back because too much of their data was waiting to be written. */
#include "analysis/explain/rules/common/call_wait.h"

static void find_in_call(const struct call_sample *call, enum kind kind)
{
	if (call_time(call, PHASE_THROTTLE))
		file_call_wait(call, kind, 0, call_time(call, PHASE_THROTTLE));
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_call_wait(f, inc, "because the client had reached its limit of dirty pages.");
	if (inc->is_note)
		say(f, "The writer only runs at the speed of the path.");
	else if (inc->cause)
		say(f, "Its pages were written back slowly at that time.");
	else
		say(f,
		    "Their writing was no slower than usual, so the limit itself held the writer back.");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	if (inc->is_note)
		advise(f,
		       "Leave the limit as it is, unless the writes come in bursts that more memory would hold.");
	else if (inc->cause)
		advise_cause_first(f, inc, "record again to see if the writer is still held back");
	else
		advise(f,
		       "On the client, raise vm.dirty_bytes or vm.dirty_ratio, and check the job's memory limit and /sys/class/bdi/*/max_ratio.");
}

/* On a path that is always slow, a higher limit is what keeps the path busy. */
static s64 fit(const struct incident *cause, const struct incident *effect)
{
	return cause->permanent ? NONE : fit_in_time(cause, effect);
}

/* Any large copy is held back now and then. */
static void review(struct incident *inc)
{
	inc->hidden = inc->requests.time_ns < NOTICEABLE;
	inc->is_note = inc->cause && inc->cause->kind == KIND_SATURATED;
}

const struct rule dirty_throttling_rule = {
	.name = "dirty_throttling",
	.find_in_call = find_in_call,
	.describe = describe,
	.next_step = next_step,
	.follows = { HOLD_UPS | KIND(SATURATED) },
	.fit = fit,
	.review = review,
};
