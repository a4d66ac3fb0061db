// SPDX-License-Identifier: GPL-2.0
/* trace.dat as a source: all CPUs of all instances, merged by time. */
#include "source/containers.h"
#include "source/dedup.h"
#include "source/tracedat/dat.h"
#include "util/alloc.h"
#include "util/span.h"

struct tracedat {
	struct dat dat;
	struct dat_feed *feeds;
	struct ring_merge merge;
	struct dedup *last; /* by CPU, if there are several instances */
	struct event marker;
	bool started;
	bool ended;
};

static struct tracedat *to_tracedat(struct source *src)
{
	return container_of(src, struct tracedat, dat.source);
}

static __attribute__((noinline)) void start(struct tracedat *file)
{
	struct dat *dat = &file->dat;
	s64 first = TIME_MAX;

	file->started = true;
	file->feeds = xcalloc(dat->nr_streams, sizeof(*file->feeds));
	file->merge.heap = xcalloc(dat->nr_streams, sizeof(struct ring *));
	for (size_t i = 0; i < dat->nr_streams; i++) {
		struct ring *ring = &file->feeds[i].ring;

		dat_feed_init(&file->feeds[i], dat, &dat->streams[i]);
		ring_merge_add(&file->merge, ring);
		if (ring->started)
			first = MIN(first, ring->first_ts);
		else if (ring->head.kind == EVENT_LOSS)
			first = MIN(first, ring->head.until);
		if (!file->last && dat->streams[i].instance != dat->streams[0].instance)
			file->last = xcalloc(SOURCE_MAX_CPUS + 1, sizeof(*file->last));
	}
	dat->source.info.base_ns = first == TIME_MAX ? 0 : first;
}

static void mark_duplicate(struct tracedat *file, struct ring *ring)
{
	struct event *ev = &ring->head;
	const struct dat_stream *stream = container_of(ring, struct dat_feed, ring)->stream;
	u32 first_field = ev->size >= 12 ? load32(ev->data + 8, false) : 0;

	ev->duplicate = dedup_match(&file->last[ev->cpu + 1], ev, first_field, stream->instance);
}

static const struct event *finish(struct tracedat *file)
{
	if (file->ended)
		return NULL;
	file->ended = true;
	file->marker = (struct event){ .kind = EVENT_QUIET, .cpu = -1 };
	for (size_t i = 0; i < file->dat.nr_streams; i++)
		file->marker.ts = MAX(file->marker.ts, file->feeds[i].ring.last_ts);
	return &file->marker;
}

/* One function for the whole walk: this runs for each of millions of events. */
static __attribute__((flatten)) const struct event *tracedat_next(struct source *src)
{
	struct tracedat *file = to_tracedat(src);
	const struct event *ev;

	if (unlikely(!file->started))
		start(file);
	ev = ring_merge_next(&file->merge, TIME_MAX);
	if (unlikely(!ev))
		return finish(file);
	if (unlikely(file->last) && ev->kind == EVENT_RECORD)
		mark_duplicate(file, file->merge.heap[0]);
	return ev;
}

static const char *tracedat_comm(struct source *src, const struct event *ev)
{
	return comms_get(&to_tracedat(src)->dat.comms, ev->pid);
}

static char *tracedat_table(struct source *src, enum source_table which)
{
	return dat_read_table(&to_tracedat(src)->dat,
			      which == SOURCE_KALLSYMS ? DAT_KALLSYMS : DAT_PRINTK);
}

static void tracedat_close(struct source *src)
{
	struct tracedat *file = to_tracedat(src);
	struct dat *dat = &file->dat;

	for (size_t i = 0; file->feeds && i < dat->nr_streams; i++)
		free(file->feeds[i].buffer);
	free(file->feeds);
	free(file->merge.heap);
	free(file->last);
	free(dat->streams);
	free(dat->busy_cpus);
	decompressor_clear(&dat->decompressor);
	dat_time_clear(&dat->time);
	comms_clear(&dat->comms);
	format_table_clear(&dat->formats);
	input_close(&dat->in);
	free(file);
}

static const struct source_ops tracedat_ops = {
	.next = tracedat_next,
	.comm = tracedat_comm,
	.table = tracedat_table,
	.close = tracedat_close,
};

bool input_is_tracedat(const struct input *in)
{
	return span_starts(in->head, DAT_MAGIC);
}

struct source *tracedat_open(struct input *in, const struct source_config *config,
			     struct error *err)
{
	struct tracedat *file = xcalloc(1, sizeof(*file));
	struct dat *dat = &file->dat;
	struct source *src = &dat->source;

	src->ops = &tracedat_ops;
	src->name = in->name;
	dat->in = *in;
	dat->formats.binder = config->binder;
	if (input_make_seekable(&dat->in, err) || dat_read_metadata(dat, err)) {
		tracedat_close(src);
		return NULL;
	}
	if (dat->in.fault.is_corrupt)
		dat_add_missing_stream(dat);

	/* trace-cmd stores the formats of other events too. */
	if (format_table_has(&dat->formats, "xprt_record_note"))
		src->formats = &dat->formats;
	if (!*src->info.clock)
		trace_info_set_clock(&src->info, span_of(dat->default_clock));
	src->info.timed |= dat->time.tsc_multiplier != 0;
	if (dat->has_latency_text)
		src->why_empty = "it holds a latency tracer's text, not events";
	return src;
}
