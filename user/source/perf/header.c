// SPDX-License-Identifier: GPL-2.0
/*
 * A file has a header, the attributes, the data, and then a table of optional
 * features. A pipe sends attributes and features as records, before the data.
 * See tools/perf/Documentation/perf.data-file-format.txt in the kernel's tree.
 */
#include "source/perf/header.h"
#include "util/alloc.h"
#include "util/span.h"

#define FILE_HEADER_SIZE 104
#define SECTION_SIZE 16
#define NR_FEATURES 256
#define MAX_ATTR_SIZE 4096
#define TAIL_SIZE 4096

enum {
	FEATURE_TRACING_DATA = 1,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_EVENT_DESC = 12,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_CLOCK_DATA = 29,
};

struct section {
	u64 offset;
	u64 size;
};

struct header {
	u64 attr_size; /* with the section of its ids */
	struct section attrs;
	struct section data;
	bool features[NR_FEATURES];
	bool attrs_damaged;
};

static struct section take_section(struct cursor *cur)
{
	u64 offset = cursor_number(cur, 8);

	return (struct section){ offset, cursor_number(cur, 8) };
}

/* As much of @section as the file has. The caller frees @*memory. */
static struct cursor load(struct perf_file *file, struct section section, void **memory)
{
	return input_load(&file->in, section.offset, MIN(section.size, PERF_MAX_SECTION),
			  file->attrs.swap, memory);
}

static bool is_inside(const struct perf_file *file, struct section section)
{
	return section.offset <= file->in.size && section.size <= file->in.size - section.offset;
}

static const char *read_attr(struct perf_file *file, struct cursor entry)
{
	struct cursor attr = cursor_part(&entry, entry.left - SECTION_SIZE);
	struct section ids = take_section(&entry);
	const char *wrong;
	void *memory;

	if (!is_inside(file, ids) || (!ids.offset && !ids.size))
		return "an event's attributes are damaged";
	wrong = perf_attrs_add(&file->attrs, attr, load(file, ids, &memory));
	free(memory);
	return wrong;
}

static void read_attrs(struct perf_file *file, struct header *header)
{
	const char *wrong = NULL;
	u64 offset = header->attrs.offset;
	void *memory;
	struct cursor cur = load(file, header->attrs, &memory);

	if (header->attr_size < PERF_ATTR_SIZE_VER0 + SECTION_SIZE ||
	    header->attr_size > MAX_ATTR_SIZE || !cur.left)
		wrong = "the events' attributes are missing";
	while (!wrong && cur.left >= header->attr_size) {
		wrong = read_attr(file, cursor_part(&cur, header->attr_size));
		offset += wrong ? 0 : header->attr_size;
	}
	if (!wrong && offset - header->attrs.offset != header->attrs.size)
		wrong = "the events' attributes are cut short";
	if (wrong)
		source_damaged(&file->source, MIN(offset, file->in.size), "%s", wrong);
	header->attrs_damaged = wrong;
	free(memory);
}

/* The event descriptions repeat the attributes and their ids. */
static void read_spare_attrs(struct perf_file *file, struct cursor cur)
{
	struct perf_attrs spare = { .swap = cur.swap };
	u32 count = cursor_number(&cur, 4);
	u32 size = cursor_number(&cur, 4);

	for (; count; count--) {
		struct cursor attr = cursor_part(&cur, size);
		u64 nr_ids = cursor_number(&cur, 4);

		cursor_bytes(&cur, cursor_number(&cur, 4)); /* its name */
		if (perf_attrs_add(&spare, attr, cursor_part(&cur, nr_ids * 8)))
			break;
	}
	if (spare.by_id.count < file->attrs.by_id.count || !spare.count) {
		perf_attrs_clear(&spare);
		return;
	}
	perf_attrs_clear(&file->attrs);
	file->attrs = spare;
}

/* With -k, perf reads the time of day and the events' clock at the same moment. */
static void read_clock_data(struct trace_info *info, struct cursor data)
{
	u32 version = cursor_number(&data, 4);
	u64 wall, ts;

	cursor_number(&data, 4); /* the clock's id */
	wall = cursor_number(&data, 8);
	ts = cursor_number(&data, 8);
	if (version != 1 || data.overrun || wall > TIME_MAX || ts > TIME_MAX)
		return;
	info->wall_offset_ns = (s64)wall - (s64)ts;
	info->has_wall = true;
}

