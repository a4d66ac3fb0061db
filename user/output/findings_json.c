// SPDX-License-Identifier: GPL-2.0
#include "analysis/stage.h"
#include "output/findings.h"
#include "output/json_writer.h"
#include "util/alloc.h"

/* A stage before the plain JSON output, which writes the header and the losses. */
struct findings_json {
	struct stage stage;
	struct out *out;
	struct trace_info info;
	struct overview overview;
};

static struct findings_json *to_json(struct sink *sink)
{
	return container_of(sink, struct findings_json, stage.sink);
}

static s64 on_clock(const struct trace_info *info, enum evidence_type type, s64 number)
{
	if (number == NONE || (type != EVIDENCE_NUMBER && !info->timed))
		return NONE;
	return type == EVIDENCE_TIME ? number - info->base_ns : number;
}

static void write_examples(struct out *out, const struct finding *f)
{
	json_literal(out, ",\"examples\":[");
	for (unsigned int i = 0; i < f->nr_examples; i++) {
		out_string(out, i ? ",\"" : "\"");
		out->pos = put_xid(out_reserve(out, OUT_NUMBER_SIZE), f->examples[i]);
		out_char(out, '"');
	}
	out_char(out, ']');
}

static void write_evidence(struct out *out, const struct finding *f, const struct trace_info *info)
{
	json_literal(out, ",\"evidence\":{");
	for (unsigned int i = 0; i < f->nr_evidence; i++) {
		const struct evidence *item = &f->evidence[i];

		out_printf(out, "%s\"%s\":", i ? "," : "", item->key);
		if (item->type == EVIDENCE_TEXT)
			out_json_string(out, item->text);
		else
			json_put_number(out, "", 0, on_clock(info, item->type, item->number));
	}
	out_char(out, '}');
}

/* The step is whole without the command's own field, which is there for scripts. */
static void write_next_step(struct out *out, const struct finding *f)
{
	char *step = xcalloc(strlen(f->next_step) + (f->command ? strlen(f->command) : 0) + 2, 1);
	char *end = stpcpy(step, f->next_step);

	if (f->command)
		stpcpy(stpcpy(end, " "), f->command);
	json_string(out, "next_step", step);
	json_string(out, "command", f->command);
	free(step);
}

/* One line of JSON. Times count from @info's base. */
static void finding_as_json(struct out *out, const struct finding *f, const struct trace_info *info)
{
	json_open(out, "finding");
	json_number(out, "id", f->id);
	json_string(out, "kind", f->kind);
	json_string(out, "severity", f->severity);
	json_number(out, "caused_by", f->caused_by);
	json_string(out, "summary", f->summary);
	json_number(out, "time_ns", on_clock(info, EVIDENCE_DURATION, f->time_ns));
	json_number(out, "start_ns", on_clock(info, EVIDENCE_TIME, f->start_ns));
	json_number(out, "end_ns", on_clock(info, EVIDENCE_TIME, f->end_ns));
	json_number(out, "requests", f->requests);
	write_examples(out, f);
	write_evidence(out, f, info);
	write_next_step(out, f);
	json_close(out);
}

static void on_header(struct sink *sink, const struct trace_info *info)
{
	to_json(sink)->info = *info;
	sink_call(to_json(sink)->stage.next, header, info);
}

static void on_finding(struct sink *sink, const struct finding *f)
{
	finding_as_json(to_json(sink)->out, f, &to_json(sink)->info);
}

static void on_summary(struct sink *sink, const struct summary *summary)
{
	const struct overview *overview = &to_json(sink)->overview;
	struct out *out = to_json(sink)->out;

	json_open_summary(out, summary);
	json_number(out, "findings", (s64)overview->findings);
	json_number(out, "unjudged", (s64)overview->unjudged);
	json_number(out, "min_rtt_ns", overview->min_rtt_ns);
	json_number(out, "min_server_ns", overview->min_server_ns);
	json_close(out);
}

struct sink *json_output_with_findings(const struct output_config *config)
{
	struct findings_json *json = stage_create(sizeof(*json), json_output(config));

	json->stage.sink.header = on_header;
	json->stage.sink.finding = on_finding;
	json->out = config->out;
	return &json->stage.sink;
}

struct sink *findings_json_output(const struct output_config *config, struct overview **overview)
{
	struct sink *sink = json_output_with_findings(config);

	sink->operation = NULL;
	sink->summary = on_summary;
	*overview = &to_json(sink)->overview;
	return sink;
}
