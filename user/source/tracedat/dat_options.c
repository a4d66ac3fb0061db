// SPDX-License-Identifier: GPL-2.0
/* Gives each option its effect. Options that are not known here are skipped. */
#include <inttypes.h>

#include "source/tracedat/dat.h"
#include "util/alloc.h"
#include "util/span.h"

static struct span text_of(struct cursor data)
{
	const char *text = (const char *)data.pos;

	return (struct span){ text, data.left ? strnlen(text, data.left) : 0 };
}

/* trace_clock lists all clocks, with the one in use in brackets. */
static struct span selected_clock(struct span list)
{
	struct span rest = span_after(list, "[");

	return span_take(&rest, ']');
}

static void use_clock(struct dat *dat, struct span name)
{
	const char *clock = dat->source.info.clock;

	if (!name.len)
		return;
	if (!*clock)
		trace_info_set_clock(&dat->source.info, name);
	else if (!span_is(name, clock))
		error_set(&dat->source.notice,
			  "%s: its instances use different clocks, so their order means nothing",
			  dat->source.name);
}

static u32 instance_id(const char *name)
{
	return (u32)span_hash(span_of(strcmp(name, DAT_CONTINUED_BUFFER) ? name : ""));
}

void dat_add_stream(struct dat *dat, const struct dat_stream *stream)
{
	if (!stream->size && !stream->cut)
		return;
	if (stream->page_size < RING_MIN_PAGE || stream->page_size > RING_MAX_PAGE)
		source_damaged(&dat->source, stream->offset,
			       "a page size of %u is outside the limits of %u to %u",
			       stream->page_size, RING_MIN_PAGE, RING_MAX_PAGE);
	else if (dat->nr_streams == DAT_MAX_STREAMS)
		source_damaged(&dat->source, stream->offset,
			       "more CPU buffers than the limit of %u", DAT_MAX_STREAMS);
	else
		*APPEND(dat->streams, dat->nr_streams) = *stream;
}

static bool cpus_allowed(struct dat *dat, u64 count, u64 offset)
{
	if (count > SOURCE_MAX_CPUS)
		source_damaged(&dat->source, offset,
			       "%" PRIu64 " CPUs are more than the limit of %u", count,
			       SOURCE_MAX_CPUS);
	return count <= SOURCE_MAX_CPUS;
}

void dat_read_v6_streams(struct dat *dat, u64 offset, const char *instance)
{
	struct dat_stream stream = { .page_size = dat->page_size };
	size_t before = dat->nr_streams;
	struct span clocks;
	struct cursor cur;
	void *memory;

	if (!cpus_allowed(dat, dat->nr_cpus, offset))
		return;
	stream.instance = instance_id(instance);
	cur = dat_load(dat, offset, 16ULL * dat->nr_cpus + 512, &memory);
	cur.overrun = strcmp(cursor_string(&cur), "flyrecord") != 0;
	for (; stream.cpu < (s32)dat->nr_cpus; stream.cpu++) {
		stream.offset = cursor_number(&cur, 8);
		stream.size = cursor_number(&cur, 8);
		stream.cut = cur.overrun;
		if (cur.overrun)
			source_damaged(&dat->source, MIN(offset, dat->in.size),
				       "a list of CPU buffers is cut short or damaged");
		dat_add_stream(dat, &stream);
	}
	clocks = cursor_bytes(&cur, cursor_number(&cur, 8));
	if (dat->nr_streams > before)
		use_clock(dat, selected_clock(clocks));
	free(memory);
}