static void apply_feature(struct perf_file *file, u64 id, struct cursor data, u64 offset)
{
	struct trace_info *info = &file->source.info;

	if (id == FEATURE_OSRELEASE) {
		span_copy(info->kernel, sizeof(info->kernel),
			  cursor_bytes(&data, cursor_number(&data, 4)));
	} else if (id == FEATURE_HOSTNAME) {
		span_copy(info->host, sizeof(info->host),
			  cursor_bytes(&data, cursor_number(&data, 4)));
	} else if (id == FEATURE_CLOCK_DATA) {
		read_clock_data(info, data);
	} else if (id == FEATURE_TRACING_DATA) {
		if (!perf_read_tracing_data(file, cursor_bytes(&data, data.left)))
			source_damaged(&file->source, offset, "the event formats are damaged");
	}
}

static void read_feature(struct perf_file *file, const struct header *header, unsigned int id,
			 struct section section)
{
	bool is_spare = id == FEATURE_EVENT_DESC && header->attrs_damaged;
	struct cursor cur;
	void *memory;

	if (id != FEATURE_OSRELEASE && id != FEATURE_HOSTNAME && id != FEATURE_CLOCK_DATA &&
	    id != FEATURE_TRACING_DATA && !is_spare)
		return;
	if (section.size > PERF_MAX_SECTION)
		source_damaged(&file->source, section.offset,
			       "a section is over 64 MiB, the limit");
	cur = load(file, section, &memory);
	if (is_spare)
		read_spare_attrs(file, cur);
	else
		apply_feature(file, id, cur, section.offset);
	free(memory);
}

static void read_features(struct perf_file *file, const struct header *header)
{
	struct section table = { file->data_end, NR_FEATURES * SECTION_SIZE };
	void *memory;
	struct cursor cur = load(file, table, &memory);

	for (unsigned int id = 0; id < NR_FEATURES; id++) {
		struct section section;

		if (!header->features[id])
			continue;
		section = take_section(&cur);
		if (cur.overrun || !is_inside(file, section))
			source_damaged(&file->source, file->in.size,
				       "the file ends before its metadata does");
		else if (section.offset < file->data_end)
			source_damaged(&file->source, table.offset,
				       "the metadata's index is damaged");
		if (!cur.overrun && section.offset >= file->data_end)
			read_feature(file, header, id, section);
	}
	free(memory);
}

static void take_bits(struct cursor cur, size_t word_size, bool *bits)
{
	for (unsigned int i = 0; i < NR_FEATURES; i += 8 * word_size) {
		u64 word = cursor_number(&cur, word_size);

		for (unsigned int bit = 0; bit < 8 * word_size; bit++)
			bits[i + bit] = word >> bit & 1;
	}
}

static void parse_header(struct cursor *cur, struct header *header)
{
	header->attr_size = cursor_number(cur, 8);
	header->attrs = take_section(cur);
	header->data = take_section(cur);
	take_section(cur); /* event types, long unused */

	/* The bitmap is an array of longs. HOSTNAME is always set, so it shows their size. */
	take_bits(*cur, 8, header->features);
	if (!header->features[FEATURE_HOSTNAME] && header->features[FEATURE_HOSTNAME + 32])
		take_bits(*cur, 4, header->features);
	cursor_bytes(cur, NR_FEATURES / 8);
}

static int read_file_header(struct perf_file *file, struct error *err)
{
	struct section rest = { PERF_PIPE_HEADER_SIZE, FILE_HEADER_SIZE - PERF_PIPE_HEADER_SIZE };
	struct header header = { 0 };
	void *memory;
	struct cursor cur = load(file, rest, &memory);

	parse_header(&cur, &header);
	free(memory);
	if (cur.overrun)
		return input_fail(&file->in, file->in.size, "the header is cut short", err);
	if (header.data.offset < FILE_HEADER_SIZE || header.data.offset > TIME_MAX ||
	    header.data.size > TIME_MAX)
		return input_fail(&file->in, rest.offset, "the header is damaged", err);

	file->is_directory = header.features[FEATURE_DIR_FORMAT];
	file->lacks_format_feature = !header.features[FEATURE_TRACING_DATA];
	file->unfinished = !header.data.size;
	file->data_start = header.data.offset;
	file->data_end = file->unfinished ? PERF_NO_END : header.data.offset + header.data.size;
	if (file->unfinished)
		source_damaged(&file->source, file->in.size,
			       "the recorder did not finish the file");
	else if (file->data_end > file->in.size)
		source_damaged(&file->source, file->in.size, "the file ends before its data does");
	read_attrs(file, &header);
	if (!file->unfinished)
		read_features(file, &header);
	return 0;
}

