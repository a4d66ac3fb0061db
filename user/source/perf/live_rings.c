// SPDX-License-Identifier: GPL-2.0
/* The running kernel's tracepoints as a source, through perf_event_open(2): a ring for each CPU. */
#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "source/perf/buffer.h"
#include "source/perf/queue.h"
#include "source/tracefs.h"
#include "util/alloc.h"
#include "util/clock.h"

#define POLL_PERIOD (20 * NS_PER_MS)

/* A sample gets its time before it is visible, so a poll yields only samples at least this old. */
#define COMMIT_MARGIN (10 * NS_PER_MS)

/* Each CPU gets an equal share, within these bounds. */
#define TOTAL_BUFFER_KB (64 << 10)
#define MIN_BUFFER_KB (1 << 10)
#define MAX_BUFFER_KB (4 << 10)

#define CPU_LIST_SIZE 4096

struct cpu_ring {
	struct perf_buffer buffer;
	s64 last_ts;
	s64 announced; /* the sum of its LOST records */
	s64 reported; /* the losses queued, which its counters may have told earlier */
	bool in_doubt; /* it was full; its next record will say whether samples were lost */
};

struct perf_live {
	struct source source;
	struct perf_queue queue;
	struct perf_attrs attrs;
	struct cpu_ring *cpus;
	size_t nr_cpus;
	int online_fd;
	char online[CPU_LIST_SIZE];
	s64 polled_at;
	s64 limit; /* of the poll under way */
	s64 stopped_at; /* TIME_MAX until then */
	bool polling;
	bool last_poll;
	u8 scratch[PERF_MAX_RECORD];
};

static struct perf_live *to_live(struct source *src)
{
	return container_of(src, struct perf_live, source);
}

static void report_loss(struct perf_live *live, struct cpu_ring *cpu, s64 total, s64 until)
{
	if (total != NONE && total <= cpu->reported)
		return;
	perf_queue_loss(&live->queue, cpu->buffer.cpu, MAX(cpu->last_ts, live->limit), until,
			total == NONE ? NONE : total - cpu->reported);
	cpu->reported = MAX(cpu->reported, total);
}

/* The events are not switched on and off at one instant, so only the time between counts. */
static void read_sample(struct perf_live *live, struct cpu_ring *cpu, const struct perf_record *rec)
{
	const struct event_type *type = NULL;
	struct perf_sample sample;

	if (likely(perf_parse_sample(&live->attrs, rec, &sample)))
		type = format_table_get(&live->queue.formats, load16(sample.raw, false));
	if (unlikely(!type || sample.raw_size < type->min_size)) {
		live->source.unparsed++;
		return;
	}
	cpu->last_ts = sample.ts;
	sample.cpu = cpu->buffer.cpu;
	if (likely(sample.ts >= live->source.info.base_ns && sample.ts <= live->stopped_at))
		perf_queue_sample(&live->queue, type, &sample);
}

static void read_other(struct perf_live *live, struct cpu_ring *cpu, const struct perf_record *rec)
{
	struct perf_sample at;

	if (!perf_parse_trailer(&live->attrs, rec, &at))
		return;
	if (rec->type == PERF_RECORD_LOST) {
		cpu->announced += (s64)load64(rec->body + 8, false);
		report_loss(live, cpu, cpu->announced, at.ts);
	} else if (perf_record_is_task(rec)) {
		perf_queue_task(&live->queue, rec, at.ts);
	}
}

/*
 * The kernel writes a LOST record only with the ring's next event, which may
 * never come. Its counters tell at once. Returns the time up to which the
 * ring's events and losses are all known.
 */
static s64 drain(struct perf_live *live, struct cpu_ring *cpu)
{
	u64 start = cpu->buffer.tail;
	struct perf_record rec;
	s64 lost;

	perf_buffer_begin(&cpu->buffer);
	while (perf_buffer_next(&cpu->buffer, live->scratch, &rec)) {
		cpu->in_doubt = false;
		if (likely(rec.type == PERF_RECORD_SAMPLE))
			read_sample(live, cpu, &rec);
		else
			read_other(live, cpu, &rec);
	}
	if (!perf_buffer_end(&cpu->buffer))
		return TIME_MAX;
	lost = perf_buffer_lost(&cpu->buffer);
	if (lost != NONE) {
		report_loss(live, cpu, lost, monotonic_ns());
		return TIME_MAX;
	}

	/* Without counters, wait one poll for the LOST record. */
	if (cpu->buffer.tail == start)
		return TIME_MAX;
	cpu->in_doubt = true;
	return cpu->last_ts;
}

static void live_stop(struct source *src)
{
	struct perf_live *live = to_live(src);

	if (live->stopped_at != TIME_MAX)
		return;
	live->stopped_at = monotonic_ns();
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
}

/* Note which CPUs are online. True if they were others before. */
static bool read_online(struct perf_live *live)
{
	char list[CPU_LIST_SIZE] = "";

	if (pread(live->online_fd, list, sizeof(list) - 1, 0) <= 0 || !strcmp(list, live->online))
		return false;
	memcpy(live->online, list, sizeof(list));
	return true;
}

/* perf events do not survive when their CPU goes offline and comes back. */
static void check_cpus(struct perf_live *live)
{
	if (!read_online(live))
		return;
	error_set(&live->source.damage, "a CPU went offline or online, which ends a perf trace; "
					"run: trace-reader --source ftrace");
	perf_queue_loss(&live->queue, -1, live->limit, TIME_MAX, NONE);
	live_stop(&live->source);
}

