/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a version 7 trace.dat's metadata. See trace-cmd.dat.v7(5). */
#ifndef RECORD_TRACEDAT_SECTIONS_H
#define RECORD_TRACEDAT_SECTIONS_H

#include <zstd.h>

#include "source/comms.h"
#include "source/source.h"
#include "source/tracedat/layout.h"

/* A string of bytes that grows. A zeroed one is empty. */
struct blob {
	u8 *data;
	size_t len;
	size_t capacity;
};

/* Add @len zeroed bytes, and yield their address. */
u8 *blob_extend(struct blob *blob, size_t len);

/* The start of the file, which never changes but for its link to the index. */
struct preamble {
	struct blob bytes; /* whole pages */
	size_t link_offset;
	u64 located[DAT_NR_IDS];
	char clock[32];
	char uname[320]; /* empty if not known */
};

/* One CPU's compressed chunks, behind their count. */
struct run {
	u64 offset;
	u64 size; /* of the chunks */
	u32 chunks;
	u32 cpu;
	u32 buffer; /* a CPU has at most one run in each */
};

struct index {
	const struct preamble *preamble;
	u64 names_offset;
	u64 buffer_offset; /* of any buffer section */
	const struct run *runs;
	size_t nr_runs;
};

void preamble_build(struct preamble *preamble, const struct format_table *formats,
		    const struct trace_info *info);

/* Each of these adds to @to. The first leaves the section's content to its caller. */
void put_section_header(struct blob *to, enum dat_id id, bool compressed, u64 size);
void put_names(struct blob *to, const struct comms *comms);
void put_index(struct blob *to, const struct index *index);

/* Sizes, then zstd's frame: the form of both a chunk and a compressed section. */
void put_compressed(struct blob *to, ZSTD_CCtx *zstd, struct span plain);

/* Set the size of the section that starts at @start so that it reaches to @to's end. */
void end_section(struct blob *to, size_t start);

#endif
