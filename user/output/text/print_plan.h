/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Prints an event's fields as libtraceevent does, but ten times as fast. Each
 * conversion of the print format is a piece. Plain numbers and strings are written
 * here. For the rest, such as flags and symbols, the library's text is cached.
 */
#ifndef OUTPUT_TEXT_PRINT_PLAN_H
#define OUTPUT_TEXT_PRINT_PLAN_H

#include <event-parse.h>

#include "source/event.h"

/* The most that a plan writes. */
#define PLAN_MAX_TEXT 8192

struct print_plan;

/* How a plan reaches the library. */
struct print_library {
	/* Make a format that prints only one conversion. NULL if that fails. */
	struct tep_event *(*parse)(struct print_library *library, struct span fields,
				   struct span conversion, struct span arg);
	/* Print @ev with @format. The text lasts until the next call. */
	struct span (*print)(struct print_library *library, const struct tep_event *format,
			     const struct event *ev);
};

/* Takes over @file, the text that @format was parsed from. */
struct print_plan *print_plan_create(struct print_library *library, struct tep_event *format,
				     char *file, const struct event_type *type);
void print_plan_destroy(struct print_plan *plan);

/* Returns the end of the text, or NULL if it is too long or @ev is damaged. */
char *print_plan_run(struct print_plan *plan, const struct event *ev, char *to);

#endif
