// SPDX-License-Identifier: GPL-2.0
/*
 * perf.data as a source.
 *
 * perf copies the CPUs' rings one after another and marks the end of each such
 * round. No record is older than the newest of the round before last, which
 * tells how much can be released in order.
 *
 * A loss is written down where it ends, any distance after where it began. A
 * file that may have one is therefore read twice: a survey queues its losses,
 * and then its events are delivered. A pipe gets both at once, and is held
 * back a little.
 */
#include <inttypes.h>
#include <time.h>
#include <zlib.h>

#include "source/containers.h"
#include "source/format_files.h"
#include "source/perf/file.h"
#include "source/perf/gaps.h"
#include "source/perf/parts.h"
#include "util/alloc.h"
#include "util/span.h"

#define PIPE_HOLD_BACK (4U << 20)

#define FORMATS_HINT                                                                    \
	"add --formats with the same boot's /sys/kernel/tracing, a copy of its events " \
	"directory, or another capture"

/* A ring's last sample of a tracepoint that was recorded more than once. */
struct original {
	const struct perf_attr *attr;
	u64 hash;
};

struct perfdata {
	struct perf_file file;
	struct perf_gaps gaps;
	struct perf_parts parts;
	struct original *originals; /* by ring */
	u64 earlier_parts; /* bytes read before the stream's file */

	bool surveys;
	bool delivers;
	bool started;
	bool read_all;
	bool ended;
	bool has_tracepoints;
	bool borrows_formats;
	bool lacks_formats;

	s64 first_ts; /* of any tracepoint's sample */
	s64 last_ts;
	s64 newest; /* of any sample so far */
	s64 rounds[3]; /* @newest at the last three ends of a round, latest first */
	s64 limit; /* up to which events are released */
};

static struct perfdata *to_perfdata(struct source *src)
{
	return container_of(src, struct perfdata, file.source);
}

/* No record still to be read is older. */
static s64 floor_ts(const struct perfdata *perf)
{
	return perf->rounds[1];
}

/* Whatever the event is, the requests around it may have needed it. */
static void lack_format(struct perfdata *perf, u16 id, bool has_format)
{
	struct source *src = &perf->file.source;

	src->unparsed++;
	if (perf->lacks_formats)
		return;
	perf->lacks_formats = true;
	perf_queue_loss(&perf->file.queue, -1, floor_ts(perf), TIME_MAX, NONE);
	src->damage = (struct error){ 0 };
	source_damaged(src, perf_stream_offset(&perf->file.stream), "event %u %s; %s", id,
		       has_format ? "does not fit its format" : "has no format",
		       perf->borrows_formats ?
			       "--formats must come from the same boot, with the same modules" :
			       FORMATS_HINT);
}

/* Event ids change between boots. A wrong format shows at least in a record of another size. */
static bool is_too_long(const struct event_type *type, u32 size)
{
	for (size_t i = 0; i < type->nr_fields; i++)
		if (type->fields[i].place != FIELD_FIXED)
			return false;
	return size > ((type->min_size + 7) & ~7U) + 4;
}

/* Overlapping -e options make the kernel write a record once for each, one after another. */
static bool is_duplicate(struct perfdata *perf, const struct perf_sample *sample)
{
	struct original now = { sample->attr, crc32(0, sample->raw, sample->raw_size) };
	struct original *last;

	if (!perf->originals)
		perf->originals = xcalloc(PERF_NR_RINGS, sizeof(*perf->originals));
	last = &perf->originals[sample->ring];
	if (last->attr && last->attr != now.attr && last->hash == now.hash)
		return true;
	*last = now;
	return false;
}

static inline void deliver(struct perfdata *perf, struct perf_sample *sample)
{
	struct perf_queue *queue = &perf->file.queue;
	u16 id = load16(sample->raw, queue->formats.swap);
	const struct event_type *type = format_table_get(&queue->formats, id);

	if (unlikely(sample->attr->is_repeated))
		sample->duplicate = is_duplicate(perf, sample);
	if (unlikely(!type || sample->raw_size < type->min_size ||
		     (perf->borrows_formats && is_too_long(type, sample->raw_size))))
		lack_format(perf, id, type);
	else
		perf_queue_sample(queue, type, sample);
}

