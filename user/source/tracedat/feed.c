// SPDX-License-Identifier: GPL-2.0
/* Supplies a ring with one stream's pages, plain or in compressed chunks. */
#include "source/tracedat/dat.h"
#include "util/alloc.h"

/* Read buffers share this much, so that memory does not grow with the CPUs. */
#define BUFFER_BUDGET (4U << 20)
#define MAX_READ (64U << 10)
#define MAX_UNPACKED_TOTAL (1ULL << 30)

#define ZLIB_FIRST_BYTE 0x78

/* @header has DAT_CHUNK_HEADER + 4 bytes. Returns the packed size, or 0. */
static u32 parse_chunk(const struct dat *dat, const u8 *header, u32 page_size, u32 *unpacked)
{
	const u8 *data = header + DAT_CHUNK_HEADER;
	u32 packed = load32(header, dat->formats.swap);

	*unpacked = load32(header + 4, dat->formats.swap);
	if (packed > DAT_MAX_CHUNK || !*unpacked || *unpacked % page_size)
		return 0;
	if (dat->decompressor.kind == COMPRESSION_ZLIB)
		return *data == ZLIB_FIRST_BYTE ? packed : 0;
	return starts_zstd_frame((struct span){ (const char *)data, 4 }) ? packed : 0;
}

u32 dat_chunk_at(struct dat *dat, u64 offset, u32 page_size, u32 *unpacked)
{
	u8 header[DAT_CHUNK_HEADER + 4] = { 0 };

	input_read_at(&dat->in, header, sizeof(header), offset);
	return parse_chunk(dat, header, page_size, unpacked);
}

/* The first place from @offset on that looks like a chunk, or else the stream's end. */
static u64 find_chunk(struct dat_feed *feed, u64 offset)
{
	const size_t needed = DAT_CHUNK_HEADER + 4;
	u8 block[4096];
	u32 unpacked;

	while (offset < feed->end) {
		size_t len = input_read_at(&feed->dat->in, block, sizeof(block), offset);

		if (len < needed)
			break;
		for (size_t i = 0; i <= len - needed; i++)
			if (parse_chunk(feed->dat, block + i, feed->ring.page_size, &unpacked))
				return MIN(offset + i, feed->end);
		offset += len - needed + 1;
	}
	return feed->end;
}

static bool reserve(struct dat_feed *feed, size_t size)
{
	struct dat *dat = feed->dat;

	if (size <= feed->buffer_size)
		return true;
	if (dat->buffered + size > MAX_UNPACKED_TOTAL)
		return false;
	dat->buffered += size - feed->buffer_size;
	feed->buffer = xrealloc(feed->buffer, size, 1);
	feed->buffer_size = size;
	return true;
}

static void advance_to(struct dat_feed *feed, u64 offset)
{
	feed->dat->source.bytes_done += offset - feed->offset;
	feed->offset = offset;
}

static bool end_stream(struct dat_feed *feed, struct ring_pages *pages)
{
	struct dat *dat = feed->dat;

	if (feed->ended)
		return false;
	feed->ended = true;
	if (feed->offset < feed->end && dat->in.fault.cause)
		source_damaged(&dat->source, feed->offset, "%s", dat->in.fault.cause);
	else if (feed->offset < feed->end)
		source_damaged(&dat->source, dat->in.size, "the file ends %s CPU %d's events",
			       feed->stream->offset < dat->in.size ? "inside" : "before",
			       feed->ring.cpu);
	pages->after_damage |= feed->offset < feed->end || feed->stream->cut;

	dat->buffered -= feed->buffer_size;
	free(feed->buffer);
	feed->buffer = NULL;
	feed->buffer_size = 0;
	return false;
}

