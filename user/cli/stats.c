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

static void show_open(void *engine, struct sink *sink)
{
	engine_show_open(engine, sink);
}

static struct sink *make_sink(struct session *session)
{
	struct stats_config config = session->options->stats;

	if (!config.by.count)
		config.by.fields[config.by.count++] = config.of_calls ? ATTR_OP : ATTR_PROC;
	config.show_open = show_open;
	config.open_context = &session->engine;
	config.filter = &session->options->filter;
	if (session->options->format == FORMAT_PROMETHEUS)
		return metrics_output(session, &config);
	return stats_stage(&config, make_output(session, &config.by));
}

/* Metrics have both requests and calls, and each takes the keys that it has. */
static int check_keys(const struct options *options)
{
	const struct stats_config *stats = &options->stats;

	for (unsigned int i = 0; options->format != FORMAT_PROMETHEUS && i < stats->by.count; i++)
		if (!attribute_flags(stats->by.fields[i],
				     stats->of_calls ? OPERATION_CALL : OPERATION_REQUEST))
			return usage_error("--by %s needs --of %s",
					   attribute_key_name(stats->by.fields[i]),
					   stats->of_calls ? "requests" : "calls");
	return 0;
}

static int run(const struct options *options)
{
	if (check_keys(options))
		return STATUS_USAGE;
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
