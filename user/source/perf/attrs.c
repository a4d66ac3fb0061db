// SPDX-License-Identifier: GPL-2.0
/* The events' attributes: what each counts, and where its records have their fields. */
#include "source/perf/record.h"
#include "util/alloc.h"

/* Positions in the attribute's word of one-bit flags. */
#define FLAG_PINNED 2
#define FLAG_EXCLUDE_USER 4
#define FLAG_EXCLUDE_KERNEL 5
#define FLAG_FREQ 10
#define FLAG_SAMPLE_ID_ALL 18
#define FLAG_USE_CLOCKID 25

#define ATTR_FIELD(attr, name)                                  \
	number_at(attr, offsetof(struct perf_event_attr, name), \
		  sizeof(((struct perf_event_attr *)0)->name))

static const u64 sample_order[] = {
	PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_IP,
	PERF_SAMPLE_TID,	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ADDR,	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,	PERF_SAMPLE_CPU,
	PERF_SAMPLE_PERIOD,	0,
};

static const u64 trailer_order[] = {
	PERF_SAMPLE_TID,
	PERF_SAMPLE_TIME,
	PERF_SAMPLE_ID,
	PERF_SAMPLE_STREAM_ID,
	PERF_SAMPLE_CPU,
	PERF_SAMPLE_IDENTIFIER,
	0,
};

/* A field that an older attribute lacks is zero. */
static u64 number_at(struct cursor attr, size_t offset, size_t size)
{
	cursor_bytes(&attr, offset);
	return cursor_number(&attr, size);
}

/* A big-endian compiler fills a bit-field from the top. */
static bool has_flag(struct cursor attr, unsigned int bit)
{
	u64 flags = number_at(attr, offsetof(struct perf_event_attr, read_format) + 8, 8);

	return flags >> (attr.swap != HOST_IS_BIG_ENDIAN ? 63 - bit : bit) & 1;
}

static struct perf_layout lay_out(u64 sample_type, const u64 *order)
{
	struct perf_layout layout = { -1, -1, -1, -1, 0 };

	for (; *order; order++) {
		int at = (int)layout.size;

		if (!(sample_type & *order))
			continue;
		if (*order == PERF_SAMPLE_TID)
			layout.tid = at + 4;
		else if (*order == PERF_SAMPLE_TIME)
			layout.time = at;
		else if (*order == PERF_SAMPLE_CPU)
			layout.cpu = at;
		else if (*order == PERF_SAMPLE_IDENTIFIER ||
			 (*order == PERF_SAMPLE_ID && layout.id < 0))
			layout.id = at;
		layout.size += 8;
	}
	return layout;
}

static enum counter counter_of(struct cursor raw)
{
	static const struct {
		u32 type;
		u32 config;
	} events[NR_COUNTERS] = {
		[COUNTER_TASK_CLOCK] = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK },
		[COUNTER_SWITCHES] = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES },
		[COUNTER_FAULTS] = { PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS },
		[COUNTER_CYCLES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES },
		[COUNTER_INSTRUCTIONS] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS },
		[COUNTER_CACHE_REFERENCES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES },
		[COUNTER_CACHE_MISSES] = { PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES },
		/* Intel's, since Ice Lake: see tools/perf/Documentation/topdown.txt. */
		[COUNTER_SLOTS] = { PERF_TYPE_RAW, 0x0400 },
		[COUNTER_RETIRING] = { PERF_TYPE_RAW, 0x8000 },
		[COUNTER_BAD_SPECULATION] = { PERF_TYPE_RAW, 0x8100 },
		[COUNTER_FRONT_END] = { PERF_TYPE_RAW, 0x8200 },
		[COUNTER_BACK_END] = { PERF_TYPE_RAW, 0x8300 },
	};
	/* The upper half chooses among the kinds of core of a hybrid CPU. */
	u32 config = ATTR_FIELD(raw, config);
	enum counter counter = 0;

	if (has_flag(raw, FLAG_EXCLUDE_USER) || has_flag(raw, FLAG_EXCLUDE_KERNEL))
		return NR_COUNTERS;
	while (counter < NR_COUNTERS &&
	       (events[counter].type != ATTR_FIELD(raw, type) || events[counter].config != config))
		counter++;
	return counter;
}

