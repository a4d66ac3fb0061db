/* SPDX-License-Identifier: GPL-2.0 */
/* Runs the engine for a command: its inputs from the options, its output, and its messages. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/cli.h"
#include "engine/engine.h"
#include "output/output.h"

struct session {
	struct engine engine;
	const struct options *options;
	struct output_config output;
	struct sink *(*make_sink)(struct session *session);
	bool is_light; /* its requests are the kernel's sums */
	bool wants_stop; /* a sink sets it to end a live trace */
	bool shows_progress;
	s64 progress_at;
	int status;
};

/*
 * Read the files, or else the running kernel, and return the exit status. The
 * operations go to the stages that @make_sink builds, or to format_output() if it is NULL.
 */
int session_run_timelines(const struct options *given,
			  struct sink *(*make_stages)(struct session *session));

/* The same for the events that @binder accepts. */
int session_run_events(const struct options *options, struct binder binder);

/* The sink that writes operations or events in the --format. */
struct sink *format_output(struct session *session);

/* Print @err, and make the exit status a failure. */
void session_fail(struct session *session, const struct error *err);

#endif