int perf_read_header(struct perf_file *file, struct error *err)
{
	u8 head[PERF_PIPE_HEADER_SIZE];

	if (file->in.head.len < sizeof(head))
		return input_fail(&file->in, file->in.head.len, "the header is cut short", err);
	if (!memcmp(file->in.head.ptr, "PERFFILE", 8))
		return input_fail(&file->in, 0, "this is perf's format of before Linux 3.4", err);
	file->attrs.swap = load64(file->in.head.ptr, false) != PERF_MAGIC;
	file->queue.formats.swap = file->attrs.swap;
	file->is_pipe = load64(file->in.head.ptr + 8, file->attrs.swap) == sizeof(head);
	if (!file->is_pipe)
		return input_make_seekable(&file->in, err) ? -1 : read_file_header(file, err);

	file->data_start = input_read(&file->in, head, sizeof(head));
	file->data_end = PERF_NO_END;
	return 0;
}

static bool could_be_total(const u8 *header, bool swap)
{
	struct perf_record rec = perf_record_at(header, swap);

	/* The record has a count, and at most six fields that identify its event. */
	return rec.type == PERF_RECORD_LOST_SAMPLES && rec.len >= 8 && rec.len <= 7 * 8;
}

/* With PERF_FORMAT_LOST, perf ends the data with a record for each event that lost samples. */
bool perf_shows_no_loss(struct perf_file *file)
{
	u64 size = MIN(file->data_end - file->data_start, TAIL_SIZE);
	bool swap = file->attrs.swap;
	struct cursor tail;
	void *memory;

	if (file->is_pipe || error_is_set(&file->source.damage) || !file->attrs.count ||
	    file->attrs.reads_hardware || !(file->attrs.all[0]->read_format & PERF_READ_LOST))
		return false;
	tail = load(file, (struct section){ file->data_end - size, size }, &memory);

	/* Records cannot be walked backwards. Mistaking other bytes for one only costs time. */
	while (tail.left >= PERF_HEADER_SIZE && !could_be_total(tail.pos, swap))
		cursor_bytes(&tail, 1);
	free(memory);
	return tail.left < PERF_HEADER_SIZE;
}

static void read_piped_formats(struct perf_file *file, u32 size, u64 offset, bool apply)
{
	struct cursor data = { .swap = file->attrs.swap };
	u8 *memory;

	if (size > PERF_MAX_SECTION) {
		perf_stream_reject(&file->stream, "the event formats are over 64 MiB, the limit");
		return;
	}
	memory = xrealloc(NULL, size, 1);
	data.pos = memory;
	data.left = perf_stream_payload(&file->stream, memory, size);
	if (apply)
		apply_feature(file, FEATURE_TRACING_DATA, data, offset);
	free(memory);
}

void perf_read_metadata_record(struct perf_file *file, const struct perf_record *rec, bool apply)
{
	struct cursor cur = perf_record_body(rec, file->attrs.swap);
	u64 offset = perf_stream_offset(&file->stream);

	if (rec->type == PERF_TOOL_TRACING_DATA) {
		read_piped_formats(file, cursor_number(&cur, 4), offset, apply);
	} else if (apply && rec->type == PERF_TOOL_ATTR) {
		struct cursor attr = perf_attr_take(&cur);
		const char *wrong = perf_attrs_add(&file->attrs, attr, cur);

		if (wrong)
			source_damaged(&file->source, offset, "%s", wrong);
	} else if (apply) {
		u64 id = cursor_number(&cur, 8);

		apply_feature(file, id, cur, offset);
	}
}
