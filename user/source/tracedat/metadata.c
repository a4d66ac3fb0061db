// SPDX-License-Identifier: GPL-2.0
/*
 * Reads the header, the event formats and the list of options. Version 6 lays
 * them out in a fixed order; version 7 chains option sections that point to
 * the others. See trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5).
 */
#include "source/tracedat/dat.h"
#include "util/alloc.h"
#include "util/span.h"

#define V6_TAG_SIZE 10
#define V6_FIRST_WINDOW (2U << 20)
#define MAX_OPTION_SECTIONS (1U << 20)

static void parse_header_info(struct dat *dat, struct cursor *cur)
{
	u8 commit_size;

	cursor_string(cur);
	commit_size = ring_commit_size(cursor_bytes(cur, cursor_number(cur, 8)));
	cursor_string(cur);
	cursor_bytes(cur, cursor_number(cur, 8));

	/* The header gave the size of the recorder's long, which may be less than the kernel's. */
	if (commit_size)
		dat->formats.long_size = commit_size;
}

static void parse_system(struct dat *dat, struct cursor *cur, const char *system)
{
	for (u32 count = cursor_number(cur, 4); count && !cur->overrun; count--) {
		struct span format = cursor_bytes(cur, cursor_number(cur, 8));

		/* trace-cmd stores empty formats for events that it could not read. */
		format_table_add(&dat->formats, system, format);
	}
}

static void parse_ftrace_formats(struct dat *dat, struct cursor *cur)
{
	parse_system(dat, cur, "ftrace");
}

static void parse_event_formats(struct dat *dat, struct cursor *cur)
{
	for (u32 count = cursor_number(cur, 4); count && !cur->overrun; count--)
		parse_system(dat, cur, cursor_string(cur));
}

static void parse_cmdlines(struct dat *dat, struct cursor *cur)
{
	comms_parse(&dat->comms, cursor_bytes(cur, cursor_number(cur, 8)));
}

/* Version 6 does not store the formats' size, so parse ever more. Returns their end, or 0. */
static u64 read_v6_formats(struct dat *dat, u64 offset)
{
	for (u64 window = V6_FIRST_WINDOW; window <= DAT_MAX_SECTION; window *= 2) {
		void *memory;
		struct cursor cur = dat_load(dat, offset, window, &memory);
		size_t loaded = cur.left;

		parse_header_info(dat, &cur);
		parse_ftrace_formats(dat, &cur);
		parse_event_formats(dat, &cur);
		free(memory);
		if (!cur.overrun)
			return offset + loaded - cur.left;
		if (loaded < window)
			break;
	}
	return 0;
}

static bool v6_tag_is(struct dat *dat, u64 offset, const char *tag)
{
	char found[V6_TAG_SIZE];

	return input_read_at(&dat->in, found, sizeof(found), offset) == sizeof(found) &&
	       !memcmp(found, tag, sizeof(found));
}

/* Returns the end of the list. */
static u64 read_v6_options(struct dat *dat, u64 offset)
{
	u16 id;

	while ((id = dat_number_at(dat, offset, 2))) {
		u32 size = dat_number_at(dat, offset + 2, 4);
		void *memory;

		dat_apply_option(dat, id, dat_load(dat, offset + 6, size, &memory), offset);
		free(memory);
		offset += 6ULL + size;
	}
	return offset + 2;
}

static int read_v6(struct dat *dat, struct error *err)
{
	u64 offset = read_v6_formats(dat, dat->first_section);
	struct cursor cur;
	void *memory;
	u64 size;

	if (!offset)
		return input_fail(&dat->in, dat->first_section,
				  "the event formats are cut short or damaged", err);
	dat->located[DAT_KALLSYMS] = offset;
	offset += 4 + dat_number_at(dat, offset, 4);
	dat->located[DAT_PRINTK] = offset;
	offset += 4 + dat_number_at(dat, offset, 4);

	size = 8 + MIN(dat_number_at(dat, offset, 8), DAT_MAX_SECTION);
	cur = dat_load(dat, offset, size, &memory);
	parse_cmdlines(dat, &cur);
	free(memory);
	offset += size;
	dat->nr_cpus = dat_number_at(dat, offset, 4);
	offset += 4;

	if (v6_tag_is(dat, offset, "options  "))
		offset = read_v6_options(dat, offset + V6_TAG_SIZE);
	if (v6_tag_is(dat, offset, "latency  "))
		dat->has_latency_text = true;
	else if (v6_tag_is(dat, offset, "flyrecord"))
		dat_read_v6_streams(dat, offset, "");
	else
		return input_fail(&dat->in, MIN(offset, dat->in.size),
				  "the file is cut or damaged before its first event", err);
	return 0;
}

bool dat_read_options(struct dat *dat, u64 offset, u64 *next)
{
	void *memory;
	struct cursor cur = dat_load_section(dat, offset, DAT_OPTIONS, &memory);

	while (!cur.overrun) {
		u16 id = cursor_number(&cur, 2);
		struct cursor data = cursor_part(&cur, cursor_number(&cur, 4));

		if (id == DAT_OPTIONS) {
			*next = cursor_number(&data, 8);
			cur.overrun |= data.overrun;
			break;
		}
		if (!cur.overrun)
			dat_apply_option(dat, id, data, offset);
	}
	free(memory);
	return !cur.overrun;
}