static struct perf_attr *parse_attr(struct cursor raw)
{
	struct perf_attr *attr = xcalloc(1, sizeof(*attr));
	u64 group = PERF_FORMAT_GROUP | PERF_FORMAT_ID;
	u32 type = ATTR_FIELD(raw, type);

	attr->is_tracepoint = type == PERF_TYPE_TRACEPOINT;
	attr->is_hardware = !attr->is_tracepoint && type != PERF_TYPE_SOFTWARE;
	attr->is_pinned = has_flag(raw, FLAG_PINNED);
	attr->counter = counter_of(raw);
	attr->config = ATTR_FIELD(raw, config);
	attr->sample_type = ATTR_FIELD(raw, sample_type);
	attr->read_format = ATTR_FIELD(raw, read_format);
	attr->reads_group = attr->sample_type & PERF_SAMPLE_READ &&
			    (attr->read_format & group) == group;
	attr->skips_events = has_flag(raw, FLAG_FREQ) || ATTR_FIELD(raw, sample_period) != 1;
	attr->clockid = has_flag(raw, FLAG_USE_CLOCKID) ? (s32)ATTR_FIELD(raw, clockid) : NONE;
	attr->sample = lay_out(attr->sample_type, sample_order);
	attr->trailer = lay_out(has_flag(raw, FLAG_SAMPLE_ID_ALL) ? attr->sample_type : 0,
				trailer_order);
	return attr;
}

struct cursor perf_attr_take(struct cursor *cur)
{
	u32 size = ATTR_FIELD(*cur, size);

	return cursor_part(cur, size ? size : PERF_ATTR_SIZE_VER0);
}

static void note_tracepoint(struct perf_attrs *attrs, struct perf_attr *attr)
{
	struct perf_attr *other = attr->is_tracepoint ?
					  map_put(&attrs->by_tracepoint, attr->config, attr) :
					  NULL;

	if (other) {
		other->is_repeated = true;
		attr->is_repeated = true;
	}
}

static void note_counter(struct perf_attrs *attrs, const struct perf_attr *attr)
{
	if (!attr->reads_group)
		return;
	attrs->reads_hardware |= attr->is_hardware;
	if (attr->counter != NR_COUNTERS)
		attrs->counters |= BIT(attr->counter);
	if (attr->counter == COUNTER_SWITCHES && !attrs->switches)
		attrs->switches = attr;
}

const char *perf_attrs_add(struct perf_attrs *attrs, struct cursor raw, struct cursor ids)
{
	size_t nr_ids = ids.left / 8;
	struct perf_attr *attr;

	if (raw.left < PERF_ATTR_SIZE_VER0 || ids.overrun || !ATTR_FIELD(raw, sample_type))
		return "an event's attributes are damaged";
	if (attrs->count == PERF_MAX_ATTRS)
		return "there are more than 65,536 kinds of event, the limit";
	if (nr_ids > PERF_MAX_IDS - attrs->nr_ids)
		return "there are more than 4,194,304 event ids, the limit";

	attr = parse_attr(raw);
	attrs->all = array_grow(attrs->all, attrs->count, sizeof(struct perf_attr *));
	attrs->all[attrs->count++] = attr;
	attrs->fallback = (struct perf_id){ .attr = attrs->all[0], .cpu = -1 };
	note_tracepoint(attrs, attr);
	note_counter(attrs, attr);
	attrs->nr_ids += nr_ids;
	attr->ids = xcalloc(nr_ids, sizeof(*attr->ids));
	for (size_t i = 0; i < nr_ids; i++) {
		u64 id = cursor_number(&ids, 8);

		if (!id)
			return "an event's ids are zeroed";
		attr->ids[i] = (struct perf_id){ .attr = attr, .cpu = -1 };
		map_put(&attrs->by_id, id, &attr->ids[i]);
	}
	return NULL;
}

void perf_attrs_clear(struct perf_attrs *attrs)
{
	for (size_t i = 0; i < attrs->count; i++) {
		free(attrs->all[i]->ids);
		free(attrs->all[i]);
	}
	free(attrs->all);
	map_clear(&attrs->by_id, NULL);
	map_clear(&attrs->by_tracepoint, NULL);
	*attrs = (struct perf_attrs){ .swap = attrs->swap };
}
