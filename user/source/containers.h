/* SPDX-License-Identifier: GPL-2.0 */
/* The kinds of capture file. */
#ifndef SOURCE_CONTAINERS_H
#define SOURCE_CONTAINERS_H

#include "source/input.h"
#include "source/source.h"

/* Text has no magic number: prose can come before the first event. */
bool input_is_tracedat(const struct input *in);
bool input_is_perfdata(const struct input *in);

/* Reads on to the first event of an input that is not a pipe, and leaves @in as it is. */
bool input_has_event_lines(const struct input *in);

/* The first line of a list of RPC tasks that was put together from an sos report. */
#define TASK_LIST_HEADING "# RPC tasks\n"

/* It may read further into @in's head. */
bool input_is_task_list(struct input *in);

/* Each takes over @in, also when it fails. */
struct source *tracedat_open(struct input *in, const struct source_config *config,
			     struct error *err);
struct source *perfdata_open(struct input *in, const struct source_config *config,
			     struct error *err);
struct source *task_list_open(struct input *in, const struct source_config *config,
			      struct error *err);
struct source *text_open(struct input *in, const struct source_config *config, struct error *err);

#endif
