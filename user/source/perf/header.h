/* SPDX-License-Identifier: GPL-2.0 */
/* A perf.data's metadata, shared by the parts of its reader. */
#ifndef SOURCE_PERF_HEADER_H
#define SOURCE_PERF_HEADER_H

#include "source/perf/queue.h"
#include "source/perf/stream.h"

#define PERF_MAGIC 0x32454c4946524550ULL /* "PERFILE2" on a little-endian machine */
#define PERF_PIPE_HEADER_SIZE 16
#define PERF_MAX_SECTION (64U << 20)

struct perf_file {
	struct source source;
	struct input in;
	struct perf_attrs attrs;
	struct perf_queue queue;
	struct perf_stream stream;
	char *printk_formats;
	u64 data_start;
	u64 data_end; /* PERF_NO_END if not known */
	u8 *split; /* the pieces so far of a long record of simpleperf's */
	size_t split_len;
	bool is_pipe;
	bool lacks_format_feature;
	bool is_directory; /* more data is in the files data.N beside this one */
	bool unfinished; /* the recorder never completed the header */
};

/* header.c: reads all that precedes and follows a file's data, or a pipe's first 16 bytes. */
int perf_read_header(struct perf_file *file, struct error *err);

/* True if the end of a file's data proves that the kernel dropped nothing. */
bool perf_shows_no_loss(struct perf_file *file);

/* Consume one of the records that stand for the header in a pipe, and @apply it or not. */
void perf_read_metadata_record(struct perf_file *file, const struct perf_record *rec, bool apply);

/* simpleperf.c: take the event formats from @rec, if it has them or a piece of them. */
void simpleperf_read_record(struct perf_file *file, const struct perf_record *rec);

/* tracing_data.c: the event formats. False if they are not whole. */
bool perf_read_tracing_data(struct perf_file *file, struct span data);

#endif
