// SPDX-License-Identifier: GPL-2.0
/*
 * All compressed records of a file are pieces of one zstd frame, and the
 * records inside them straddle the pieces. perf's own records, such as the end
 * of a round, lie between the pieces.
 */
#include "source/perf/stream.h"

#include "util/alloc.h"

/* Holds the largest record and the header after it. */
#define WINDOW_SIZE (256U << 10)

/* What one compressed record may unpack to. */
#define MAX_YIELD (256U << 20)

static size_t window_left(const struct perf_window *window)
{
	return window->len - window->pos;
}

static void window_compact(struct perf_window *window)
{
	window->len -= window->pos;
	memmove(window->data, window->data + window->pos, window->len);
	window->pos = 0;
}

static u64 position(const struct perf_stream *stream)
{
	return stream->next_read - window_left(&stream->file);
}

u64 perf_stream_offset(const struct perf_stream *stream)
{
	if (stream->current == &stream->unpacked)
		return stream->packed_offset;
	return position(stream) - stream->last_size;
}

/* False if the data ends first. */
static bool fill(struct perf_stream *stream, size_t need)
{
	struct perf_window *file = &stream->file;

	while (window_left(file) < need) {
		size_t len = MIN(WINDOW_SIZE - window_left(file), stream->end - stream->next_read);
		u8 *to = file->data + window_left(file);

		if (!len)
			return false;
		window_compact(file);
		len = stream->in->seekable ? input_read_at(stream->in, to, len, stream->next_read) :
					     input_read(stream->in, to, len);
		if (!len)
			return false;
		file->len += len;
		stream->next_read += len;
	}
	return true;
}

static bool damaged(struct perf_stream *stream, u64 offset, const char *cause)
{
	if (!stream->damage) {
		stream->damage = stream->in->fault.cause ?: cause;
		stream->damage_offset = offset;
	}
	return false;
}

/* The rest of a zstd frame refers back to the missing bytes, so it cannot be unpacked. */
static void break_zstd(struct perf_stream *stream)
{
	stream->zstd_broken = true;
	stream->unpacked.pos = stream->unpacked.len;
	stream->current = &stream->file;
}

static bool bad_packing(struct perf_stream *stream, const char *cause)
{
	break_zstd(stream);
	return damaged(stream, stream->packed_offset, cause);
}

static bool lose_sync(struct perf_stream *stream, u64 offset, const char *cause)
{
	break_zstd(stream);
	stream->out_of_sync = true;
	return damaged(stream, offset, cause);
}

void perf_stream_reject(struct perf_stream *stream, const char *cause)
{
	if (stream->current == &stream->unpacked) {
		bad_packing(stream, cause);
		return;
	}
	perf_stream_unread(stream);
	lose_sync(stream, position(stream), cause);
}

/* The kernel's records are padded to four bytes. Some of perf's own are not. */
static bool is_valid(const struct perf_record *rec)
{
	bool is_simpleperf = rec->type > SIMPLEPERF_FIRST && rec->type < SIMPLEPERF_LIMIT &&
			     !rec->misc;

	return rec->type && (rec->type < PERF_TYPE_LIMIT || is_simpleperf) &&
	       rec->len <= PERF_MAX_RECORD && (rec->type >= PERF_TOOL_ATTR || rec->len % 4 == 0);
}

static bool is_compressed(const struct perf_record *rec)
{
	return rec->type == PERF_TOOL_COMPRESSED || rec->type == PERF_TOOL_COMPRESSED2;
}

static struct span packed_part(const struct perf_stream *stream, const struct perf_record *rec)
{
	struct cursor cur = perf_record_body(rec, stream->attrs->swap);
	u64 len = rec->type == PERF_TOOL_COMPRESSED2 ? cursor_number(&cur, 8) : cur.left;

	return cursor_bytes(&cur, MIN(len, cur.left));
}

/* After damage, reading resumes only at a record that random bytes are unlikely to imitate. */
static bool is_resync_point(struct perf_stream *stream)
{
	bool swap = stream->attrs->swap;
	struct perf_record rec = perf_record_at(stream->file.data + stream->file.pos, swap);
	struct perf_sample sample;

	if (rec.type == PERF_TOOL_ROUND)
		return !rec.misc && !rec.len;
	if ((rec.type != PERF_RECORD_SAMPLE && !is_compressed(&rec)) || !is_valid(&rec) ||
	    !fill(stream, PERF_HEADER_SIZE + rec.len))
		return false;
	rec.body = stream->file.data + stream->file.pos + PERF_HEADER_SIZE;
	if (is_compressed(&rec))
		return starts_zstd_frame(packed_part(stream, &rec));
	return perf_parse_sample(stream->attrs, &rec, &sample) &&
	       (sample.raw || sample.attr->sample.id >= 0);
}

static void resync(struct perf_stream *stream)
{
	stream->out_of_sync = false;
	while (fill(stream, PERF_HEADER_SIZE + 1)) {
		stream->file.pos++;
		if (is_resync_point(stream))
			return;
	}
	stream->ended = true;
}

static void start_unpacking(struct perf_stream *stream, const struct perf_record *rec)
{
	struct span packed = packed_part(stream, rec);

	stream->packed_offset = perf_stream_offset(stream);
	if (stream->zstd_broken && !starts_zstd_frame(packed)) {
		damaged(stream, stream->packed_offset,
			"a compressed record lacks what precedes it");
		return;
	}
	if (!stream->unpacked.data)
		stream->unpacked.data = xrealloc(NULL, WINDOW_SIZE, 1);
	if (stream->zstd_broken)
		decompressor_reset(&stream->zstd);
	stream->zstd_broken = false;
	stream->packed = packed;
	stream->packed_yield = 0;
	stream->current = &stream->unpacked;
}

