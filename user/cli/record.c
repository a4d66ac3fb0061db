// SPDX-License-Identifier: GPL-2.0
/* trace-reader record: runs the recorder for as long as a command, a process or a duration. */
#include <stdlib.h>

#include "cli/destination.h"
#include "cli/job.h"
#include "cli/live.h"
#include "cli/record_report.h"
#include "cli/signals.h"
#include "record/recorder.h"

#define DEFAULT_SNAPSHOT_DISK (1LL << 30)

struct recording {
	const struct options *options;
	struct live_events events;
	struct job job;
	bool has_failed;
};

static struct source *open_source(void *context, struct source_config config, struct error *err)
{
	struct recording *rec = context;
	struct source *src = live_open(rec->options, &rec->events, config, err);

	if (src)
		live_list_open(&rec->events, src);
	return src;
}

static bool started(void *context)
{
	struct recording *rec = context;

	destination_warn_of_nfs(rec->options->output_path);
	live_announce(rec->options, &rec->events, rec->job.pid ? rec->job.name : NULL);
	return job_start(&rec->job);
}

static bool wants_stop(void *context, const struct source *src)
{
	struct recording *rec = context;

	return job_has_ended(&rec->job) || live_should_stop(rec->options, src);
}

static bool wants_snapshot(void *context UNUSED)
{
	return signals_want_snapshot();
}

static void log_failed(void *context, const char *path, const char *cause)
{
	message("%s: cannot write this log: %s; the recording goes on", path, cause);
	((struct recording *)context)->has_failed = true;
}

static void failed(void *context, const struct error *err)
{
	message("%s", err->text);
	((struct recording *)context)->has_failed = true;
}

static int set_up(struct recording *rec, struct error *err)
{
	const struct options *options = rec->options;
	struct options wanted = *options;
	bool has_ring = options->record.ring_bytes;

	/* A flight recorder overwrites nothing: each snapshot takes the next free name. */
	if (destination_check_capture(options->output_path, options->force || has_ring, err))
		return -1;
	if (options->nr_args && job_prepare(&rec->job, options->args, options->record.user, err))
		return -1;
	if (options->record.pid && job_attach(&rec->job, options->record.pid, err))
		return -1;
	signals_catch(rec->job.is_child ? rec->job.pid : 0, has_ring);
	wanted.groups = groups_with_needed(wanted.groups);
	if (live_choose_events(&wanted, true, &rec->events, err))
		return -1;
	live_add_open_requests(&rec->events);
	return 0;
}

static void record(struct recording *rec, struct record_result *result)
{
	static const struct record_ops ops = {
		.open_source = open_source,
		.started = started,
		.wants_stop = wants_stop,
		.wants_snapshot = wants_snapshot,
		.snapshot_taken = report_snapshot,
		.lost_events = report_loss,
		.log_failed = log_failed,
		.failed = failed,
	};
	const struct options *options = rec->options;
	const struct record_options *given = &options->record;
	struct record_config config = {
		.ops = &ops,
		.context = rec,
		.buffer_kb = options->buffer_kb,
		.groups = rec->events.groups,
		.path = options->output_path,
		.replace = options->force,
		.max_bytes = given->max_disk,
		.ring_bytes = given->ring_bytes,
		.triggers = given->triggers,
		.max_snapshots = given->count,
		.rotates = given->rotate,
		.logs = given->logs,
		.nr_logs = given->nr_logs,
		.log_filter = &options->filter,
	};

	if (given->max_disk == NONE)
		config.max_bytes = given->ring_bytes ?
					   MAX(DEFAULT_SNAPSHOT_DISK, given->ring_bytes) :
					   INT64_MAX;
	recorder_run(&config, result);

	/* A recorder that rotates is meant never to end. */
	if (given->rotate && result->ran_out_of_room)
		rec->has_failed = true;
	if (!rec->job.start_error)
		report_recording(&config, result);
}

static const char *misuse(const struct options *options)
{
	const struct record_options *record = &options->record;

	if (!options->output_path || !strcmp(options->output_path, "-"))
		return "record needs a file to write: -o FILE";
	if (record->pid && options->nr_args)
		return "record takes --pid or a command, not both";
	if (!record->ring_bytes && (record->triggers.wanted || record->count))
		return "--trigger and --count need --ring";
	if (record->user && !options->nr_args)
		return "--user needs a command to run: -- COMMAND";
	if (!record->ring_bytes && record->rotate)
		return "--rotate needs --ring";
	if (!record->nr_logs && options_given(options, TAKES_REQUEST_FILTERS | TAKES_EVENT_FILTERS))
		return "filters apply to --log only; a capture keeps every event";
	return NULL;
}

static int run(const struct options *options)
{
	struct recording rec = { .options = options };
	const char *wrong = misuse(options);
	struct record_result result = { 0 };
	struct error err = { 0 };
	int job_status;

	if (wrong)
		return usage_error("%s", wrong);
	if (set_up(&rec, &err))
		failed(&rec, &err);
	else
		record(&rec, &result);
	free(rec.events.at);
	if (!rec.job.started_at) {
		job_cancel(&rec.job);
		return STATUS_FAILED;
	}

	/* Tracing has ended by now. A command can go on for long after it. */
	job_status = job_finish(&rec.job);
	if (!rec.job.start_error && (!options->record.ring_bytes || rec.job.pid))
		report_traffic(&result);
	if (rec.has_failed)
		return STATUS_FAILED;
	return result.was_triggered ? STATUS_TRIGGERED : job_status;
}

const struct command record_command = {
	.name = "record",
	.args = "-o FILE [options] [--pid PID | -- COMMAND...]",
	.purpose = "write a capture, or snapshots when something goes wrong",
	.takes = TAKES_LIVE | TAKES_EVENT_GLOB | TAKES_OUTPUT_FILE | TAKES_RECORD |
		 TAKES_REQUEST_FILTERS | TAKES_EVENT_FILTERS,
	.run = run,
};
