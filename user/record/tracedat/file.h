/* SPDX-License-Identifier: GPL-2.0 */
/* A trace.dat that grows, and is whole at every moment. */
#ifndef RECORD_TRACEDAT_FILE_H
#define RECORD_TRACEDAT_FILE_H

#include "record/tracedat/sections.h"

/* Room for a section that is written again and again, to each side in turn. */
struct slot {
	u64 offset[2];
	u64 capacity[2];
	int side; /* the one written last */
};

/* Where a CPU's chunks go now. */
struct extent {
	size_t run;
	u64 capacity; /* 0 until it has a chunk */
};

struct dat_file {
	int fd;
	int error; /* the errno of the first failed write; nothing is written after it */
	u64 max_bytes;
	u64 bytes; /* at most what the finished file takes */
	u64 end;
	struct preamble preamble;
	u32 nr_cpus;
	struct run *runs;
	size_t nr_runs;
	struct run *committed; /* the runs as the index has them */
	size_t nr_committed;
	struct extent *extents; /* by CPU */
	struct slot index_slot;
	struct slot names_slot;
	struct blob names;
	struct blob scratch;
	ZSTD_CCtx *zstd;
};

/* In @error: the next write would have passed @max_bytes. */
#define DAT_FILE_FULL (-1)

/* Takes over @fd, an empty file. */
void dat_file_begin(struct dat_file *file, int fd, const struct format_table *formats,
		    const struct trace_info *info, u32 nr_cpus, u64 max_bytes);
void dat_file_append(struct dat_file *file, u32 cpu, struct span pages);

/* Make what was appended part of the file, all at once. @comms is NULL if unchanged. */
void dat_file_commit(struct dat_file *file, const struct comms *comms);

/* Write what was committed to @fd, in the usual layout. Returns -1 and sets errno if it fails. */
int dat_file_copy(struct dat_file *file, int fd);
void dat_file_close(struct dat_file *file);

#endif