static bool fill_plain(struct ring *ring, struct ring_pages *pages)
{
	struct dat_feed *feed = container_of(ring, struct dat_feed, ring);
	size_t share = MIN(BUFFER_BUDGET / feed->dat->nr_streams, MAX_READ);
	size_t size = MAX(share / ring->page_size, 1) * ring->page_size;
	size_t ahead, got;

	size = MIN(size, feed->end - feed->offset);
	if (feed->ended || !size || feed->offset >= feed->dat->in.size)
		return end_stream(feed, pages);
	ahead = MIN(feed->end - feed->offset - size, sizeof(u64));
	if (!reserve(feed, size + ahead)) {
		source_damaged(ring->source, feed->offset, "the buffers need more than 1 GiB");
		return end_stream(feed, pages);
	}
	pages->data = feed->buffer;
	pages->offset = feed->offset;
	got = input_read_at(&feed->dat->in, feed->buffer, size + ahead, feed->offset);
	pages->len = MIN(got, size);
	pages->lookahead = got - pages->len;
	advance_to(feed, feed->offset + pages->len);
	if (pages->len < size)
		source_damaged(ring->source, feed->offset, "the file ends inside CPU %d's events",
			       ring->cpu);
	return pages->len || end_stream(feed, pages);
}

/* Returns what is wrong with the chunk, or NULL. */
static const char *unpack_chunk(struct dat_feed *feed, u32 packed_size, u32 size)
{
	struct cursor packed;
	void *memory;
	bool whole;

	if (!packed_size)
		return "a compressed chunk has no valid header";
	if (size > DAT_MAX_CHUNK || !reserve(feed, size))
		return "a chunk unpacks to more than 16 MiB, or all to more than 1 GiB";
	packed = dat_load(feed->dat, feed->offset + DAT_CHUNK_HEADER, packed_size, &memory);
	whole = decompress_frame(&feed->dat->decompressor, cursor_bytes(&packed, packed.left),
				 feed->buffer, size);
	free(memory);
	return whole ? NULL : "a compressed chunk cannot be unpacked";
}

static bool fill_compressed(struct ring *ring, struct ring_pages *pages)
{
	struct dat_feed *feed = container_of(ring, struct dat_feed, ring);
	struct dat *dat = feed->dat;

	while (!feed->ended && feed->offset < feed->end) {
		u32 size;
		u32 packed = dat_chunk_at(dat, feed->offset, ring->page_size, &size);
		u64 next = feed->offset + DAT_CHUNK_HEADER + packed;
		const char *wrong;

		if (next > dat->in.size)
			break;
		wrong = unpack_chunk(feed, packed, size);
		if (!wrong) {
			pages->data = feed->buffer;
			pages->len = size;
			pages->offset = feed->offset;
			pages->compressed = true;
			advance_to(feed, next);
			return true;
		}
		source_damaged(ring->source, feed->offset, "CPU %d: %s", ring->cpu, wrong);
		pages->after_damage = true;
		advance_to(feed, find_chunk(feed, packed ? next : feed->offset + 1));
	}
	return end_stream(feed, pages);
}

static u64 convert(const struct ring *ring, u64 raw)
{
	const struct dat_feed *feed = container_of(ring, const struct dat_feed, ring);

	return dat_time_convert(&feed->dat->time, ring->cpu, raw);
}

void dat_feed_init(struct dat_feed *feed, struct dat *dat, const struct dat_stream *stream)
{
	*feed = (struct dat_feed){
		.ring = {
			.source = &dat->source,
			.formats = &dat->formats,
			.cpu = stream->cpu,
			.page_size = stream->page_size,
			.commit_size = dat->formats.long_size,
			.fill = stream->compressed ? fill_compressed : fill_plain,
			.convert = dat_time_is_raw(&dat->time) ? NULL : convert,
		},
		.dat = dat,
		.stream = stream,
		.offset = MIN(stream->offset, TIME_MAX),
	};
	feed->end = feed->offset + MIN(stream->size, TIME_MAX);
	dat->source.bytes_total += MIN(stream->size, dat->in.size);

	/*
	 * Chunks follow a count, which the stream's size may or may not include.
	 * Either way, another chunk follows if more than that is left.
	 */
	if (stream->compressed && stream->size) {
		feed->offset += sizeof(u32);
		feed->end = MAX(feed->end, feed->offset);
	}
}
