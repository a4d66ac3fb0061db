/* SPDX-License-Identifier: GPL-2.0 */
/* perf's records, and the event attributes that give their layout. See perf_event_open(2). */
#ifndef SOURCE_PERF_RECORD_H
#define SOURCE_PERF_RECORD_H

#include <linux/perf_event.h>

#include "source/source.h"
#include "util/map.h"

#define PERF_MAX_ATTRS 65536
#define PERF_MAX_IDS (1U << 22)
#define PERF_MAX_RECORD 65535
#define PERF_HEADER_SIZE 8

#define PERF_READ_LOST BIT(4) /* PERF_FORMAT_LOST, which older headers lack */

/* Ring 0 stands for every record whose ring is not known. */
#define PERF_NR_RINGS (SOURCE_MAX_CPUS + 1)

/* The records that perf and simpleperf add to the kernel's. */
enum {
	PERF_TOOL_ATTR = 64,
	PERF_TOOL_TRACING_DATA = 66,
	PERF_TOOL_ROUND = 68,
	PERF_TOOL_ID_INDEX = 69,
	PERF_TOOL_AUXTRACE = 71,
	PERF_TOOL_FEATURE = 80,
	PERF_TOOL_COMPRESSED = 81,
	PERF_TOOL_COMPRESSED2 = 83,
	PERF_TYPE_LIMIT = 256, /* leaves room for types that do not exist yet */
	SIMPLEPERF_FIRST = 32768,
	SIMPLEPERF_SPLIT = SIMPLEPERF_FIRST + 4,
	SIMPLEPERF_SPLIT_END = SIMPLEPERF_FIRST + 5,
	SIMPLEPERF_TRACING_DATA = SIMPLEPERF_FIRST + 9,
	SIMPLEPERF_LIMIT = SIMPLEPERF_FIRST + 32,
};

struct perf_record {
	u32 type;
	u16 misc;
	u32 len; /* of the body */
	const u8 *body;
};

/* Where the fixed fields lie; -1 for those that are absent. */
struct perf_layout {
	int tid;
	int time;
	int id;
	int cpu;
	u32 size;
};

struct perf_attr {
	u64 config;
	u64 sample_type;
	u64 read_format;
	bool is_tracepoint;
	bool is_hardware; /* it needs a counter that events compete for */
	bool is_pinned;
	bool reads_group; /* its samples carry its group's values and ids */
	enum counter counter; /* NR_COUNTERS if it is none of those */
	bool skips_events; /* it has a period or a frequency */
	bool is_repeated; /* another attribute names the same tracepoint */
	s64 clockid; /* NONE for perf's own clock */
	struct perf_layout sample;
	struct perf_layout trailer; /* which ends the kernel's other records */
	struct perf_id *ids;
};

/* One opened event: an attribute on one CPU or thread. */
struct perf_id {
	const struct perf_attr *attr;
	s32 cpu; /* -1 if not known */
	u32 ring; /* 0 if not known */
	bool follows_task;
};

struct perf_attrs {
	bool swap;
	struct perf_attr **all;
	size_t count;
	size_t nr_ids;
	struct map by_id;
	struct map by_tracepoint;
	u32 counters; /* a bit for each that is read with a group */
	const struct perf_attr *switches; /* the first of those that counts context switches */
	bool reads_hardware;
	struct perf_id fallback; /* for records that carry no id */
};

struct perf_sample {
	const struct perf_attr *attr;
	s64 ts; /* NONE if the record has no time */
	s32 tid; /* -1 if not known */
	s32 cpu; /* -1 if not known */
	u32 ring;
	const u8 *raw; /* the tracepoint's record; NULL in other samples */
	u32 raw_size;
	bool duplicate; /* for the reader to set */
};

static inline struct perf_record perf_record_at(const u8 *header, bool swap)
{
	return (struct perf_record){
		.type = load32(header, swap),
		.misc = load16(header + 4, swap),
		.len = load16(header + 6, swap) - PERF_HEADER_SIZE,
		.body = header + PERF_HEADER_SIZE,
	};
}

static inline struct cursor perf_record_body(const struct perf_record *rec, bool swap)
{
	return (struct cursor){ rec->body, rec->len, swap, false };
}

static inline bool perf_record_is_task(const struct perf_record *rec)
{
	return rec->type == PERF_RECORD_COMM || rec->type == PERF_RECORD_FORK ||
	       rec->type == PERF_RECORD_EXIT;
}

/* Take a struct perf_event_attr of any version from @cur, by the size that it states. */
struct cursor perf_attr_take(struct cursor *cur);

/* Add an attribute with its 64-bit ids. Returns what is wrong, or NULL. */
const char *perf_attrs_add(struct perf_attrs *attrs, struct cursor raw, struct cursor ids);
void perf_attrs_clear(struct perf_attrs *attrs);

/* Both return false if the record contradicts the attributes. */
bool perf_parse_sample(const struct perf_attrs *attrs, const struct perf_record *rec,
		       struct perf_sample *sample);
bool perf_parse_trailer(const struct perf_attrs *attrs, const struct perf_record *rec,
			struct perf_sample *sample);

#endif
