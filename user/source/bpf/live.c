// SPDX-License-Identifier: GPL-2.0
/*
 * The BPF programs as a source. Each poll gathers records from the rings and
 * from the requests that the filter still holds. It yields them in time order,
 * up to the time before which no further one can turn up.
 */
#include <unistd.h>

#include "source/bpf/bpf.h"
#include "source/bpf/calls.h"
#include "source/bpf/conns.h"
#include "source/bpf/light.h"
#include "source/bpf/losses.h"
#include "source/bpf/programs.h"
#include "source/bpf/waits.h"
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

/* With --light, a request that takes longer comes alone. */
#define LIGHT_SLOW (100 * NS_PER_MS)

/* By default the CPUs' rings take this much together, within the limit for one ring. */
#define DEFAULT_TOTAL_SIZE (64UL << 20)
#define MAX_DEFAULT_SIZE (4UL << 20)
#define MAX_RING_SIZE (1UL << 31)

#define LOAD(value) __atomic_load_n(&(value), __ATOMIC_SEQ_CST)
#define STORE(variable, value) __atomic_store_n(&(variable), value, __ATOMIC_SEQ_CST)

struct gap {
	struct xprt_bpf_head head;
	s64 until;
	s64 count;
	bool of_conn_reports;
};

struct bpf_live {
	struct source source;
	struct format_table formats;
	u32 types; /* a bit for each that has a format */
	struct programs programs;
	struct loss_counts lost; /* so far */
	struct calls calls;
	struct waits waits;
	struct conns conns;
	size_t next_record; /* of @conns */
	struct event event;
	struct bpf_sum sum;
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
	rings_insert(&live->programs.rings, head, size);
}

/* The gap lasts until now. Every transport is then reported again, as its state is in doubt. */
static void queue_loss(struct bpf_live *live, s64 from, u64 count, bool of_conn_reports)
{
	struct gap gap = {
		.head = { .type = XPRT_BPF_LOSS, .ts = MAX(from, live->limit) },
		.until = monotonic_ns(),
		.count = (s64)count,
		.of_conn_reports = of_conn_reports,
	};

	queue_record(live, &gap.head, sizeof(gap));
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

static bool is_light(const struct bpf_live *live)
{
	return live->programs.config.sets & SET_LIGHT;
}

/* Returns the time up to which all records and losses have been taken in. */
static s64 gather(struct bpf_live *live)
{
	s64 hold_ns = live->programs.shared->hold_ns;
	s64 now = monotonic_ns();
	s64 limit = earliest_unfinished(live,
					live->stopped ? TIME_MAX : now - COMMIT_MARGIN - hold_ns);

	if (is_light(live)) {
		light_take_sums(&live->programs, MIN(limit, now + XPRT_BPF_SLICE_NS));
		if (limit != TIME_MAX)
			limit = light_slices_end(&live->programs, limit);
	}
	for (size_t i = 0; hold_ns && i < XPRT_BPF_NR_HELD; i++)
		release_if_older(live, &live->programs.held[i], limit);

	/* A program may have passed on such a record just before the reader looked. */
	limit = earliest_unfinished(live, limit);
	rings_scan(&live->programs.rings);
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
		programs_follow_modules(&live->programs, &live->source.notice);
	if (live->types & APP_TYPES)
		symbols_update(&live->calls.symbols);
	if (live->types & WAIT_TYPES)
		symbols_update(&live->waits.symbols);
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
		.cpu = (s32)head->cpu,
		.ts = head->ts,
		.type = format_table_get(&live->formats, XPRT_BPF_FORMAT_ID(head->type)),
		.data = (const u8 *)head,
		.size = size,
		.pid = head->pid,
	};
	return ev->type->binding ? ev : NULL;
}

static const struct event *yield_loss(struct bpf_live *live, const struct gap *gap)
{
	live->conns.lost_until = MAX(live->conns.lost_until, gap->until);
	if (gap->of_conn_reports)
		live->conns.blind_until = MAX(live->conns.blind_until, gap->until);
	live->event = (struct event){ .kind = EVENT_LOSS,
				      .cpu = -1,
				      .ts = gap->head.ts,
				      .until = gap->until,
				      .lost = gap->count };
	return &live->event;
}

static const struct event *yield_sum(struct bpf_live *live, const struct xprt_bpf_sum *sum)
{
	live->events++;
	live->sum.sum = sum;
	*live->sum.peer = '\0';
	format_peer(live->sum.peer, sizeof(live->sum.peer), sum->addr);
	live->event = (struct event){ .kind = EVENT_RECORD,
				      .cpu = (s32)sum->head.cpu,
				      .ts = sum->head.ts,
				      .data = (const u8 *)&live->sum };
	return &live->event;
}

static const struct event *take_record(struct bpf_live *live, const struct xprt_bpf_head *head,
				       u32 size)
{
	if (BIT(head->type) & APP_TYPES) {
		size = calls_apply(&live->calls, head, size);
		return size ? yield_record(live, &live->calls.record.head, size) : NULL;
	}
	if (BIT(head->type) & WAIT_TYPES) {
		size = waits_apply(&live->waits, head, size);
		return yield_record(live, &live->waits.record.head, size);
	}
	switch (head->type) {
	case XPRT_BPF_CONN_REPORT:
		conns_apply_report(&live->conns, (const void *)head);
		live->next_record = 0;
		return NULL;
	case XPRT_BPF_SUM:
		return yield_sum(live, (const void *)head);
	case XPRT_BPF_LOSS:
		return yield_loss(live, (const void *)head);
	default:
		return yield_record(live, head, size);
	}
}

