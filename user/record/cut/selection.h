/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A first reading of a capture, which chooses the events to keep: all those in the
 * window, and outside it those of the operations that reach into it.
 */
#ifndef RECORD_CUT_SELECTION_H
#define RECORD_CUT_SELECTION_H

#include "analysis/filter.h"
#include "record/cut/recode.h"
#include "source/files.h"

struct selection {
	struct trace_info info;
	s64 since, until; /* the window, on the trace's clock */
	s64 from, to; /* the same, widened to the requests and calls that reach into it */
	s64 last_ts; /* of the capture */
	s32 nr_cpus;
	u8 *marks; /* two bits for each record */
	size_t nr_mark_bytes;
};

/* Also tells @recoder of each type that has a record. */
int selection_make(struct selection *selection, struct source_file *file,
		   const struct filter *window, const char *formats, struct recoder *recoder,
		   struct error *err);
void selection_clear(struct selection *selection);

/* @number counts the records of a reading that binds every type, from 0. */
bool selection_keeps(const struct selection *selection, u64 number, s64 ts);

#endif