/* Unpack some more, or go back to the file if this piece has no more. */
static void unpack(struct perf_stream *stream)
{
	struct perf_window *window = &stream->unpacked;
	size_t got;

	window_compact(window);
	got = decompress(&stream->zstd, &stream->packed, window->data + window->len,
			 WINDOW_SIZE - window->len);
	if (stream->zstd.fault) {
		bad_packing(stream, "a compressed record cannot be unpacked");
		return;
	}
	stream->packed_yield += got;
	window->len += got;
	if (!got && !stream->packed.len)
		stream->current = &stream->file;
	if (stream->packed_yield > MAX_YIELD)
		bad_packing(stream, "a compressed record unpacks to over 256 MiB, the limit");
}

static bool take(struct perf_stream *stream, struct perf_record *rec)
{
	struct perf_window *window = stream->current;

	rec->body = window->data + window->pos + PERF_HEADER_SIZE;
	stream->last_size = PERF_HEADER_SIZE + rec->len;
	window->pos += stream->last_size;
	return true;
}

static bool next_unpacked(struct perf_stream *stream, struct perf_record *rec)
{
	struct perf_window *window = &stream->unpacked;

	if (window_left(window) >= PERF_HEADER_SIZE) {
		*rec = perf_record_at(window->data + window->pos, stream->attrs->swap);
		if (!is_valid(rec) || is_compressed(rec) || rec->type == PERF_TOOL_AUXTRACE ||
		    rec->type == PERF_TOOL_TRACING_DATA)
			return bad_packing(stream, "a compressed record holds no valid records");
		if (window_left(window) >= PERF_HEADER_SIZE + rec->len)
			return take(stream, rec);
	}
	unpack(stream);
	return false;
}

static bool reach_end(struct perf_stream *stream)
{
	stream->ended = true;
	if (stream->cut_at || window_left(&stream->file))
		return damaged(stream, stream->cut_at ? stream->cut_at : position(stream),
			       "the file ends inside a record");
	if (stream->in->fault.cause ||
	    (stream->end != PERF_NO_END && stream->next_read < stream->end))
		return damaged(stream, stream->next_read, "the file ends before its data does");
	if (window_left(&stream->unpacked))
		return damaged(stream, stream->next_read, "the compressed data is cut short");
	return false;
}

/* A zeroed span that hides the next header may have begun inside this record. */
static bool runs_into_zeros(struct perf_stream *stream, const struct perf_record *rec)
{
	size_t size = PERF_HEADER_SIZE + rec->len;
	const u8 *next;

	if (!rec->len || rec->type == PERF_TOOL_AUXTRACE || rec->type == PERF_TOOL_TRACING_DATA ||
	    !fill(stream, size + PERF_HEADER_SIZE))
		return false;
	next = stream->file.data + stream->file.pos + size;
	return !next[-1] && !load64(next, false);
}

static bool next_in_file(struct perf_stream *stream, struct perf_record *rec)
{
	struct perf_window *file = &stream->file;

	if (!fill(stream, PERF_HEADER_SIZE))
		return reach_end(stream);
	*rec = perf_record_at(file->data + file->pos, stream->attrs->swap);
	if (!is_valid(rec))
		return lose_sync(stream, position(stream),
				 rec->type ? "a record's header is not valid" :
					     "the data is zeroed");
	if (!fill(stream, PERF_HEADER_SIZE + rec->len)) {
		if (!is_compressed(rec))
			return lose_sync(stream, position(stream), "the file ends inside a record");
		/* Its whole blocks can still be unpacked. */
		stream->cut_at = position(stream);
		rec->len = window_left(file) - PERF_HEADER_SIZE;
	} else if (runs_into_zeros(stream, rec)) {
		return lose_sync(stream, position(stream), "the data is zeroed");
	}
	return take(stream, rec);
}

bool perf_stream_refill_next(struct perf_stream *stream, struct perf_record *rec)
{
	while (!stream->damage) {
		if (stream->out_of_sync)
			resync(stream);
		if (stream->ended)
			break;
		if (stream->current == &stream->unpacked) {
			if (next_unpacked(stream, rec))
				return true;
		} else if (!next_in_file(stream, rec)) {
			break;
		} else if (is_compressed(rec)) {
			start_unpacking(stream, rec);
		} else if (rec->type != PERF_TOOL_ROUND || !window_left(&stream->unpacked)) {
			/* A round has not ended while one of its records is incomplete. */
			return true;
		}
	}
	return false;
}

u64 perf_stream_payload(struct perf_stream *stream, void *to, u64 len)
{
	u64 done = 0;

	stream->last_size = 0;
	while (done < len && fill(stream, 1)) {
		size_t part = MIN(len - done, window_left(&stream->file));

		if (to)
			memcpy((u8 *)to + done, stream->file.data + stream->file.pos, part);
		stream->file.pos += part;
		done += part;
	}
	if (done < len)
		damaged(stream, stream->next_read, "the file ends inside a record");
	return done;
}

void perf_stream_start(struct perf_stream *stream, struct input *in, u64 start, u64 end)
{
	*stream = (struct perf_stream){
		.attrs = stream->attrs,
		.in = in,
		.next_read = start,
		.end = end,
		.file.data = stream->file.data ? stream->file.data : xrealloc(NULL, WINDOW_SIZE, 1),
		.unpacked.data = stream->unpacked.data,
		.current = &stream->file,
		.zstd = { .kind = COMPRESSION_ZSTD, .zstd = stream->zstd.zstd },
		.zstd_broken = true,
	};
}

void perf_stream_clear(struct perf_stream *stream)
{
	decompressor_clear(&stream->zstd);
	free(stream->file.data);
	free(stream->unpacked.data);
}
