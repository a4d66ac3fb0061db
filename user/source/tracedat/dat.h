/* SPDX-License-Identifier: GPL-2.0 */
/* A trace.dat file's metadata, shared by the parts of its reader. */
#ifndef SOURCE_TRACEDAT_DAT_H
#define SOURCE_TRACEDAT_DAT_H

#include "source/comms.h"
#include "source/decompress.h"
#include "source/input.h"
#include "source/ring.h"
#include "source/tracedat/layout.h"

#define DAT_MAX_SECTION (64U << 20) /* one metadata section, unpacked */
#define DAT_MAX_CHUNK (16U << 20) /* one chunk of pages, unpacked */
#define DAT_MAX_STREAMS 65536

/* One CPU's pages in one instance. */
struct dat_stream {
	u64 offset;
	u64 size;
	u32 page_size;
	s32 cpu;
	u32 instance; /* a hash of its name */
	bool compressed;
	bool cut; /* the stream was longer than @size, but the rest is lost */
};

/* A guest's clock against its host's, from @time on. */
struct dat_shift {
	s64 time;
	s64 offset;
	u64 scale;
	u64 scale_bits;
};

struct dat_cpu_shifts {
	struct dat_shift *at;
	size_t count;
};

struct dat_time {
	u64 offset;
	u32 tsc_multiplier;
	u32 tsc_shift;
	struct dat_cpu_shifts *shifts;
	size_t nr_shift_cpus;
	bool interpolate;
};

struct dat_section {
	u16 id;
	bool compressed;
	u64 offset; /* of its content */
	u64 size;
};

struct dat {
	struct source source;
	struct input in;
	struct format_table formats;
	struct comms comms;
	struct dat_time time;
	int version;
	struct decompressor decompressor;
	u32 page_size;
	u32 nr_cpus;
	u64 first_section;
	u64 located[DAT_NR_IDS]; /* where each metadata section is; 0 if nowhere */
	char default_clock[32];
	bool has_options;
	bool has_buffer;
	bool has_latency_text;
	struct dat_stream *streams;
	size_t nr_streams;
	size_t buffered; /* bytes in all feeds' buffers */
	s32 *busy_cpus; /* those whose statistics show events, in the data's order */
	size_t nr_busy_cpus;
};

/* metadata.c: fills in all of @dat from @dat->in. */
int dat_read_metadata(struct dat *dat, struct error *err);
char *dat_read_table(struct dat *dat, enum dat_id id);

/* Apply one version 7 options section. False if it is not whole. */
bool dat_read_options(struct dat *dat, u64 offset, u64 *next);

/* dat_options.c */
void dat_apply_option(struct dat *dat, u16 id, struct cursor data, u64 offset);
void dat_add_stream(struct dat *dat, const struct dat_stream *stream);
/* Record that some CPU's data is missing altogether. */
void dat_add_missing_stream(struct dat *dat);
void dat_read_v6_streams(struct dat *dat, u64 offset, const char *instance);

/* section.c. The cursors that these yield own their memory: free(@*memory). */
struct cursor dat_load(struct dat *dat, u64 offset, u64 size, void **memory);
u64 dat_number_at(struct dat *dat, u64 offset, size_t size);
bool dat_section_at(struct dat *dat, u64 offset, struct dat_section *section);
struct cursor dat_load_section(struct dat *dat, u64 offset, enum dat_id id, void **memory);

/* salvage.c: finds what a version 7 file's lost index would have pointed to. */
void dat_salvage(struct dat *dat);

/* time.c */
void dat_time_read_shifts(struct dat_time *time, struct cursor data);
bool dat_time_is_raw(const struct dat_time *time);
u64 dat_time_convert(const struct dat_time *time, s32 cpu, u64 raw);
void dat_time_clear(struct dat_time *time);

/* feed.c: a stream as a ring. */
struct dat_feed {
	struct ring ring;
	struct dat *dat;
	const struct dat_stream *stream;
	u64 offset;
	u64 end;
	bool ended;
	u8 *buffer;
	size_t buffer_size;
};

void dat_feed_init(struct dat_feed *feed, struct dat *dat, const struct dat_stream *stream);

/* The packed size of the chunk at @offset, or 0 if no chunk is there. */
u32 dat_chunk_at(struct dat *dat, u64 offset, u32 page_size, u32 *unpacked);

#endif
