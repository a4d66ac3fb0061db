// SPDX-License-Identifier: GPL-2.0
/*
 * The running kernel's ftrace ring buffers as a source. They are polled on a
 * timer, because the kernel wakes a reader only when a buffer is part full.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <tracefs.h>
#include <unistd.h>

#include "source/comms.h"
#include "source/ring.h"
#include "source/tracefs.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/span.h"

#define POLL_PERIOD (20 * NS_PER_MS)

/*
 * An event is stamped before it is committed, and an interrupt's events stay
 * hidden until the one that they interrupted is. A poll therefore yields only
 * what is this much older than its start.
 */
#define COMMIT_MARGIN (10 * NS_PER_MS)

/* Each CPU gets an equal share, within these bounds. */
#define TOTAL_BUFFER_KB (256 << 10)
#define MIN_BUFFER_KB (2 << 10)
#define MAX_BUFFER_KB (8 << 10)

struct live_cpu {
	struct ring ring;
	int fd;
	bool drained; /* and so not in the merge */
	u8 *page;
	size_t buffer_kb;
	size_t bytes_read; /* since the last poll */
};

struct ftrace {
	struct source source;
	struct format_table formats;
	struct private_instance instance;
	struct source_config config;
	struct live_cpu *cpus;
	size_t nr_cpus;
	struct ring_merge merge;
	struct comms comms;
	bool comms_current;
	s64 polled_at;
	s64 limit; /* of the poll under way */
	bool polling;
	bool stopped;
	bool last_poll;
	struct event marker;
};

static struct ftrace *to_ftrace(struct source *src)
{
	return container_of(src, struct ftrace, source);
}

static bool fill(struct ring *ring, struct ring_pages *pages)
{
	struct live_cpu *cpu = container_of(ring, struct live_cpu, ring);
	ssize_t len = TEMP_FAILURE_RETRY(read(cpu->fd, cpu->page, ring->page_size));

	if (len <= 0) {
		cpu->drained = true;
		ring->complete_until = to_ftrace(ring->source)->limit;
		return false;
	}
	pages->data = cpu->page;
	pages->len = len;
	cpu->bytes_read += len;
	return true;
}

static void ftrace_stop(struct source *src)
{
	struct ftrace *live = to_ftrace(src);

	if (!live->stopped)
		tracefs_trace_off(live->instance.handle);
	live->stopped = true;
}

/*
 * Unloading a module disables its events and erases the instance's buffers.
 * One event of each system shows that, also if the module is already back.
 */
static const char *vanished_system(struct ftrace *live)
{
	const struct event_name *events = live->config.events;

	for (size_t i = 0; i < live->config.nr_events; i++) {
		char *state;
		bool enabled;

		if (i && !strcmp(events[i].system, events[i - 1].system))
			continue;
		state = tracefs_event_file_read(live->instance.handle, events[i].system,
						events[i].name, "enable", NULL);
		enabled = state && *state == '1';
		free(state);
		if (!enabled)
			return events[i].system;
	}
	return NULL;
}

/* A buffer that one poll found a quarter full is made four times as large, while that is allowed.
 */
static void grow_if_busy(struct ftrace *live, struct live_cpu *cpu)
{
	size_t more_kb = MIN(3 * cpu->buffer_kb, live->config.growth_kb);

	if (more_kb && cpu->bytes_read >> 10 > cpu->buffer_kb / 4 &&
	    !tracefs_instance_set_buffer_size(live->instance.handle, cpu->buffer_kb + more_kb,
					      cpu->ring.cpu)) {
		cpu->buffer_kb += more_kb;
		live->config.growth_kb -= more_kb;
	}
	cpu->bytes_read = 0;
}

