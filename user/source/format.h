/* SPDX-License-Identifier: GPL-2.0 */
/* The event types of one trace, from the kernel's format files. */
#ifndef SOURCE_FORMAT_H
#define SOURCE_FORMAT_H

#include "source/event.h"

#define FORMAT_MAX_ID 0xffff
#define FORMAT_MAX_FIELDS 256

/* How every format file starts its list of fields. */
#define FORMAT_COMMON_FIELDS                                                           \
	"\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n"         \
	"\tfield:unsigned char common_flags;\toffset:2;\tsize:1;\tsigned:0;\n"         \
	"\tfield:unsigned char common_preempt_count;\toffset:3;\tsize:1;\tsigned:0;\n" \
	"\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"

/*
 * Called once for each type, when its first record appears. The source counts
 * but does not yield the records of a type for which this returns NULL.
 */
struct binder {
	void *(*bind)(void *context, const struct event_type *type);
	void *context;
};

struct format_table {
	struct binder binder;
	bool swap;
	u8 long_size;
	struct event_type **ready; /* by id; parsed and bound */
	struct event_type **stored; /* by id; owns the types */
	u32 nr_ids;
};

/* Keep a format file, to be parsed if a record needs it. False if it has no name or id. */
bool format_table_add(struct format_table *table, const char *system, struct span format);
bool format_table_has(const struct format_table *table, const char *name);
void format_table_clear(struct format_table *table);

struct event_type *format_table_prepare(struct format_table *table, u32 id)
	__attribute__((noinline));

/* NULL if the trace has no usable format for @id. */
static inline struct event_type *format_table_get(struct format_table *table, u32 id)
{
	if (likely(id < table->nr_ids && table->ready[id]))
		return table->ready[id];
	return format_table_prepare(table, id);
}

#endif