static void poll_cpus(struct perf_live *live)
{
	s64 pause = live->polled_at + POLL_PERIOD - monotonic_ns();
	s64 limit;

	if (pause > 0 && live->stopped_at == TIME_MAX)
		usleep(pause / NS_PER_US);
	live->polled_at = monotonic_ns();
	if (live->queue.failed)
		live_stop(&live->source);
	check_cpus(live);
	live->last_poll = live->stopped_at != TIME_MAX;
	limit = live->polled_at - COMMIT_MARGIN;
	for (size_t i = 0; i < live->nr_cpus; i++) {
		s64 known = drain(live, &live->cpus[i]);

		limit = MIN(limit, known);
		if (live->last_poll && live->cpus[i].in_doubt)
			report_loss(live, &live->cpus[i], NONE, TIME_MAX);
	}
	live->limit = live->last_poll ? live->stopped_at : MAX(limit, live->limit);
	live->polling = true;
}

static const struct event *live_next(struct source *src)
{
	struct perf_live *live = to_live(src);
	const struct event *ev;

	if (!live->polling && live->last_poll)
		return NULL;
	if (!live->polling)
		poll_cpus(live);
	ev = perf_queue_next(&live->queue, live->limit);
	if (ev)
		return ev;
	live->polling = false;
	return perf_queue_quiet(&live->queue, live->limit);
}

static const char *live_comm(struct source *src, const struct event *ev)
{
	return ev->pid ? perf_queue_comm(&to_live(src)->queue) : "<idle>";
}

static void live_close(struct source *src)
{
	struct perf_live *live = to_live(src);

	for (size_t i = 0; i < live->nr_cpus; i++)
		perf_buffer_close(&live->cpus[i].buffer);
	if (live->online_fd >= 0)
		close(live->online_fd);
	free(live->cpus);
	perf_attrs_clear(&live->attrs);
	perf_queue_clear(&live->queue);
	free(live);
}

static const struct source_ops live_ops = {
	.next = live_next,
	.comm = live_comm,
	.table = live_table,
	.stop = live_stop,
	.close = live_close,
};

/* A ring is a power of two pages. */
static size_t ring_size(size_t kb, s32 nr_cpus)
{
	size_t share = TOTAL_BUFFER_KB / MAX(nr_cpus, 1);
	size_t size = sysconf(_SC_PAGESIZE);

	if (!kb)
		kb = MIN(MAX(share, MIN_BUFFER_KB), MAX_BUFFER_KB);
	while (size >> 10 < kb && size <= SIZE_MAX / 4)
		size *= 2;
	return size;
}

static int open_cpus(struct perf_live *live, size_t kb, struct error *err)
{
	s32 possible = live_possible_cpus();

	read_online(live);
	for (s32 i = 0; i < possible; i++) {
		struct cpu_ring *cpu = APPEND(live->cpus, live->nr_cpus);
		int result = perf_buffer_open(&cpu->buffer, i, ring_size(kb, possible), err);

		if (result < 0)
			return -1;
		live->nr_cpus -= result;
	}
	return live->nr_cpus ? 0 : fail(err, "perf: no CPU can be traced");
}

/* live_load_formats() has added it. */
static const struct event_type *type_of(const struct perf_live *live,
					const struct event_name *event)
{
	const struct format_table *formats = &live->queue.formats;

	for (u32 id = 0; id < formats->nr_ids; id++) {
		const struct event_type *type = formats->stored[id];

		if (type && !strcmp(type->name, event->name) &&
		    !strcmp(type->system, event->system))
			return type;
	}
	return NULL;
}

static int add_event(struct perf_live *live, const struct event_name *event, struct error *err)
{
	const struct event_type *type = type_of(live, event);

	if (!type)
		return fail(err, "cannot read the format of %s:%s", event->system, event->name);
	for (size_t i = 0; i < live->nr_cpus; i++)
		if (perf_buffer_add(&live->cpus[i].buffer, type, err))
			return -1;
	return 0;
}

static int start(struct perf_live *live, const struct source_config *config, struct error *err)
{
	const struct event_name *events = config->events;

	for (size_t i = 0; i < config->nr_events; i++)
		if (add_event(live, &events[i], err))
			return -1;

	/* Names are read before the rings can fill; the kernel reports changes from then on. */
	perf_tasks_read_proc(&live->queue.tasks);
	if (prctl(PR_TASK_PERF_EVENTS_ENABLE))
		return fail(err, "perf: cannot enable the events: %s", strerror(errno));
	live->source.info.base_ns = monotonic_ns();
	live->limit = live->source.info.base_ns;

	/* Such events report the current state when opened, but were still disabled then. */
	for (size_t i = 0; i < config->nr_events; i++)
		if (events[i].reports_state &&
		    perf_buffer_renew(&live->cpus->buffer, type_of(live, &events[i]), err))
			return -1;
	return 0;
}

struct source *source_open_perf(const struct source_config *config, struct error *err)
{
	struct perf_event_attr attr = perf_buffer_attr();
	struct perf_live *live;

	if (!live_tracing_dir(err))
		return NULL;
	live = xcalloc(1, sizeof(*live));
	live->source.ops = &live_ops;
	live->source.name = "perf";
	live->stopped_at = TIME_MAX;
	live->online_fd = open("/sys/devices/system/cpu/online", O_RDONLY | O_CLOEXEC);
	live->queue.source = &live->source;
	live->source.formats = &live->queue.formats;
	live->queue.formats.binder = config->binder;
	live->queue.formats.long_size = sizeof(long);
	live_describe(&live->source.info);
	perf_attrs_add(&live->attrs, (struct cursor){ .pos = (u8 *)&attr, .left = sizeof(attr) },
		       (struct cursor){ 0 });
	if (live_load_formats(&live->queue.formats, config, err) ||
	    open_cpus(live, config->buffer_kb, err) || start(live, config, err)) {
		live_close(&live->source);
		return NULL;
	}
	return &live->source;
}
