// SPDX-License-Identifier: GPL-2.0
/* Samples and trailers, read as their event's attributes lay them out. */
#include "source/perf/record.h"

/* perf gives all of a capture's events the id at one place, so the first tells where. */
static inline const struct perf_id *find_id(const struct perf_attrs *attrs,
					    const struct perf_layout *layout, const u8 *fields)
{
	const struct perf_id *id;

	if (layout->id < 0)
		return &attrs->fallback;
	id = map_get(&attrs->by_id, load64(fields + layout->id, attrs->swap));
	return id || attrs->count > 1 ? id : &attrs->fallback;
}

static inline bool parse_fixed(const struct perf_id *id, const struct perf_layout *layout,
			       const u8 *fields, bool swap, struct perf_sample *sample)
{
	u64 ts = layout->time < 0 ? 0 : load64(fields + layout->time, swap);
	s32 cpu = layout->cpu < 0 ? id->cpu : (s32)load32(fields + layout->cpu, swap);

	if (unlikely(ts > TIME_MAX || cpu < -1 || cpu >= SOURCE_MAX_CPUS))
		return false;
	*sample = (struct perf_sample){
		.attr = id->attr,
		.ts = layout->time < 0 ? NONE : (s64)ts,
		.tid = layout->tid < 0 ? -1 : (s32)load32(fields + layout->tid, swap),
		.cpu = cpu,
		.ring = id->ring ? id->ring : (u32)(cpu + 1),
	};
	return true;
}

static void skip_counters(struct cursor *cur, u64 format)
{
	u64 times = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
	u64 count = format & PERF_FORMAT_GROUP ? cursor_number(cur, 8) : 1;
	u64 each = 1 + __builtin_popcountll(format & (PERF_FORMAT_ID | PERF_READ_LOST));

	cursor_bytes(cur, 8 * (__builtin_popcountll(format & times) +
			       MIN(count, PERF_MAX_RECORD) * each));
}

static void skip_call_chain(struct cursor *cur)
{
	u64 count = cursor_number(cur, 8);

	cursor_bytes(cur, 8 * MIN(count, PERF_MAX_RECORD));
}

static inline bool parse_raw(const struct perf_attr *attr, struct cursor cur,
			     struct perf_sample *sample)
{
	if (unlikely(attr->sample_type & PERF_SAMPLE_READ))
		skip_counters(&cur, attr->read_format);
	if (attr->sample_type & PERF_SAMPLE_CALLCHAIN)
		skip_call_chain(&cur);
	if (unlikely(cur.overrun || cur.left < 4))
		return false;
	sample->raw_size = load32(cur.pos, cur.swap);
	sample->raw = cur.pos + 4;

	/* The record repeats its type, which makes this a strong check on the whole sample. */
	return sample->raw_size >= 8 && sample->raw_size <= cur.left - 4 &&
	       (attr->sample.id < 0 || load16(sample->raw, cur.swap) == attr->config);
}

bool perf_parse_sample(const struct perf_attrs *attrs, const struct perf_record *rec,
		       struct perf_sample *sample)
{
	const struct perf_attr *attr = attrs->fallback.attr;
	struct cursor cur = perf_record_body(rec, attrs->swap);
	const struct perf_id *id;

	if (unlikely(!attr || attr->sample.id + 8 > (int)rec->len))
		return false;
	id = find_id(attrs, &attr->sample, rec->body);
	if (unlikely(!id))
		return false;
	attr = id->attr;
	cursor_bytes(&cur, attr->sample.size);
	if (unlikely(cur.overrun || !parse_fixed(id, &attr->sample, rec->body, cur.swap, sample)))
		return false;
	if (!attr->is_tracepoint || !(attr->sample_type & PERF_SAMPLE_RAW))
		return true;
	return sample->ts && parse_raw(attr, cur, sample);
}

bool perf_parse_trailer(const struct perf_attrs *attrs, const struct perf_record *rec,
			struct perf_sample *sample)
{
	const struct perf_attr *first = attrs->fallback.attr;
	const u8 *end = rec->body + rec->len;
	const struct perf_id *id = NULL;

	if (!first)
		return false;

	/* The records that perf makes up have an id of zero, and the first event's layout. */
	if (first->trailer.id >= 0 && first->trailer.size - first->trailer.id <= rec->len)
		id = map_get(&attrs->by_id,
			     load64(end - (first->trailer.size - first->trailer.id), attrs->swap));
	if (!id)
		id = &attrs->fallback;
	return id->attr->trailer.size <= rec->len &&
	       parse_fixed(id, &id->attr->trailer, end - id->attr->trailer.size, attrs->swap,
			   sample);
}
