/* SPDX-License-Identifier: GPL-2.0 */
/* Reads a perf.data's records into its queue, a round at a time. */
#ifndef SOURCE_PERF_ROUNDS_H
#define SOURCE_PERF_ROUNDS_H

#include "source/perf/gaps.h"
#include "source/perf/header.h"
#include "source/perf/parts.h"
#include "source/perf/slices.h"

#define FORMATS_HINT                                                                    \
	"add --formats with the same boot's /sys/kernel/tracing, a copy of its events " \
	"directory, or another capture"

struct perfdata {
	struct perf_file file;
	struct perf_gaps gaps;
	struct perf_counters counters;
	struct perf_parts parts;
	struct last_sample *last_samples; /* by ring */
	u64 earlier_parts; /* bytes read before the stream's file */

	bool surveys;
	bool delivers;
	bool started;
	bool read_all;
	bool ended;
	bool has_tracepoints;
	bool borrows_formats;
	bool lacks_formats;

	s64 first_ts; /* of any tracepoint's sample or any slice */
	s64 last_ts;
	s64 newest; /* of any sample so far */
	s64 rounds[3]; /* @newest at the last three ends of a round, latest first */
	s64 limit; /* up to which events are released */
};

/* Go to the first record, and in a pipe read on through the metadata. */
void perf_rounds_start(struct perfdata *perf);

/* Queue one more round, and move @perf->limit. */
void perf_rounds_read(struct perfdata *perf);

#endif