static inline void read_sample(struct perfdata *perf, const struct perf_record *rec)
{
	struct perf_sample sample;

	if (unlikely(!perf_parse_sample(&perf->file.attrs, rec, &sample))) {
		perf_stream_reject(&perf->file.stream, "a sample does not fit its event");
		return;
	}
	perf->newest = MAX(perf->newest, sample.ts);
	if (perf->surveys && likely(sample.ts > 0))
		perf_gaps_sample(&perf->gaps, &sample);
	if (unlikely(!sample.raw || sample.ts == NONE)) {
		perf->file.source.unparsed += perf->delivers && sample.attr->is_tracepoint;
		return;
	}
	perf->first_ts = MIN(perf->first_ts, sample.ts);
	perf->last_ts = MAX(perf->last_ts, sample.ts);
	if (perf->delivers)
		deliver(perf, &sample);
}

static void read_task(struct perfdata *perf, const struct perf_record *rec)
{
	struct perf_sample at;

	/* Tasks that were there before the recording have a time of zero. */
	if (perf->delivers && perf_parse_trailer(&perf->file.attrs, rec, &at))
		perf_queue_task(&perf->file.queue, rec, at.ts == NONE ? perf->newest : at.ts);
}

static bool is_metadata(const struct perf_record *rec)
{
	return rec->type == PERF_TOOL_ATTR || rec->type == PERF_TOOL_FEATURE ||
	       rec->type == PERF_TOOL_TRACING_DATA;
}

static void read_other(struct perfdata *perf, const struct perf_record *rec)
{
	struct perf_file *file = &perf->file;
	struct cursor body = perf_record_body(rec, file->attrs.swap);

	if (perf_record_is_task(rec))
		read_task(perf, rec);
	else if (rec->type == PERF_TOOL_AUXTRACE)
		perf_stream_payload(&file->stream, NULL, cursor_number(&body, 8));
	else if (file->is_pipe && is_metadata(rec))
		perf_read_metadata_record(file, rec, perf->surveys);
	else if (perf->surveys && rec->type == PERF_TOOL_ID_INDEX)
		perf_gaps_index(&perf->gaps, &file->attrs, body);
	else if (perf->surveys && perf->has_tracepoints &&
		 (rec->type == PERF_RECORD_LOST || rec->type == PERF_RECORD_LOST_SAMPLES))
		perf_gaps_lost(&perf->gaps, &file->attrs, rec);
}

static void note_hole(struct perfdata *perf)
{
	if (perf->surveys && perf->has_tracepoints)
		perf_gaps_hole(&perf->gaps, floor_ts(perf));
}

static void note_damage(struct perfdata *perf)
{
	struct perf_stream *stream = &perf->file.stream;

	error_set(&perf->file.source.damage, "%s: offset %" PRIu64 ": %s", stream->in->name,
		  stream->damage_offset, stream->damage);
	stream->damage = NULL;
	note_hole(perf);
}

static bool start_next_part(struct perfdata *perf)
{
	struct perf_parts *parts = &perf->parts;

	perf->earlier_parts += perf->file.stream.in->size;
	while (parts->next < parts->count) {
		int error = perf_parts_open_next(parts);

		if (!error) {
			perf_stream_start(&perf->file.stream, &parts->in, 0, PERF_NO_END);
			return true;
		}
		error_set(&perf->file.source.damage, "%s: %s", parts->path, strerror(error));
		note_hole(perf);
	}
	return false;
}

static void end_round(struct perfdata *perf)
{
	memmove(perf->rounds + 1, perf->rounds, sizeof(perf->rounds) - sizeof(*perf->rounds));
	perf->rounds[0] = perf->newest;
	perf->gaps.hole_rounds++;
}

static void end_pass(struct perfdata *perf)
{
	perf->read_all = true;
	if (perf->file.unfinished)
		note_hole(perf);
	if (perf->surveys)
		perf_gaps_finish(&perf->gaps);
}

static void read_round(struct perfdata *perf)
{
	struct perf_stream *stream = &perf->file.stream;
	struct perf_record rec;

	while (likely(!perf->file.queue.sorter.error)) {
		if (unlikely(!perf_stream_next(stream, &rec))) {
			if (stream->damage)
				note_damage(perf);
			else if (!start_next_part(perf))
				break;
		} else if (likely(rec.type == PERF_RECORD_SAMPLE)) {
			read_sample(perf, &rec);
		} else if (rec.type != PERF_TOOL_ROUND) {
			read_other(perf, &rec);
		} else if (!perf->file.is_directory) {
			end_round(perf);
			return;
		}
	}
	end_pass(perf);
}

