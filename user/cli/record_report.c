// SPDX-License-Identifier: GPL-2.0
#include "cli/record_report.h"

#include "cli/live.h"
#include "util/units.h"

static void report_notice(const struct error *notice)
{
	if (error_is_set(notice))
		message("%s", notice->text);
}

void report_snapshot(void *context UNUSED, const struct snapshot *snapshot)
{
	if (snapshot->nr_deleted)
		message("deleted the oldest %s snapshot%s, to stay within --max-disk",
			COUNT(snapshot->nr_deleted), PLURAL(snapshot->nr_deleted));
	if (snapshot->result.full) {
		message("%s: the snapshot is too large", snapshot->reason);
		return;
	}
	report_notice(&snapshot->result.notice);
	message("%s: wrote %s, with the last %s, and its findings in %s", snapshot->reason,
		snapshot->path, DURATION(snapshot->until - snapshot->from), snapshot->report_path);
}

void report_loss(void *context UNUSED, const struct source *src)
{
	message("events are being lost, and the recording goes on; %s",
		live_loss_advice(&src->why_lost));
}

static void report_capture(const char *path, const struct record_result *result)
{
	const struct capture_result *capture = &result->capture;

	if (result->capture_failed) {
		message("%s holds the first %s events", path, COUNT(capture->events));
		return;
	}
	report_notice(&capture->notice);
	if (capture->full)
		message("%s reached --max-disk, which ended the recording", path);
	message("wrote %s events to %s (%s)", COUNT(capture->events), path,
		BYTES((s64)capture->bytes));
}

void report_recording(const struct record_config *config, const struct record_result *result)
{
	const struct summary *summary = &result->summary;

	report_notice(&result->source_notice);
	if (result->capture.events)
		report_capture(config->path, result);
	if (result->room_taken_up_to)
		message("%s and the snapshots before it take up the %s of --max-disk",
			result->room_taken_up_to, BYTES(config->max_bytes));
	if (result->ran_out_of_room)
		message("--max-disk leaves no room for another snapshot, so the recorder has stopped; %s",
			config->rotates ? "raise it" : "raise it, or add --rotate");
	if (summary->losses && !result->source_failed)
		message("%s%sevents were lost%s; %s",
			summary->lost == NONE ? "" : COUNT(summary->lost),
			summary->lost == NONE ? "" : " ",
			config->ring_bytes ? ", and triggers may have been missed" : "",
			live_loss_advice(&result->why_lost));
}

void report_traffic(const struct record_result *result)
{
	const struct traffic *traffic = &result->traffic;
	bool has_losses = result->summary.losses;

	message("%s%s request%s on this host while recording, with %s%s bytes sent and %s received",
		has_losses ? "at least " : "", COUNT(traffic->requests), PLURAL(traffic->requests),
		has_losses || traffic->unmeasured ? "at least " : "", COUNT(traffic->sent),
		COUNT(traffic->received));
}
