/* SPDX-License-Identifier: GPL-2.0 */
/* Empties the kernel's ring into a capture, and explains that. */
#ifndef CLI_RECORD_SNAPSHOT_H
#define CLI_RECORD_SNAPSHOT_H

#include "cli/record/logs.h"
#include "decode/step.h"
#include "output/output.h"
#include "output/tracedat/capture.h"

#define PRELUDE_EVENTS 4096

/*
 * The latest connection events. The module names a busy transport's peer once a
 * second, and a ring that is full, or was emptied, lacks that for its first requests.
 */
struct prelude {
	struct event events[PRELUDE_EVENTS];
	bool is_news[PRELUDE_EVENTS]; /* and not a mere reminder of the peer */
	u64 count;
};

void prelude_keep(struct prelude *prelude, const struct step *step);
void prelude_clear(struct prelude *prelude);

struct snapshot {
	const char *path;
	bool force;
	u64 max_bytes;
	const char *reason;
	s64 previous_until;

	/* What snapshot_write() found. */
	s64 from;
	s64 until;
	bool has_wrapped;
	struct capture_result result;
};

/* The ring is empty and running again afterwards. */
int snapshot_write(struct snapshot *snapshot, struct source *ring, const struct prelude *prelude,
		   struct error *err);

/* Write the findings to @report, and those and the operations to @logs. */
int snapshot_explain(const struct snapshot *snapshot, const struct output_config *report,
		     struct logs *logs, struct error *err);

#endif
