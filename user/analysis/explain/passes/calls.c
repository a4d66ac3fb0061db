// SPDX-License-Identifier: GPL-2.0
/*
 * How much of a request's time an application waited for. The requests of one call overlap, so
 * they share the call's time. Writeback has no call: an application waits for it only while it
 * flushes a file, or is held back for dirtying too much.
 */
#include "analysis/explain/passes/passes.h"
#include "util/alloc.h"

/* Writeback is looked at this many times in each request. */
#define PROBES 4

/* So many waits that began before a moment are searched for one that lasts until it. */
#define MAX_LOOK_BACK 64

static bool is_writeback(const struct sample *s)
{
	return s->class && !s->peer->is_server && !s->caller.call_id &&
	       s->class->purpose == PURPOSE_DATA && !sample_is(s, "READ");
}

static void tell_call(struct call_sample *call, const struct sample *s)
{
	call->request_ns = time_add(call->request_ns, s->end - s->start);
	call->was_told_to_retry |= s->status && retry_reason_of(s->status);
	call->has_named_wait |= s->wait_ns > (s->end - s->start) / 2;
	call->has_open_request |= s->unfinished;
}

static void tell_request(struct sample *s, const struct call_sample *call)
{
	s64 rpc = call_time(call, PHASE_RPC);

	s->caller.call_name = call->s.caller.call_name;
	if (rpc < call->request_ns)
		s->caller.share = (float)rpc / (float)call->request_ns;
	s->call_shows_lock_wait = !call->inferred && call_time(call, PHASE_LOCK) >= NOTICEABLE;
}

static void link_by_id(struct batch_calls *calls, struct sample *samples, size_t count)
{
	struct map by_id = { 0 };
	struct call_sample *call;

	for (call = calls->at; call < calls->at + calls->count; call++)
		map_put(&by_id, call->s.caller.call_id, call);
	for (struct sample *s = samples; s < samples + count; s++)
		if (s->caller.call_id && (call = map_get(&by_id, s->caller.call_id)))
			tell_call(call, s);
	for (struct sample *s = samples; s < samples + count; s++)
		if (s->caller.call_id && (call = map_get(&by_id, s->caller.call_id)))
			tell_request(s, call);
	map_clear(&by_id, NULL);
}

/* One input's writeback, and the calls that waited for it. */
struct writeback {
	struct depth requests;
	struct depth waiting;
	struct writeback_wait *waits; /* in order of start */
	size_t nr_waits;
};

static int by_start(const void *a, const void *b)
{
	s64 left = ((const struct writeback_wait *)a)->from;
	s64 right = ((const struct writeback_wait *)b)->from;

	return (left > right) - (left < right);
}

static struct writeback *writeback_of(struct map *inputs, u32 input)
{
	if (!map_get(inputs, input))
		map_put(inputs, input, xcalloc(1, sizeof(struct writeback)));
	return map_get(inputs, input);
}

static void writeback_free(void *data)
{
	struct writeback *writeback = data;

	depth_clear(&writeback->requests);
	depth_clear(&writeback->waiting);
	free(writeback->waits);
	free(writeback);
}

static const struct writeback_wait *wait_at(const struct writeback *writeback, s64 ts)
{
	size_t begun = depth_begun(&writeback->waiting, ts);

	for (size_t i = begun; i && begun - i < MAX_LOOK_BACK; i--)
		if (writeback->waits[i - 1].to > ts)
			return &writeback->waits[i - 1];
	return NULL;
}

/* At each moment, the calls that wait are shared among the requests in flight. */
static void share_writeback(struct sample *s, const struct writeback *writeback,
			    const struct batch_calls *calls)
{
	const struct writeback_wait *wait = NULL;
	float share = 0;

	for (int i = 0; i < PROBES; i++) {
		s64 ts = s->start + (s->end - s->start) / PROBES * i +
			 (s->end - s->start) / PROBES / 2;
		s64 waiting = depth_at(&writeback->waiting, ts);

		share += (float)waiting / (float)MAX(depth_at(&writeback->requests, ts), 1) /
			 PROBES;
		if (waiting && !wait)
			wait = wait_at(writeback, ts);
	}
	if (wait)
		s->caller = calls->at[wait->call].s.caller;
	if (wait || s->peer->analysis->has_exact_calls)
		s->caller.share = share;
}

static void link_writeback(struct batch_calls *calls, struct sample *samples, size_t count)
{
	struct writeback *writeback;
	struct map inputs = { 0 };

	if (calls->nr_waits)
		qsort(calls->waits, calls->nr_waits, sizeof(*calls->waits), by_start);
	for (size_t i = 0; i < calls->nr_waits; i++) {
		const struct writeback_wait *wait = &calls->waits[i];

		writeback = writeback_of(&inputs, calls->at[wait->call].s.peer->input);
		depth_add(&writeback->waiting, wait->from, wait->to);
		*APPEND(writeback->waits, writeback->nr_waits) = *wait;
	}
	for (struct sample *s = samples; s < samples + count; s++)
		if (is_writeback(s))
			depth_add(&writeback_of(&inputs, s->peer->input)->requests, s->start,
				  s->end);
	for (size_t pos = 0; (writeback = map_next(&inputs, &pos));) {
		depth_sort(&writeback->requests);
		depth_sort(&writeback->waiting);
	}
	for (struct sample *s = samples; s < samples + count; s++)
		if (is_writeback(s))
			share_writeback(s, writeback_of(&inputs, s->peer->input), calls);
	map_clear(&inputs, writeback_free);
}

void link_calls(struct batch_calls *calls, struct sample *samples, size_t count)
{
	if (!calls->count)
		return;
	link_by_id(calls, samples, count);
	if (calls->nr_waits || calls->at->s.peer->analysis->has_exact_calls)
		link_writeback(calls, samples, count);
}