/* Returns a loss if the events have gone. */
static const struct event *begin_poll(struct ftrace *live)
{
	s64 pause = live->polled_at + live->config.poll_ns - monotonic_ns();
	s64 complete_until = live->limit;
	const char *vanished;

	if (pause > 0 && !live->stopped)
		usleep(pause / NS_PER_US);
	live->polled_at = monotonic_ns();
	vanished = live->stopped ? NULL : vanished_system(live);
	if (vanished)
		ftrace_stop(&live->source);

	live->limit = live->stopped ? monotonic_ns() : live->polled_at - COMMIT_MARGIN;
	live->last_poll = live->stopped;
	live->polling = true;
	live->comms_current = false;
	for (size_t i = 0; i < live->nr_cpus; i++) {
		struct live_cpu *cpu = &live->cpus[i];

		grow_if_busy(live, cpu);
		if (cpu->drained) {
			cpu->drained = false;
			ring_merge_add(&live->merge, &cpu->ring);
		}
	}
	if (!vanished)
		return NULL;

	error_set(&live->source.damage,
		  "the module behind the %s events was unloaded, which ends the trace", vanished);
	live->marker = (struct event){
		.kind = EVENT_LOSS, .cpu = -1, .ts = complete_until, .until = TIME_MAX, .lost = NONE
	};
	return &live->marker;
}

static const struct event *ftrace_next(struct source *src)
{
	struct ftrace *live = to_ftrace(src);
	const struct event *ev = NULL;

	if (!live->polling && live->last_poll)
		return NULL;
	if (!live->polling)
		ev = begin_poll(live);
	if (!ev)
		ev = ring_merge_next(&live->merge, live->limit);
	if (ev)
		return ev;

	live->polling = false;
	live->marker = (struct event){ .kind = EVENT_QUIET, .cpu = -1, .ts = live->limit };
	return &live->marker;
}

/* The kernel's list outlasts a short-lived task, which /proc does not. */
static const char *ftrace_comm(struct source *src, const struct event *ev)
{
	struct ftrace *live = to_ftrace(src);

	if (!live->comms_current) {
		char *text = tracefs_instance_file_read(NULL, "saved_cmdlines", NULL);

		comms_clear(&live->comms);
		comms_parse(&live->comms, span_of(text ? text : ""));
		free(text);
		live->comms_current = true;
	}
	if (!comms_get(&live->comms, ev->pid))
		comms_read_proc(&live->comms, ev->pid);
	return comms_get(&live->comms, ev->pid);
}

static void ftrace_close(struct source *src)
{
	struct ftrace *live = to_ftrace(src);

	for (size_t i = 0; i < live->nr_cpus; i++) {
		close(live->cpus[i].fd);
		free(live->cpus[i].page);
	}
	private_instance_destroy(&live->instance);
	free((void *)live->config.events);
	free(live->cpus);
	free(live->merge.heap);
	comms_clear(&live->comms);
	format_table_clear(&live->formats);
	free(live);
}

static const struct source_ops ftrace_ops = {
	.next = ftrace_next,
	.comm = ftrace_comm,
	.table = live_table,
	.stop = ftrace_stop,
	.close = ftrace_close,
};

static int read_page_layout(struct ftrace *live, struct ring *model, struct error *err)
{
	char *text = tracefs_instance_file_read(live->instance.handle, "events/header_page", NULL);
	struct span layout = span_of(text ? text : "");
	struct span data = span_after(layout, " data;");
	s64 offset = span_number(span_after(data, "offset:"));
	s64 size = span_number(span_after(data, "size:"));

	model->commit_size = ring_commit_size(layout);
	free(text);
	if (!model->commit_size || offset < 0 || size < 0 || offset + size > RING_MAX_PAGE)
		return fail(err, "tracefs: events/header_page is missing or not understood");
	model->page_size = offset + size;
	live->formats.long_size = model->commit_size;
	return 0;
}

