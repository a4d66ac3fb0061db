// SPDX-License-Identifier: GPL-2.0
/* perf.data as a source: what it holds, and its events as the rounds release them. */
#include <time.h>

#include "source/containers.h"
#include "source/format_files.h"
#include "source/perf/rounds.h"
#include "util/alloc.h"
#include "util/span.h"

#define PIPE_HOLD_BACK (4U << 20)

static struct perfdata *to_perfdata(struct source *src)
{
	return container_of(src, struct perfdata, file.source);
}

static inline bool may_release(const struct perfdata *perf)
{
	return perf->read_all || (perf->limit && (perf->file.in.seekable ||
						  perf->file.queue.sorter.memory > PIPE_HOLD_BACK));
}

static const struct event *perfdata_next(struct source *src)
{
	struct perfdata *perf = to_perfdata(src);
	struct perf_queue *queue = &perf->file.queue;

	for (;;) {
		const struct event *ev = may_release(perf) ? perf_queue_next(queue, perf->limit) :
							     NULL;

		if (likely(ev)) {
			perf->started = true;
			return ev;
		}
		if (perf->read_all)
			break;
		perf_rounds_read(perf);
	}
	if (perf->ended)
		return NULL;
	perf->ended = true;
	src->bytes_done = src->bytes_total;
	return perf_queue_quiet(queue, perf->last_ts);
}

static const char *perfdata_comm(struct source *src, const struct event *ev)
{
	return ev->pid ? perf_queue_comm(&to_perfdata(src)->file.queue) : PERF_IDLE_COMM;
}

static char *perfdata_table(struct source *src, enum source_table which)
{
	const char *printk = to_perfdata(src)->file.printk_formats;

	return which == SOURCE_PRINTK_FORMATS && printk ? xstrdup(printk) : NULL;
}

static void perfdata_close(struct source *src)
{
	struct perfdata *perf = to_perfdata(src);
	struct perf_file *file = &perf->file;

	perf_gaps_clear(&perf->gaps);
	perf_counters_clear(&perf->counters);
	perf_stream_clear(&file->stream);
	perf_queue_clear(&file->queue);
	perf_attrs_clear(&file->attrs);
	input_close(&perf->parts.in);
	input_close(&file->in);
	free(file->printk_formats);
	free(file->split);
	free(perf->last_samples);
	free(perf);
}

static const struct source_ops perfdata_ops = {
	.next = perfdata_next,
	.comm = perfdata_comm,
	.table = perfdata_table,
	.close = perfdata_close,
};

static int open_records(struct perfdata *perf, struct error *err)
{
	struct perf_file *file = &perf->file;

	perf_rounds_start(perf);
	if (file->is_directory)
		perf_parts_find(&perf->parts, file->in.name);
	if (file->is_directory && !perf->parts.count)
		return fail(err,
			    "%s: its events are in the files data.0, data.1 and so on, which are "
			    "not beside it; copy the whole directory",
			    file->in.name);
	file->source.bytes_total = file->in.size + perf->parts.size;
	if (file->attrs.count)
		return 0;
	source_damaged(&file->source, file->data_start, "the events' attributes are missing");
	return fail(err, "%s", file->source.damage.text);
}

static void name_clock(struct trace_info *info, s64 id)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "mono",
		[CLOCK_MONOTONIC_RAW] = "mono_raw",
		[CLOCK_BOOTTIME] = "boot",
		[CLOCK_TAI] = "tai",
	};
	const char *name = id >= 0 && id < (s64)ARRAY_SIZE(names) ? names[id] : NULL;

	/* Every clock that perf can use counts nanoseconds, also one that has no name here. */
	trace_info_set_clock(info, span_of(id == NONE ? "perf" : name ? name : ""));
}

static void describe(struct perfdata *perf)
{
	const struct perf_attrs *attrs = &perf->file.attrs;
	struct source *src = &perf->file.source;
	u64 needed = PERF_SAMPLE_RAW | PERF_SAMPLE_TIME;

	name_clock(&src->info, attrs->all[0]->clockid);
	for (size_t i = 0; i < attrs->count; i++) {
		const struct perf_attr *attr = attrs->all[i];

		if (!attr->is_tracepoint)
			continue;
		perf->has_tracepoints = true;
		if ((attr->sample_type & needed) != needed)
			src->why_empty = "its samples lack their fields or times; record with: "
					 "perf record -a -R -T";
		if (attr->skips_events)
			error_set(&src->notice,
				  "%s: it holds only a sample of the events; record without -c, -F "
				  "and :S",
				  src->name);
	}
	if (!perf->has_tracepoints)
		src->why_empty = "it holds no tracepoints; record some with: "
				 "perf record -a -e 'sunrpc:*'";
}

/* Of the events that were recorded: how many have a format, and how many do not. */
static void count_formats(const struct perf_file *file, size_t *present, size_t *missing)
{
	const struct format_table *formats = &file->queue.formats;

	for (size_t i = 0; i < file->attrs.count; i++) {
		const struct perf_attr *attr = file->attrs.all[i];

		if (attr->is_tracepoint)
			++*(attr->config < formats->nr_ids && formats->stored[attr->config] ?
				    present :
				    missing);
	}
}

static int complete_formats(struct perfdata *perf, const char *path, struct error *err)
{
	struct perf_file *file = &perf->file;
	size_t present = 0;
	size_t missing = 0;

	count_formats(file, &present, &missing);
	if (missing && path) {
		perf->borrows_formats = true;
		return format_table_load(&file->queue.formats, path, err);
	}
	if (present || !missing)
		return 0;
	source_damaged(&file->source, file->stream.next_read, "the file is incomplete");
	return fail(err, "%s, and it has no event formats; " FORMATS_HINT,
		    file->source.damage.text);
}

bool input_is_perfdata(const struct input *in)
{
	return span_starts(in->head, "PERFILE2") || span_starts(in->head, "2ELIFREP") ||
	       span_starts(in->head, "PERFFILE");
}

struct source *perfdata_open(struct input *in, const struct source_config *config,
			     struct error *err)
{
	struct perfdata *perf = xcalloc(1, sizeof(*perf));
	struct perf_file *file = &perf->file;

	file->source.ops = &perfdata_ops;
	file->source.name = in->name;
	file->in = *in;
	file->stream.attrs = &file->attrs;
	file->queue.source = &file->source;
	file->queue.formats.binder = config->binder;
	file->queue.formats.long_size = sizeof(long);
	perf->counters = (struct perf_counters){ .attrs = &file->attrs, .queue = &file->queue };
	perf->parts.in.fd = -1;
	perf->first_ts = TIME_MAX;
	perf_gaps_init(&perf->gaps, &file->queue);
	if (perf_read_header(file, err) || open_records(perf, err) ||
	    complete_formats(perf, config->formats, err)) {
		perfdata_close(&file->source);
		return NULL;
	}
	if (file->in.fault.is_corrupt)
		perf_queue_loss(&file->queue, -1, 0, TIME_MAX, NONE);
	describe(perf);
	return &file->source;
}
