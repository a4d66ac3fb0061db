/* SPDX-License-Identifier: GPL-2.0 */
/* The columns before a line's time: instance, task and CPU. They are read from right to left. */
#ifndef SOURCE_TEXT_ORIGIN_H
#define SOURCE_TEXT_ORIGIN_H

#include "util/base.h"

#define ORIGIN_COMM_SIZE 17

struct origin_columns {
	u32 instance; /* a hash of its name; 0 for the top one */
	s32 pid; /* -1 if not known */
	s32 cpu; /* -1 if not known */
	bool is_perf;
	char comm[ORIGIN_COMM_SIZE]; /* empty if not known */
};

/* @text ends with the blanks before the time. */
bool origin_parse(struct origin_columns *origin, struct span text);

/* The same where some or all of the columns were cut off. @rest follows the time. */
bool origin_parse_cut(struct origin_columns *origin, struct span text, struct span rest);

/* Take the padding and any "INSTANCE: " from the front of @text. */
u32 origin_take_instance(struct span *text);

#endif