static const struct event *next_in_poll(struct bpf_live *live)
{
	const struct xprt_bpf_head *head;
	const struct event *ev = NULL;
	u32 size;

	while (!ev) {
		if (live->next_record < live->conns.nr_records) {
			ev = yield_record(live, &live->conns.records[live->next_record++].head,
					  sizeof(struct conn_record));
			continue;
		}
		head = rings_next(&live->programs.rings, live->limit, &size);
		if (!head)
			break;
		ev = take_record(live, head, size);
	}
	return ev;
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
	count_discarded(live);
	live->polling = false;
	live->event = (struct event){ .kind = EVENT_QUIET, .cpu = -1, .ts = live->limit };
	return &live->event;
}

static const char *live_comm(struct source *src UNUSED, const struct event *ev)
{
	return ev->pid ? ((const struct xprt_bpf_head *)ev->data)->comm : "<idle>";
}

/* The filter needs every record of a request, to know that it is whole. A call needs all its
 * requests. */
static void live_discard_faster(struct source *src, s64 ns)
{
	struct bpf_live *live = to_live(src);

	if (is_light(live))
		STORE(live->programs.shared->slow_ns, MIN(ns, LIGHT_SLOW));
	else if ((live->types & (REQUEST_TYPES | APP_TYPES)) == REQUEST_TYPES)
		STORE(live->programs.shared->hold_ns, MIN(ns, MAX_HOLD));
}

static void live_close(struct source *src)
{
	struct bpf_live *live = to_live(src);

	programs_remove(&live->programs);
	calls_clear(&live->calls);
	symbols_clear(&live->waits.symbols);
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

/* A power of two: at least what was asked for, or else at most the default. */
static size_t ring_size(size_t kb_per_cpu, const struct programs_config *config)
{
	size_t kb = MIN(kb_per_cpu, MAX_RING_SIZE >> 10) * config->nr_cpus / config->nr_rings;
	size_t size = kb ? (size_t)sysconf(_SC_PAGESIZE) : MAX_DEFAULT_SIZE;

	while (size >> 10 < kb && size < MAX_RING_SIZE)
		size *= 2;
	while (!kb && size * config->nr_rings > DEFAULT_TOTAL_SIZE)
		size /= 2;
	return size;
}

static void start(struct bpf_live *live)
{
	struct xprt_bpf_shared *shared = live->programs.shared;

	shared->types = live->types | BIT(XPRT_BPF_SUM);
	if (live->types & APP_TYPES) {
		shared->types |= APP_TYPES;
		calls_init(&live->calls, shared);
	}
	if (live->types & WAIT_TYPES)
		waits_init(&live->waits);
	if (live->calls.symbols.are_hidden)
		error_set(&live->source.notice,
			  "bpf: /proc/kallsyms has no addresses, so calls have no "
			  "waits; set the sysctl kernel.kptr_restrict below 2");

	/* Switched on last, so that no request is seen through only some of its events. */
	programs_new_misses(&live->programs);
	live->source.info.base_ns = monotonic_ns();
	live->limit = live->source.info.base_ns;
	shared->slow_ns = LIGHT_SLOW;
	shared->started_at = live->limit;
	shared->blind_until = live->limit;
	STORE(shared->on, true);
}

static unsigned int sets_for(u32 types, bool light)
{
	unsigned int sets = SET_CONN | SET_RDMA;

	if (light)
		return sets | SET_LIGHT;
	sets |= SET_WC | (types & REQUEST_TYPES ? SET_REQUEST : SET_STATE);
	if (types & WAIT_TYPES)
		sets |= SET_WAIT | SET_NFSD;
	if (types & APP_TYPES)
		return sets | SET_OWNED | SET_APP | SET_FAULT | SET_NFS;
	return types & REQUEST_TYPES ? sets | SET_BEGIN : sets;
}

static struct source *open_source(const struct source_config *config, bool light, struct error *err)
{
	struct bpf_live *live = xcalloc(1, sizeof(*live));
	struct programs_config wanted = { .nr_cpus = live_possible_cpus() };

	live->source.ops = &live_ops;
	live->source.name = "bpf";
	live->source.formats = &live->formats;
	live->poll_ns = MAX(config->poll_ns, light ? XPRT_BPF_SLICE_NS : POLL_PERIOD);
	live->formats.binder = config->binder;
	live->formats.long_size = sizeof(long);
	live->types = records_add_formats(&live->formats, config);
	live_describe(&live->source.info);
	wanted.sets = sets_for(live->types, light);
	wanted.nr_rings = MIN(wanted.nr_cpus, XPRT_BPF_MAX_RINGS);
	wanted.ring_size = ring_size(config->buffer_kb, &wanted);
	if (programs_attach(&live->programs, &wanted, &live->source.notice, err)) {
		live_close(&live->source);
		return NULL;
	}
	start(live);
	return &live->source;
}

struct source *source_open_bpf(const struct source_config *config, struct error *err)
{
	return open_source(config, false, err);
}

struct source *source_open_bpf_light(const struct source_config *config, struct error *err)
{
	return open_source(config, true, err);
}

int source_check_bpf(struct error *notice, struct error *err)
{
	struct programs_config wanted = { sets_for(REQUEST_TYPES, false), 1, 1,
					  sysconf(_SC_PAGESIZE) };
	struct programs programs = { 0 };
	int result = programs_attach(&programs, &wanted, notice, err);

	programs_remove(&programs);
	return result;
}
