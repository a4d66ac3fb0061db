// SPDX-License-Identifier: GPL-2.0
#include "cli/metrics.h"

#include "cli/destination.h"
#include "cli/replace.h"
#include "output/stats/prometheus.h"
#include "util/alloc.h"

struct publisher {
	struct session *session;
	const char *path; /* NULL for a stream */
	bool has_written;
	bool is_failing;
	struct replacement file;
};

static void append_to_stream(void *context, const struct metrics *metrics)
{
	struct publisher *publisher = context;
	struct out *out = publisher->session->output.out;

	if (publisher->has_written)
		out_char(out, '\n');
	publisher->has_written = true;
	prometheus_write(out, metrics);
}

/* The trace goes on after a failure: the next file that can be written makes up for it. */
static void replace_file(void *context, const struct metrics *metrics)
{
	struct publisher *publisher = context;
	struct error err = { 0 };

	if (!replace_begin(&publisher->file, publisher->path, &err)) {
		prometheus_write(&publisher->file.out, metrics);
		replace_commit(&publisher->file, &err);
	}
	if (error_is_set(&err) && !publisher->is_failing)
		session_fail(publisher->session, &err);
	else if (!error_is_set(&err) && publisher->is_failing)
		message("%s: it is up to date again", publisher->path);
	publisher->is_failing = error_is_set(&err);
}

struct sink *metrics_output(struct session *session, const struct stats_config *stats)
{
	const struct options *options = session->options;
	struct publisher *publisher = xcalloc(1, sizeof(*publisher));
	struct metrics_config config = { .stats = *stats, .context = publisher };

	publisher->session = session;
	publisher->path = destination_to_replace(options);
	config.publish = publisher->path ? replace_file : append_to_stream;

	/* A capture's totals go to a stream once, which makes that a valid exposition. */
	if (options->nr_args && !publisher->path)
		config.stats.interval_ns = NONE;
	return metrics_sink(&config);
}
