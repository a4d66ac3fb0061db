// SPDX-License-Identifier: GPL-2.0
/*
 * perf copies the CPUs' rings one after another and marks the end of each such
 * round. No record is older than the newest of the round before last, which
 * tells how much can be released in order.
 *
 * A loss is written down where it ends, any distance after where it began. A
 * file that may have one is therefore read twice: a survey queues its losses,
 * and then its events are delivered. A pipe gets both at once, and is held
 * back a little.
 */
#include "source/perf/rounds.h"

#include <inttypes.h>
#include <zlib.h>

#include "util/alloc.h"

/* A ring's last sample of a tracepoint that was recorded more than once. */
struct last_sample {
	const struct perf_attr *attr;
	u64 hash;
};

/* No record still to be read is older. */
static s64 floor_ts(const struct perfdata *perf)
{
	return perf->rounds[1];
}

/* An event without a format could belong to any request, so it is a loss. */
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
	struct last_sample now = { sample->attr, crc32(0, sample->raw, sample->raw_size) };
	struct last_sample *last;

	if (!perf->last_samples)
		perf->last_samples = xcalloc(PERF_NR_RINGS, sizeof(*perf->last_samples));
	last = &perf->last_samples[sample->ring];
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

static inline void extend_trace(struct perfdata *perf, s64 ts)
{
	perf->first_ts = MIN(perf->first_ts, ts);
	perf->last_ts = MAX(perf->last_ts, ts);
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
	if (unlikely(sample.attr->reads_group) && perf_counters_read(&perf->counters, rec, &sample))
		extend_trace(perf, sample.ts);
	if (unlikely(!sample.raw || sample.ts == NONE)) {
		perf->file.source.unparsed += perf->delivers && sample.attr->is_tracepoint;
		return;
	}
	extend_trace(perf, sample.ts);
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
	perf_counters_finish(&perf->counters, perf->last_ts);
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

static void set_pass(struct perfdata *perf, bool surveys, bool delivers)
{
	perf->surveys = perf->counters.queues_losses = surveys;
	perf->delivers = perf->counters.queues_slices = delivers;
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
	set_pass(perf, false, true);
}

/* One round more than order needs is kept, since a LOST record usually comes in the next. */
void perf_rounds_read(struct perfdata *perf)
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

static bool ends_prologue(const struct perf_record *rec)
{
	return rec->type == PERF_RECORD_SAMPLE || rec->type == PERF_RECORD_LOST ||
	       rec->type == PERF_RECORD_LOST_SAMPLES || rec->type == PERF_TOOL_ROUND;
}

/* Read the metadata that precedes the samples in a pipe, and in simpleperf's files. */
static void read_prologue(struct perfdata *perf)
{
	struct perf_stream *stream = &perf->file.stream;
	struct perf_record rec;

	while (perf_stream_next(stream, &rec) || stream->damage) {
		if (stream->damage) {
			note_damage(perf);
			perf_gaps_hole(&perf->gaps, 0);
		} else if (!ends_prologue(&rec)) {
			if (perf->file.lacks_format_feature)
				simpleperf_read_record(&perf->file, &rec);
			read_other(perf, &rec);
		} else {
			perf_stream_unread(stream);
			return;
		}
	}
}

void perf_rounds_start(struct perfdata *perf)
{
	struct perf_file *file = &perf->file;

	perf_stream_start(&file->stream, &file->in, file->data_start, file->data_end);

	/* A directory has no rounds, so nothing is released before its last loss is known. */
	set_pass(perf, true, !file->in.seekable || file->is_directory || perf_shows_no_loss(file));
	if (file->is_pipe || file->lacks_format_feature)
		read_prologue(perf);
}
