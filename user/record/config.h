/* SPDX-License-Identifier: GPL-2.0 */
/* What the recorder's caller asks for, and what it is told. */
#ifndef RECORD_CONFIG_H
#define RECORD_CONFIG_H

#include "analysis/traffic.h"
#include "analysis/trigger.h"
#include "engine/engine.h"
#include "record/tracedat/capture.h"

struct snapshot {
	const char *path;
	const char *report_path;
	bool replace;
	u64 max_bytes;
	const char *reason;
	s64 from; /* it has all events from then on, and earlier ones of some requests */
	s64 until;
	/* If @result.full is set, it was too large and has been deleted. */
	struct capture_result result;
	u64 nr_deleted; /* older snapshots, to make room for it */
};

/* All are required, and get record_config.context. */
struct record_ops {
	/* @config has all but the events. */
	struct source *(*open_source)(void *context, struct source_config config,
				      struct error *err);
	/* Tracing has begun. False cancels the recording, and deletes its capture. */
	bool (*started)(void *context);
	bool (*wants_stop)(void *context, const struct source *src);
	bool (*wants_snapshot)(void *context);
	void (*snapshot_taken)(void *context, const struct snapshot *snapshot);
	/* Events were lost just now. After the first, it is called at most once a minute. */
	void (*lost_events)(void *context, const struct source *src);
	void (*log_failed)(void *context, const char *path, const char *cause);
	void (*failed)(void *context, const struct error *err);
};

struct record_config {
	const struct record_ops *ops;
	void *context;

	unsigned int groups; /* of the source's events */
	size_t buffer_kb; /* the kernel's for each CPU, if the user chose it; or 0 */

	const char *path;
	bool replace; /* files that exist */
	s64 max_bytes; /* of all files but the logs */

	/* A flight recorder's. @ring_bytes is 0 for a plain recording. */
	s64 ring_bytes;
	struct triggers triggers;
	s64 max_snapshots; /* 0 for no limit */
	bool rotates; /* delete the oldest snapshots to stay within @max_bytes */

	const char *const *logs;
	size_t nr_logs;
	const struct filter *log_filter;
};

struct record_result {
	struct capture_result capture; /* of a plain recording */
	bool capture_failed; /* it holds @capture.events all the same */
	struct traffic traffic;
	struct summary summary;
	struct error source_notice;
	struct error why_lost; /* as in struct source */
	bool source_failed;
	bool was_triggered;
	bool ran_out_of_room; /* for snapshots */
	const char *room_taken_up_to; /* the last old snapshot, if those left no room to start */
};

#endif
