/* SPDX-License-Identifier: GPL-2.0 */
/* The records in a perf.data's data section, with the compressed ones unpacked. */
#ifndef SOURCE_PERF_STREAM_H
#define SOURCE_PERF_STREAM_H

#include "source/decompress.h"
#include "source/input.h"
#include "source/perf/record.h"

#define PERF_NO_END UINT64_MAX

struct perf_window {
	u8 *data;
	size_t pos;
	size_t len;
};

struct perf_stream {
	const struct perf_attrs *attrs;
	struct input *in;
	u64 next_read; /* the offset of what follows @file */
	u64 end;
	struct perf_window file;
	struct perf_window unpacked;
	struct perf_window *current; /* where the last record came from */
	size_t last_size;

	struct decompressor zstd;
	struct span packed; /* within @file */
	u64 packed_offset;
	u64 packed_yield;
	u64 cut_at; /* the offset of a compressed record that the file ends in; else 0 */
	bool zstd_broken; /* nothing can be unpacked until a frame starts */

	bool out_of_sync; /* the start of the next record has to be searched for */
	bool ended;
	const char *damage; /* for the caller to take and reset */
	u64 damage_offset;
};

/* Read @in from @start to @end, which may be PERF_NO_END. A pipe starts where it is. */
void perf_stream_start(struct perf_stream *stream, struct input *in, u64 start, u64 end);
void perf_stream_clear(struct perf_stream *stream);

bool perf_stream_refill_next(struct perf_stream *stream, struct perf_record *rec);

/*
 * The next record, valid until the next call. False at the end, and also
 * wherever records are missing: then @stream->damage is set, and reading can go on.
 */
static inline bool perf_stream_next(struct perf_stream *stream, struct perf_record *rec)
{
	struct perf_window *window = stream->current;
	const u8 *header = window->data + window->pos;
	size_t left = window->len - window->pos;
	size_t size;

	if (unlikely(left < PERF_HEADER_SIZE || stream->out_of_sync))
		return perf_stream_refill_next(stream, rec);
	*rec = perf_record_at(header, stream->attrs->swap);
	size = rec->len + PERF_HEADER_SIZE;
	if (unlikely(rec->type != PERF_RECORD_SAMPLE || size < PERF_HEADER_SIZE || size % 4 ||
		     size + PERF_HEADER_SIZE > left || !load64(header + size, false)))
		return perf_stream_refill_next(stream, rec);
	window->pos += size;
	stream->last_size = size;
	return true;
}

/* Have the next call yield the last record again. */
static inline void perf_stream_unread(struct perf_stream *stream)
{
	stream->current->pos -= stream->last_size;
}

/* The last record made no sense, so its size is not to be trusted either. */
void perf_stream_reject(struct perf_stream *stream, const char *cause);

/* Take @len bytes that follow the last record, into @to unless NULL. Returns how many. */
u64 perf_stream_payload(struct perf_stream *stream, void *to, u64 len);

/* Where the last record, or its compressed form, is in the file. */
u64 perf_stream_offset(const struct perf_stream *stream);

#endif
