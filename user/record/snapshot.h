/* SPDX-License-Identifier: GPL-2.0 */
/* Empties the kernel's ring into a capture, and writes that capture's findings. */
#ifndef RECORD_SNAPSHOT_H
#define RECORD_SNAPSHOT_H

#include "decode/step.h"
#include "output/output.h"
#include "record/logs.h"

#define PRELUDE_EVENTS 4096

/*
 * The latest connection events, to put at the start of a snapshot. The module names
 * a busy transport's peer only once a second, so without them the first requests of
 * a ring that has wrapped, or was emptied, would have no peer.
 */
struct prelude {
	struct event events[PRELUDE_EVENTS];
	bool is_change[PRELUDE_EVENTS]; /* a change of state, and not just the peer's name again */
	u64 count;
};

void prelude_keep(struct prelude *prelude, const struct step *step);
void prelude_clear(struct prelude *prelude);

/* The ring is empty and running again afterwards. */
int snapshot_write(struct snapshot *snapshot, struct source *ring, const struct prelude *prelude,
		   struct error *err);

/* Write the findings to @report, and those and the operations to @logs. */
int snapshot_explain(const struct snapshot *snapshot, const struct output_config *report,
		     struct logs *logs, struct error *err);

#endif