static void survey(struct perfdata *perf)
{
	struct perf_file *file = &perf->file;

	while (!perf->read_all)
		read_round(perf);
	perf_stream_start(&file->stream, &file->in, file->data_start, file->data_end);
	memset(perf->rounds, 0, sizeof(perf->rounds));
	perf->newest = 0;
	perf->parts.next = 0;
	perf->earlier_parts = 0;
	perf->read_all = false;
	perf->surveys = false;
	perf->delivers = true;
}

/* One round more than order needs is kept, since a LOST record usually comes in the next. */
static void read_more(struct perfdata *perf)
{
	struct perf_file *file = &perf->file;

	if (!perf->delivers)
		survey(perf);
	read_round(perf);
	perf->limit = perf->read_all ? TIME_MAX : perf->rounds[2];
	if (perf->gaps.hole_open)
		perf->limit = MIN(perf->limit, perf->gaps.hole_from);
	if (!perf->started)
		file->source.info.base_ns = perf->last_ts ? perf->first_ts : 0;
	if (!perf->read_all)
		file->source.bytes_done = perf->earlier_parts + file->stream.next_read;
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
		read_more(perf);
	}
	if (perf->ended)
		return NULL;
	perf->ended = true;
	src->bytes_done = src->bytes_total;
	return perf_queue_quiet(queue, perf->last_ts);
}

static const char *perfdata_comm(struct source *src, const struct event *ev)
{
	return ev->pid ? perf_queue_comm(&to_perfdata(src)->file.queue) : "swapper";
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
	perf_stream_clear(&file->stream);
	perf_queue_clear(&file->queue);
	perf_attrs_clear(&file->attrs);
	input_close(&perf->parts.in);
	input_close(&file->in);
	free(file->printk_formats);
	free(perf->originals);
	free(perf);
}

static const struct source_ops perfdata_ops = {
	.next = perfdata_next,
	.comm = perfdata_comm,
	.table = perfdata_table,
	.close = perfdata_close,
};

static bool ends_prologue(const struct perf_record *rec)
{
	return rec->type == PERF_RECORD_SAMPLE || rec->type == PERF_RECORD_LOST ||
	       rec->type == PERF_RECORD_LOST_SAMPLES || rec->type == PERF_TOOL_ROUND;
}

/* Read a pipe's metadata, which precedes its samples. */
static void read_prologue(struct perfdata *perf)
{
	struct perf_stream *stream = &perf->file.stream;
	struct perf_record rec;

	while (perf_stream_next(stream, &rec) || stream->damage) {
		if (stream->damage) {
			note_damage(perf);
			perf_gaps_hole(&perf->gaps, 0);
		} else if (!ends_prologue(&rec)) {
			read_other(perf, &rec);
		} else {
			perf_stream_unread(stream);
			return;
		}
	}
}

static int open_records(struct perfdata *perf, struct error *err)
{
	struct perf_file *file = &perf->file;

	perf_stream_start(&file->stream, &file->in, file->data_start, file->data_end);
	perf->surveys = true;
	/* A directory has no rounds, so nothing is released before its last loss is known. */
	perf->delivers = !file->in.seekable || file->is_directory || perf_shows_no_loss(file);
	if (file->is_pipe)
		read_prologue(perf);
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

static bool perfdata_matches(const struct input *in)
{
	return in->head_len >= 8 &&
	       (load64(in->head, false) == PERF_MAGIC || load64(in->head, true) == PERF_MAGIC ||
		!memcmp(in->head, "PERFFILE", 8));
}

static struct source *perfdata_open(struct input *in, const struct source_config *config,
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
	perf->parts.in.fd = -1;
	perf->first_ts = TIME_MAX;
	perf_gaps_init(&perf->gaps, &file->queue);
	if (perf_read_header(file, err) || open_records(perf, err) ||
	    complete_formats(perf, config->formats, err)) {
		perfdata_close(&file->source);
		return NULL;
	}
	describe(perf);
	return &file->source;
}

const struct container perfdata_container = {
	.is_binary = true,
	.matches = perfdata_matches,
	.open = perfdata_open,
};