/* The sections' descriptions follow the index. They are not used, but a cut there is reported. */
static void check_tail(struct dat *dat, u64 index)
{
	struct dat_section section;

	if (!dat_section_at(dat, index, &section) || section.offset + section.size >= dat->in.size)
		return;
	if (!dat_section_at(dat, section.offset + section.size, &section) ||
	    (section.id == DAT_STRINGS && section.offset + section.size > dat->in.size))
		source_damaged(&dat->source, dat->in.size, "the file is cut after its last event");
}

/* False if the chain breaks. */
static bool read_v7_options(struct dat *dat, u64 offset)
{
	struct map seen = { 0 };

	while (offset && seen.count < MAX_OPTION_SECTIONS && !map_put(&seen, offset, dat)) {
		u64 next = 0;

		if (!dat_read_options(dat, offset, &next))
			break;
		if (!next)
			check_tail(dat, offset);
		offset = next;
	}
	map_clear(&seen, NULL);
	if (offset > dat->in.size - DAT_SECTION_HEADER)
		source_damaged(&dat->source, dat->in.size, "the file ends before its index");
	else if (offset)
		source_damaged(&dat->source, offset, "the index is cut short or damaged");
	return !offset;
}

static void read_v7_section(struct dat *dat, enum dat_id id,
			    void (*parse)(struct dat *dat, struct cursor *cur))
{
	struct cursor cur;
	void *memory;

	if (!dat->located[id])
		return;
	cur = dat_load_section(dat, dat->located[id], id, &memory);
	parse(dat, &cur);
	if (cur.overrun)
		source_damaged(&dat->source, dat->located[id], "metadata section %d is damaged",
			       id);
	free(memory);
}

static void read_v7(struct dat *dat, u64 first_options)
{
	/* A recorder that was killed leaves a whole chain that names no buffer. */
	if (!read_v7_options(dat, first_options) || !dat->has_buffer)
		dat_salvage(dat);
	read_v7_section(dat, DAT_HEADER_INFO, parse_header_info);
	read_v7_section(dat, DAT_FTRACE_EVENTS, parse_ftrace_formats);
	read_v7_section(dat, DAT_EVENT_FORMATS, parse_event_formats);
	read_v7_section(dat, DAT_CMDLINES, parse_cmdlines);
}

static const char *parse_compression(struct dat *dat, struct cursor *cur)
{
	const char *name = cursor_string(cur);

	cursor_string(cur);
	if (!strcmp(name, "zstd"))
		dat->decompressor.kind = COMPRESSION_ZSTD;
	else if (!strcmp(name, "zlib"))
		dat->decompressor.kind = COMPRESSION_ZLIB;
	else if (strcmp(name, "none") != 0)
		return "the compression is neither zstd nor zlib";
	return NULL;
}

/* Returns what is wrong, or NULL. */
static const char *parse_header(struct dat *dat, struct cursor *cur, u64 *first_options)
{
	const char *wrong = NULL;
	const char *version;

	cursor_bytes(cur, strlen(DAT_MAGIC));

	/* Some builds of trace-cmd 2 wrote an empty string in place of "6". */
	version = cursor_string(cur);
	dat->version = *version ? (int)span_number(span_of(version)) : 6;
	cur->swap = !!cursor_number(cur, 1) != HOST_IS_BIG_ENDIAN;
	dat->formats.swap = cur->swap;
	dat->formats.long_size = cursor_number(cur, 1);
	dat->page_size = cursor_number(cur, 4);
	if (dat->version == 7) {
		wrong = parse_compression(dat, cur);
		*first_options = cursor_number(cur, 8);
	}
	if (cur->overrun)
		return "the header is cut short";
	if (dat->version != 6 && dat->version != 7)
		return "the trace.dat version is neither 6 nor 7";
	if (dat->formats.long_size != 4 && dat->formats.long_size != 8)
		return "the header gives a word size of neither 4 nor 8";
	return wrong;
}

int dat_read_metadata(struct dat *dat, struct error *err)
{
	u8 header[256];
	struct cursor cur = { header, input_read_at(&dat->in, header, sizeof(header), 0), 0, 0 };
	u64 first_options = 0;
	const char *wrong = parse_header(dat, &cur, &first_options);

	if (wrong)
		return input_fail(&dat->in, strlen(DAT_MAGIC), wrong, err);
	dat->first_section = cur.pos - header;
	if (dat->version == 6)
		return read_v6(dat, err);
	read_v7(dat, first_options);
	return 0;
}

char *dat_read_table(struct dat *dat, enum dat_id id)
{
	u64 offset = dat->located[id];
	struct cursor cur;
	struct span text;
	void *memory;

	if (!offset)
		return NULL;
	if (dat->version == 6)
		cur = dat_load(dat, offset, 4 + dat_number_at(dat, offset, 4), &memory);
	else
		cur = dat_load_section(dat, offset, id, &memory);
	text = cursor_bytes(&cur, cursor_number(&cur, 4));
	if (!text.len) {
		free(memory);
		return NULL;
	}
	memmove(memory, text.ptr, text.len);
	((char *)memory)[text.len] = '\0';
	return memory;
}
