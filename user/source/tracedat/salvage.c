// SPDX-License-Identifier: GPL-2.0
/*
 * A version 7 file keeps the index of its CPU buffers in its last bytes, so
 * any cut loses it. The sections before it follow one another, and a buffer
 * section holds one CPU's data after another, each starting on a page.
 */
#include "source/tracedat/dat.h"

#define MAX_SECTIONS (1U << 20)
#define MAX_SECTION_ID 64

static u64 page_up(const struct dat *dat, u64 offset)
{
	return (offset + dat->page_size - 1) / dat->page_size * dat->page_size;
}

static bool is_indexed(const struct dat *dat, u64 start, u64 end)
{
	for (size_t i = 0; i < dat->nr_streams; i++)
		if (dat->streams[i].offset >= start && dat->streams[i].offset < end)
			return true;
	return false;
}

static void add_run(struct dat *dat, u64 start, u64 end, bool compressed)
{
	struct dat_stream stream = {
		.offset = start,
		.size = end - start,
		.page_size = dat->page_size,
		.cpu = -1,
		.compressed = compressed,
	};

	dat_add_stream(dat, &stream);
}

/* The next CPU's pages start where time goes backwards. */
static void find_plain_runs(struct dat *dat, u64 start, u64 end)
{
	u64 latest = 0;

	for (u64 page = start; page < end; page += dat->page_size) {
		u64 stamp = dat_number_at(dat, page, sizeof(u64));

		if (stamp && stamp < latest) {
			add_run(dat, start, page, false);
			start = page;
		}
		latest = stamp ? stamp : latest;
	}
	if (start < end)
		add_run(dat, start, end, false);
}

/* Returns whether the last run has all the chunks that it announces. */
static bool find_compressed_runs(struct dat *dat, u64 start, u64 end)
{
	bool whole = true;

	while (whole && start < end) {
		u32 chunks = dat_number_at(dat, start, sizeof(u32));
		u64 offset = start + sizeof(u32);
		u32 packed;
		u32 size;

		/* A recorder that was killed had not yet written the count. */
		whole = chunks;
		while ((!whole || chunks) && offset < end &&
		       (packed = dat_chunk_at(dat, offset, dat->page_size, &size)) &&
		       offset + DAT_CHUNK_HEADER + packed <= end) {
			offset += DAT_CHUNK_HEADER + packed;
			chunks -= whole;
		}
		whole &= !chunks;
		add_run(dat, start, offset, true);
		start = page_up(dat, offset);
	}
	return whole;
}

/* Returns whether the section is all there. */
static bool find_runs(struct dat *dat, const struct dat_section *section)
{
	bool whole = section->size && section->offset + section->size <= dat->in.size;
	u64 end = whole ? section->offset + section->size : dat->in.size;
	u64 start = page_up(dat, section->offset);

	if (is_indexed(dat, section->offset, end))
		return whole;
	source_damaged(&dat->source, dat->in.size, "the file ends before its index");
	if (section->compressed)
		return find_compressed_runs(dat, start, end) && whole;
	find_plain_runs(dat, start, end);
	return whole;
}

/* The recorder's statistics say which CPUs had data, in the order that it is stored. */
static void identify_runs(struct dat *dat, size_t indexed, bool whole)
{
	if (!indexed && dat->nr_streams <= dat->nr_busy_cpus)
		for (size_t i = 0; i < dat->nr_streams; i++)
			dat->streams[i].cpu = dat->busy_cpus[i];
	if (!whole && dat->nr_streams > indexed)
		dat->streams[dat->nr_streams - 1].cut = true;

	if (dat->nr_streams < dat->nr_busy_cpus || (!whole && !dat->nr_busy_cpus))
		dat_add_missing_stream(dat);
}

void dat_salvage(struct dat *dat)
{
	bool wants_options = !dat->has_options;
	size_t indexed = dat->nr_streams;
	u64 offset = dat->first_section;
	struct dat_section section;
	bool whole = true;
	u64 next;

	if (dat->page_size < RING_MIN_PAGE)
		return;
	for (u32 seen = 0; whole && seen < MAX_SECTIONS; seen++) {
		if (!dat_section_at(dat, offset, &section) || section.id > MAX_SECTION_ID ||
		    (!section.size && section.id != DAT_BUFFER))
			break;
		if (section.id == DAT_BUFFER)
			whole = find_runs(dat, &section);
		else if (section.id >= DAT_HEADER_INFO && section.id <= DAT_CMDLINES)
			dat->located[section.id] = offset;
		else if (section.id == DAT_OPTIONS && wants_options && !dat->nr_streams)
			dat_read_options(dat, offset, &next);
		offset = section.offset + section.size;
	}
	if (error_is_set(&dat->source.damage))
		identify_runs(dat, indexed, whole);
}