static int open_cpus(struct ftrace *live, struct error *err)
{
	struct ring model = { .source = &live->source, .formats = &live->formats, .fill = fill };
	s32 possible = live_possible_cpus();

	if (read_page_layout(live, &model, err))
		return -1;
	for (s32 i = 0; i < possible; i++) {
		struct live_cpu *cpu;
		char path[64];
		int fd;

		snprintf(path, sizeof(path), "per_cpu/cpu%d/trace_pipe_raw", i);
		fd = tracefs_instance_file_open(live->instance.handle, path,
						O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		if (fd < 0 && errno == ENOENT)
			continue;
		if (fd < 0)
			return fail(err, "tracefs: cannot open %s: %s", path, strerror(errno));
		cpu = APPEND(live->cpus, live->nr_cpus);
		cpu->ring = model;
		cpu->ring.cpu = i;
		cpu->fd = fd;
		cpu->drained = true;
		cpu->page = xcalloc(1, model.page_size);
	}
	live->merge.heap = xcalloc(live->nr_cpus, sizeof(struct ring *));
	return 0;
}

/* An event that reports a state when it is enabled did so while tracing was off. */
static int renew_events(struct ftrace *live, struct error *err)
{
	for (size_t i = 0; i < live->config.nr_events; i++) {
		const struct event_name *event = &live->config.events[i];

		if (event->reports_state &&
		    (live_event_switch(live->instance.handle, event, false, err) ||
		     live_event_switch(live->instance.handle, event, true, err)))
			return -1;
	}
	return 0;
}

static int switch_on(struct ftrace *live, struct error *err)
{
	live->source.info.base_ns = monotonic_ns();
	live->limit = live->source.info.base_ns;
	if (tracefs_trace_on(live->instance.handle))
		return fail(err, "tracefs: cannot switch tracing on: %s", strerror(errno));
	for (size_t i = 0; i < live->nr_cpus; i++)
		live->cpus[i].ring.complete_until = live->limit;
	return renew_events(live, err);
}

/* An event whose filter this kernel refuses is traced whole. That costs more, and loses nothing. */
static int enable(struct ftrace *live, const struct event_name *event, struct error *err)
{
	if (event->filter)
		tracefs_event_file_write(live->instance.handle, event->system, event->name,
					 "filter", event->filter);
	return live_event_switch(live->instance.handle, event, true, err);
}

static int configure(struct ftrace *live, struct error *err)
{
	struct tracefs_instance *handle = live->instance.handle;
	size_t share = TOTAL_BUFFER_KB / MAX(live->nr_cpus, 1);
	size_t kb = live->config.buffer_kb;

	if (!kb)
		kb = MIN(MAX(share, MIN_BUFFER_KB), MAX_BUFFER_KB);
	if (tracefs_instance_file_write(handle, "trace_clock", "mono") < 0)
		return fail(err, "tracefs: cannot select the mono clock: %s", strerror(errno));
	if (tracefs_instance_set_buffer_size(handle, kb, -1))
		return fail(err, "tracefs: cannot have %zu KiB a CPU: %s; ask for less", kb,
			    strerror(errno));

	for (size_t i = 0; i < live->nr_cpus; i++)
		live->cpus[i].buffer_kb = kb;

	/* An instance copies the top level's options, which may add records of their own. */
	tracefs_instance_file_write(handle, "options/stacktrace", "0");
	tracefs_instance_file_write(handle, "options/userstacktrace", "0");
	tracefs_instance_file_write(handle, "options/overwrite", "1");

	/* Switched on last, so that no request is seen through only some of its events. */
	for (size_t i = 0; i < live->config.nr_events; i++)
		if (enable(live, &live->config.events[i], err))
			return -1;
	return switch_on(live, err);
}

struct source *source_open_ftrace(const struct source_config *config, struct error *err)
{
	struct ftrace *live;

	if (!live_tracing_dir(err))
		return NULL;
	live = xcalloc(1, sizeof(*live));
	live->source.ops = &ftrace_ops;
	live->source.name = "ftrace";
	live->source.formats = &live->formats;
	live->config = *config;
	live->config.events = (void *)xmemdup0(config->events,
					       config->nr_events * sizeof(*config->events));
	live->config.poll_ns = MAX(config->poll_ns, POLL_PERIOD);
	live->formats.binder = config->binder;
	live_describe(&live->source.info);
	if (private_instance_create(&live->instance, err) || open_cpus(live, err) ||
	    live_load_formats(&live->formats, config, err) || configure(live, err)) {
		ftrace_close(&live->source);
		return NULL;
	}
	return &live->source;
}
