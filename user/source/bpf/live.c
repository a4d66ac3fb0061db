// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF programs as a source. Each poll gathers records from the two rings
 * and from the requests that the filter still holds, sorts them, and yields
 * those up to the time before which no further one can turn up.
 */
#include <bpf/libbpf.h>
#include <errno.h>
#include <unistd.h>

#include "source/bpf/bpf.h"
#include "source/bpf/conns.h"
#include "source/bpf/losses.h"
#include "source/bpf/programs.h"
#include "source/perf/sorter.h"
#include "source/tracefs.h"
#include "util/alloc.h"
#include "util/clock.h"

#define POLL_PERIOD (20 * NS_PER_MS)

/*
 * Records younger than this wait for the next poll. An older one can still be on its way: an
 * interrupt's program clears the busy time of the one it interrupted, and the ring keeps a record
 * back until those ahead of it are complete.
 */
#define COMMIT_MARGIN (10 * NS_PER_MS)

/* All output waits as long as a request is held. Beyond this, the reader does the filtering. */
#define MAX_HOLD (100 * NS_PER_MS)

/* The CPUs share one ring. */
#define DEFAULT_KB_PER_CPU (2 << 10)
#define MIN_DEFAULT_KB (8 << 10)
#define MAX_DEFAULT_KB (64 << 10)
#define MAX_RING_SIZE (1UL << 31)

#define LOAD(value) __atomic_load_n(&(value), __ATOMIC_SEQ_CST)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)

/* A key is a time and a kind, so that a transport is known before its request. */
enum item_kind {
	ITEM_CONN_REPORT,
	ITEM_REQUEST,
	ITEM_LOSS,
};

#define KIND_BITS 2
#define KIND_MASK (BIT(KIND_BITS) - 1)

struct gap {
	s64 until;
	s64 count;
	bool of_conn_reports;
};

struct bpf_live {
	struct source source;
	struct format_table formats;
	u32 types; /* a bit for each that has a format */
	struct programs programs;
	struct ring_buffer *rings;
	struct loss_counts lost; /* so far */
	struct sorter sorter;
	struct conns conns;
	size_t next_record; /* of @conns */
	struct event event;
	s64 poll_ns;
	s64 polled_at;
	s64 limit; /* of the poll under way */
	bool polling;
	bool stopped;
	bool last_poll;
	u64 events; /* that were yielded, or would have been if bound */
};

const bool source_has_bpf = true;

static struct bpf_live *to_live(struct source *src)
{
	return container_of(src, struct bpf_live, source);
}

static void queue_record(struct bpf_live *live, const struct xprt_bpf_head *head, size_t size)
{
	enum item_kind kind = head->type == XPRT_BPF_CONN_REPORT ? ITEM_CONN_REPORT : ITEM_REQUEST;
	struct sort_item *item = sorter_add(&live->sorter, (u64)head->ts << KIND_BITS | kind, size);

	item->cpu = (int16_t)head->cpu;
	memcpy(item->data, head, size);
	((struct xprt_bpf_head *)item->data)->cpu = 0;
}

static int on_record(void *context, void *data, size_t size)
{
	queue_record(context, data, size);
	return 0;
}

/* The gap lasts until now. Every transport is then reported again, as its state is in doubt. */
static void queue_loss(struct bpf_live *live, s64 from, u64 count, bool of_conn_reports)
{
	struct gap gap = { monotonic_ns(), (s64)count, of_conn_reports };
	u64 key = (u64)MAX(from, live->limit) << KIND_BITS | ITEM_LOSS;

	memcpy(sorter_add(&live->sorter, key, sizeof(gap))->data, &gap, sizeof(gap));
	__atomic_add_fetch(&live->programs.shared->epoch, 1, __ATOMIC_SEQ_CST);
}

static void queue_losses(struct bpf_live *live)
{
	u64 skipped = programs_new_misses(&live->programs);
	bool any = skipped;

	live->lost.skipped += skipped;
	if (skipped)
		queue_loss(live, live->limit, skipped, true);
	for (int store = 0; store < XPRT_BPF_NR_STORES; store++) {
		struct xprt_bpf_drops *drops = &live->programs.shared->drops[store];
		u64 count = LOAD(drops->count) - live->lost.no_room[store];

		if (!count)
			continue;
		any = true;
		live->lost.no_room[store] += count;
		queue_loss(live, __atomic_exchange_n(&drops->earliest, 0, __ATOMIC_SEQ_CST), count,
			   store != XPRT_BPF_REQUEST_RING);
	}
	if (any)
		losses_explain(&live->lost, &live->source.why_lost);
}

