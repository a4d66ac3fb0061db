// SPDX-License-Identifier: GPL-2.0
/*
 * Android's simpleperf writes a perf.data without the feature that has the event
 * formats. They are in a record before the first sample: a 32-bit size, and then
 * the formats. A record of over 64 KiB is stored in SPLIT records, header and all.
 */
#include "source/perf/header.h"
#include "util/alloc.h"

static bool holds_formats(u32 type)
{
	return type == PERF_TOOL_TRACING_DATA || type == SIMPLEPERF_TRACING_DATA;
}

static void read_formats(struct perf_file *file, struct cursor body)
{
	u64 size = cursor_number(&body, 4);

	if (!perf_read_tracing_data(file, cursor_bytes(&body, MIN(size, body.left))))
		source_damaged(&file->source, perf_stream_offset(&file->stream),
			       "the event formats are damaged");
}

static void add_piece(struct perf_file *file, const struct perf_record *rec)
{
	if (file->split_len + rec->len > PERF_MAX_SECTION)
		return;
	file->split = xrealloc(file->split, file->split_len + rec->len, 1);
	memcpy(file->split + file->split_len, rec->body, rec->len);
	file->split_len += rec->len;
}

static void end_split(struct perf_file *file)
{
	struct cursor whole = { file->split, file->split_len, file->attrs.swap, false };
	u32 type = cursor_number(&whole, 4);

	cursor_bytes(&whole, 4);
	if (holds_formats(type))
		read_formats(file, whole);
	free(file->split);
	file->split = NULL;
	file->split_len = 0;
}

void simpleperf_read_record(struct perf_file *file, const struct perf_record *rec)
{
	if (holds_formats(rec->type))
		read_formats(file, perf_record_body(rec, file->attrs.swap));
	else if (rec->type == SIMPLEPERF_SPLIT)
		add_piece(file, rec);
	else if (rec->type == SIMPLEPERF_SPLIT_END)
		end_split(file);
}
