// SPDX-License-Identifier: GPL-2.0
#include "output/stats/stats.h"

#include "cli/metrics.h"
#include "cli/session.h"

static struct stats_sink *make_output(const struct session *session, const struct stats_by *by)
{
	switch (session->options->format) {
	case FORMAT_JSON:
		return stats_json_output(&session->output);
	case FORMAT_CSV:
		return stats_csv_output(&session->output, by);
	default:
		return stats_text_output(&session->output);
	}
}

static struct sink *make_sink(struct session *session)
{
	struct stats_config config = session->options->stats;

	if (!config.by.count)
		config.by.fields[config.by.count++] = ATTR_PROC;
	config.filter = &session->options->filter;
	if (session->options->format == FORMAT_PROMETHEUS)
		return metrics_output(session, &config);
	return stats_stage(&config, make_output(session, &config.by));
}

static int run(const struct options *options)
{
	if (options->histograms && options->format != FORMAT_TEXT)
		return usage_error("--histogram applies only to --format text");
	return session_run_timelines(options, make_sink);
}

const struct command stats_command = {
	.name = "stats",
	.args = "[options] [FILE...]",
	.purpose = "counts and percentiles for each phase",
	.takes = TAKES_TRACE | TAKES_OUTPUT | TAKES_STATS | TAKES_REQUEST_FILTERS |
		 TAKES_EVENT_FILTERS,
	.formats = BIT(FORMAT_JSON) | BIT(FORMAT_CSV) | BIT(FORMAT_PROMETHEUS),
	.run = run,
};