/* A request that hangs runs no program that could release its records. */
static void release_if_older(struct bpf_live *live, struct xprt_bpf_held *held, s64 limit)
{
	u64 state = LOAD(held->state);
	struct xprt_bpf_held copy;

	do {
		if (state & XPRT_BPF_RELEASED || !(state & BIT(XPRT_BPF_BEGIN)) ||
		    held->begin.head.ts > limit)
			return;
		copy = *held;
	} while (!__atomic_compare_exchange_n(&held->state, &state, state | XPRT_BPF_RELEASED,
					      false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST));

	queue_record(live, &copy.begin.head, sizeof(copy.begin));
	if (state & BIT(XPRT_BPF_ALLOCATE))
		queue_record(live, &copy.allocate.head, sizeof(copy.allocate));
	if (state & BIT(XPRT_BPF_SEND))
		queue_record(live, &copy.send.head, sizeof(copy.send));
	if (state & BIT(XPRT_BPF_REPLY))
		queue_record(live, &copy.reply.head, sizeof(copy.reply));
}

/* The earliest time, up to @limit, of a record that a running program may be about to give. */
static s64 earliest_unfinished(const struct bpf_live *live, s64 limit)
{
	for (u32 cpu = 0; cpu < live->programs.config.nr_cpus; cpu++) {
		s64 busy = LOAD(live->programs.cpus[cpu].busy);

		if (busy)
			limit = MIN(limit, busy - COMMIT_MARGIN);
	}
	return limit;
}

static void count_discarded(struct bpf_live *live)
{
	struct source *src = &live->source;

	src->events = live->events;
	src->requests_discarded = 0;
	for (u32 cpu = 0; cpu < live->programs.config.nr_cpus; cpu++) {
		src->events += LOAD(live->programs.cpus[cpu].discarded_events);
		src->requests_discarded += LOAD(live->programs.cpus[cpu].discarded_requests);
	}
}

static void live_stop(struct source *src)
{
	struct bpf_live *live = to_live(src);

	STORE(live->programs.shared->on, false);
	live->stopped = true;
}

/* Returns the time up to which all records and losses are in the sorter. */
static s64 gather(struct bpf_live *live)
{
	s64 hold_ns = live->programs.shared->hold_ns;
	s64 now = monotonic_ns();
	s64 limit = earliest_unfinished(live,
					live->stopped ? TIME_MAX : now - COMMIT_MARGIN - hold_ns);

	for (size_t i = 0; hold_ns && i < XPRT_BPF_NR_HELD; i++)
		release_if_older(live, &live->programs.held[i], limit);

	/* A program may have released a request just ahead of that loop. */
	limit = earliest_unfinished(live, limit);
	ring_buffer__consume(live->rings);
	queue_losses(live);
	live->last_poll = limit == TIME_MAX;
	return live->last_poll ? monotonic_ns() : limit;
}

static void begin_poll(struct bpf_live *live)
{
	s64 pause = live->stopped ? NS_PER_MS : live->polled_at + live->poll_ns - monotonic_ns();
	s64 limit;

	if (pause > 0)
		usleep(pause / NS_PER_US);
	live->polled_at = monotonic_ns();
	if (!live->stopped)
		programs_follow_rdma(&live->programs, &live->source.notice);
	limit = gather(live);
	live->limit = MAX(live->limit, limit);
	live->polling = true;
}

/* NULL if the record is not wanted. */
static const struct event *yield_record(struct bpf_live *live, const struct xprt_bpf_head *head,
					u32 size)
{
	struct event *ev = &live->event;

	if (!(live->types & BIT(head->type)))
		return NULL;
	live->events++;
	*ev = (struct event){
		.kind = EVENT_RECORD,
		.cpu = ev->cpu,
		.ts = head->ts,
		.type = format_table_get(&live->formats, head->type),
		.data = (const u8 *)head,
		.size = size,
		.pid = head->pid,
	};
	return ev->type->binding ? ev : NULL;
}

static const struct event *yield_loss(struct bpf_live *live, s64 from, struct gap gap)
{
	live->conns.lost_until = MAX(live->conns.lost_until, gap.until);
	if (gap.of_conn_reports)
		live->conns.blind_until = MAX(live->conns.blind_until, gap.until);
	live->event = (struct event){
		.kind = EVENT_LOSS, .cpu = -1, .ts = from, .until = gap.until, .lost = gap.count
	};
	return &live->event;
}

static const struct event *take_item(struct bpf_live *live, const struct sort_item *item)
{
	const void *data = item->data;

	live->event.cpu = item->cpu;
	switch (item->key & KIND_MASK) {
	case ITEM_REQUEST:
		return yield_record(live, data, item->size);
	case ITEM_CONN_REPORT:
		conns_apply_report(&live->conns, data);
		live->next_record = 0;
		return NULL;
	default:
		return yield_loss(live, (s64)(item->key >> KIND_BITS), *(const struct gap *)data);
	}
}