static void read_v7_streams(struct dat *dat, struct cursor data, u64 offset)
{
	struct dat_stream stream = { 0 };
	struct dat_section section;
	u64 section_offset = cursor_number(&data, 8);
	const char *instance = cursor_string(&data);
	const char *clock = cursor_string(&data);
	u32 count;

	stream.instance = instance_id(instance);
	stream.page_size = cursor_number(&data, 4);
	count = cursor_number(&data, 4);
	if (dat_section_at(dat, section_offset, &section) && section.id == DAT_BUFFER)
		stream.compressed = section.compressed;
	else
		stream.compressed = dat->decompressor.kind != COMPRESSION_NONE;
	if (!cpus_allowed(dat, count, offset))
		return;

	for (; count && !data.overrun; count--) {
		stream.cpu = (s32)cursor_number(&data, 4);
		stream.offset = cursor_number(&data, 8);
		stream.size = cursor_number(&data, 8);
		if (stream.size)
			use_clock(dat, span_of(clock));
		if (data.overrun || (stream.size && stream.offset < dat->first_section) ||
		    !cpus_allowed(dat, (u32)stream.cpu + 1ULL, offset))
			data.overrun = true;
		else
			dat_add_stream(dat, &stream);
	}
	if (data.overrun) {
		source_damaged(&dat->source, offset, "a list of CPU buffers is damaged");
		dat_add_missing_stream(dat);
	}
}

void dat_add_missing_stream(struct dat *dat)
{
	dat_add_stream(dat,
		       &(struct dat_stream){ .page_size = RING_MIN_PAGE, .cpu = -1, .cut = 1 });
}

static void read_buffer(struct dat *dat, struct cursor data, u64 offset)
{
	dat->has_buffer = true;
	if (dat->version == 7) {
		read_v7_streams(dat, data, offset);
		return;
	}
	offset = cursor_number(&data, 8);
	dat_read_v6_streams(dat, offset, cursor_string(&data));
}

static void read_cpu_stats(struct dat *dat, struct span text)
{
	s64 cpu = span_number(span_after(text, "CPU:"));

	if (cpu >= 0 && cpu < SOURCE_MAX_CPUS && dat->nr_busy_cpus < DAT_MAX_STREAMS &&
	    span_number(span_after(text, "read events:")) != 0)
		*APPEND(dat->busy_cpus, dat->nr_busy_cpus) = (s32)cpu;
}

/* "Linux HOST RELEASE MACHINE" */
static void read_uname(struct dat *dat, struct span text)
{
	struct trace_info *info = &dat->source.info;

	span_take(&text, ' ');
	span_copy(info->host, sizeof(info->host), span_take(&text, ' '));
	span_copy(info->kernel, sizeof(info->kernel), span_take(&text, ' '));
}

static u64 parse_offset(struct span text)
{
	char number[32];

	span_copy(number, sizeof(number), text);
	return strtoll(number, NULL, 0);
}

void dat_apply_option(struct dat *dat, u16 id, struct cursor data, u64 offset)
{
	dat->has_options = true;
	switch (id) {
	case DAT_DATE:
		dat->time.offset += parse_offset(text_of(data)) * NS_PER_US;
		dat->source.info.has_wall = true;
		break;
	case DAT_OFFSET:
		dat->time.offset += parse_offset(text_of(data));
		break;
	case DAT_TSC2NSEC:
		dat->time.tsc_multiplier = cursor_number(&data, 4);
		dat->time.tsc_shift = cursor_number(&data, 4) & 63;
		break;
	case DAT_TIME_SHIFT:
		dat_time_read_shifts(&dat->time, data);
		break;
	case DAT_CPUSTAT:
		read_cpu_stats(dat, text_of(data));
		break;
	case DAT_BUFFER:
		read_buffer(dat, data, offset);
		break;
	case DAT_BUFFER_TEXT:
		dat->has_buffer = true;
		dat->has_latency_text = true;
		break;
	case DAT_TRACECLOCK:
		span_copy(dat->default_clock, sizeof(dat->default_clock),
			  selected_clock(text_of(data)));
		break;
	case DAT_UNAME:
		read_uname(dat, text_of(data));
		break;
	case DAT_HEADER_INFO ... DAT_CMDLINES:
		if (dat->version == 7)
			dat->located[id] = cursor_number(&data, 8);
		break;
	default:
		break;
	}
}
