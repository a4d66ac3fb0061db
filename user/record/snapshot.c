// SPDX-License-Identifier: GPL-2.0
#include "record/snapshot.h"

#include "engine/engine.h"
#include "output/findings.h"
#include "record/new_capture.h"

int snapshot_write(struct snapshot *snapshot, struct source *src, const struct history *history,
		   struct error *err)
{
	struct capture *capture = create_capture(snapshot->path, snapshot->replace,
						 snapshot->max_bytes, src, history_start(history),
						 err);

	if (!capture)
		return -1;
	history_write(history, capture);
	capture_add(capture, &(struct event){ .kind = EVENT_QUIET, .ts = snapshot->until });
	capture_note(capture, "end: %s", snapshot->reason);
	return capture_end(capture, &snapshot->result, err);
}

struct explanation {
	struct engine engine;
	const struct output_config *report;
	struct logs *logs;
	struct error *err;
};

static struct sink *make_sink(struct engine *engine, struct error *err UNUSED)
{
	struct explanation *explanation = container_of(engine, struct explanation, engine);
	struct overview *overview;
	struct sink *sink = findings_text_output(explanation->report, &overview);

	return explain_stage_with(overview, logs_stage(explanation->logs, sink));
}

static void keep_error(struct engine *engine, const struct error *err)
{
	error_set(container_of(engine, struct explanation, engine)->err, "%s", err->text);
}

static void keep_damage(struct engine *engine, const struct reading *reading)
{
	keep_error(engine, &reading->source->damage);
}

int snapshot_explain(const struct snapshot *snapshot, const struct output_config *report,
		     struct logs *logs, struct error *err)
{
	static const struct engine_ops ops = { make_sink, NULL, keep_damage, keep_error, NULL };
	struct explanation explanation = { { .ops = &ops }, report, logs, err };

	source_files_append(&explanation.engine.files, snapshot->path);
	engine_read_inputs(&explanation.engine);
	engine_finish(&explanation.engine);
	if (!explanation.engine.summary.requests)
		out_string(report->out, "The snapshot holds no request.\n");
	return error_is_set(err) ? -1 : 0;
}