static const struct event *next_in_poll(struct bpf_live *live)
{
	const struct event *ev = NULL;
	const struct sort_item *item;

	while (!ev) {
		if (live->next_record < live->conns.nr_records) {
			ev = yield_record(live, &live->conns.records[live->next_record++].head,
					  sizeof(struct conn_record));
			continue;
		}
		item = sorter_next(&live->sorter, (u64)live->limit << KIND_BITS | KIND_MASK);
		if (!item)
			break;
		ev = take_item(live, item);
	}
	return ev;
}

static const struct event *give_up(struct bpf_live *live)
{
	error_set(&live->source.damage,
		  "bpf: cannot sort the events in a temporary file: %s; set TMPDIR",
		  strerror(live->sorter.error));
	live_stop(&live->source);
	live->last_poll = true;
	live->limit = live->event.ts;
	return yield_loss(live, live->limit, (struct gap){ TIME_MAX, NONE, true });
}

static const struct event *live_next(struct source *src)
{
	struct bpf_live *live = to_live(src);
	const struct event *ev;

	if (!live->polling && live->last_poll)
		return NULL;
	if (!live->polling)
		begin_poll(live);
	ev = next_in_poll(live);
	if (ev)
		return ev;
	if (live->sorter.error && !error_is_set(&src->damage))
		return give_up(live);
	count_discarded(live);
	live->polling = false;
	live->event = (struct event){ .kind = EVENT_QUIET, .cpu = -1, .ts = live->limit };
	return &live->event;
}

static const char *live_comm(struct source *src UNUSED, const struct event *ev)
{
	return ev->pid ? ((const struct xprt_bpf_head *)ev->data)->comm : "<idle>";
}

/* The filter needs every record of a request, to know that it is whole. */
static void live_discard_faster(struct source *src, s64 ns)
{
	struct bpf_live *live = to_live(src);

	if ((live->types & REQUEST_TYPES) == REQUEST_TYPES)
		STORE(live->programs.shared->hold_ns, MIN(ns, MAX_HOLD));
}

static void live_close(struct source *src)
{
	struct bpf_live *live = to_live(src);

	ring_buffer__free(live->rings);
	programs_remove(&live->programs);
	sorter_clear(&live->sorter);
	conns_clear(&live->conns);
	format_table_clear(&live->formats);
	free(live);
}

static const struct source_ops live_ops = {
	.next = live_next,
	.comm = live_comm,
	.stop = live_stop,
	.discard_faster = live_discard_faster,
	.close = live_close,
};

static size_t ring_size(size_t kb_per_cpu, u32 nr_cpus)
{
	size_t kb = MIN(MAX((size_t)DEFAULT_KB_PER_CPU * nr_cpus, MIN_DEFAULT_KB), MAX_DEFAULT_KB);
	size_t size = sysconf(_SC_PAGESIZE);

	if (kb_per_cpu)
		kb = MIN(kb_per_cpu, MAX_RING_SIZE >> 10) * nr_cpus;
	while (size >> 10 < kb && size < MAX_RING_SIZE)
		size *= 2;
	return size;
}

static int start(struct bpf_live *live, struct error *err)
{
	struct xprt_bpf_shared *shared = live->programs.shared;
	const int *fds = live->programs.ring_fds;

	live->rings = ring_buffer__new(fds[XPRT_BPF_REQUEST_RING], on_record, live, NULL);
	if (!live->rings ||
	    ring_buffer__add(live->rings, fds[XPRT_BPF_REPORT_RING], on_record, live))
		return fail(err, "bpf: cannot map the rings: %s; lower --buffer-size",
			    strerror(errno));

	/* Switched on last, so that no request is seen through only some of its events. */
	programs_new_misses(&live->programs);
	live->source.info.base_ns = monotonic_ns();
	live->limit = live->source.info.base_ns;
	shared->types = live->types;
	shared->blind_until = live->limit;
	STORE(shared->on, true);
	return 0;
}

struct source *source_open_bpf(const struct source_config *config, struct error *err)
{
	struct bpf_live *live = xcalloc(1, sizeof(*live));
	struct programs_config wanted = { .nr_cpus = live_possible_cpus() };

	live->source.ops = &live_ops;
	live->source.name = "bpf";
	live->source.formats = &live->formats;
	live->poll_ns = MAX(config->poll_ns, POLL_PERIOD);
	live->formats.binder = config->binder;
	live->formats.long_size = sizeof(long);
	live->types = records_add_formats(&live->formats, config);
	live_describe(&live->source.info);
	wanted.requests = live->types & REQUEST_TYPES;
	wanted.ring_size = ring_size(config->buffer_kb, wanted.nr_cpus);
	if (programs_attach(&live->programs, &wanted, &live->source.notice, err) ||
	    start(live, err)) {
		live_close(&live->source);
		return NULL;
	}
	return &live->source;
}

int source_check_bpf(struct error *notice, struct error *err)
{
	struct programs_config wanted = { true, 1, sysconf(_SC_PAGESIZE) };
	struct programs programs = { 0 };
	int result = programs_attach(&programs, &wanted, notice, err);

	programs_remove(&programs);
	return result;
}
