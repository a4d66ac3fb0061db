/* SPDX-License-Identifier: GPL-2.0 */
/* What top shows of one interval: totals under each grouping, and the requests in flight. */
#ifndef ANALYSIS_ACTIVITY_H
#define ANALYSIS_ACTIVITY_H

#include "model/call.h"
#include "model/request.h"
#include "util/map.h"

/* Further rows of a grouping share one. Further open requests are only counted. */
#define ACTIVITY_MAX_ROWS 16384
#define ACTIVITY_MAX_OPEN 1024
#define ROW_MAX_PROCS 8

enum grouping {
	BY_MOUNT, /* a client's mount or else its server; a server's client */
	BY_PROCESS,
	BY_JOB, /* the cgroup */
	BY_FILE,
	BY_PROCEDURE,
	NR_GROUPINGS,
};

struct activity_totals {
	u64 requests;
	u64 bytes;
	u64 errors; /* without routine answers */
	u64 timed; /* the requests that were seen whole, and so are in the times */
	s64 total_ns;
	s64 max_ns;
};

struct activity_row {
	u64 key;
	char *name;
	struct activity_totals totals;
	s64 phases[NR_PHASES];
	u64 in_flight;
	const char *procs[ROW_MAX_PROCS]; /* the first that were seen; the last entry is the rest */
	struct activity_totals proc_totals[ROW_MAX_PROCS];
};

struct open_request {
	const struct activity_row *rows[NR_GROUPINGS]; /* NULL where it is not known */
	const char *waits_for;
	u64 id;
	s64 age_ns; /* NONE if not known */
	bool is_older; /* its start was not seen */
};

/* A zeroed one is empty. */
struct activity {
	s64 length_ns; /* the caller's to set, as is the next */
	u64 losses;
	struct activity_totals totals;
	struct map rows[NR_GROUPINGS];
	struct open_request *open; /* the oldest; in order after activity_finish() */
	size_t nr_open;
	u64 in_flight;
};

/* A request that has ended or is in flight, or a call that waits for something else. */
void activity_add(struct activity *activity, const struct operation *op);
void activity_finish(struct activity *activity);
void activity_clear(struct activity *activity);

#endif
