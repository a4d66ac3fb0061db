// SPDX-License-Identifier: GPL-2.0
/* The sink, and the pieces of a line that its parts share. */
#include "output/text/text_output.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "analysis/call_tree.h"
#include "output/escape.h"
#include "output/host.h"
#include "util/alloc.h"
#include "util/span.h"
#include "util/units.h"

#define NESTED_INDENT 4

void text_styled(struct text *text, enum style style, const char *format, ...)
{
	char line[512];
	va_list args;

	va_start(args, format);
	vsnprintf(line, sizeof(line), format, args);
	va_end(args);
	style_set(&text->config, style);
	out_text(text->out, span_of(line));
	style_set(&text->config, STYLE_PLAIN);
}

void text_name(struct text *text, const char *before, const char *name)
{
	out_string(text->out, before);
	out_text(text->out, span_of(name));
}

void text_indent(struct text *text)
{
	out_bytes(text->out, "    ", text->indent);
}

void text_task(struct text *text, const char *before, const char *comm, s64 pid)
{
	if (pid == NONE)
		return;
	text_name(text, before, comm);
	out_printf(text->out, "[%" PRId64 "]", pid);
}

void text_time(struct text *text, s64 ts)
{
	if (text->timed)
		text_styled(text, STYLE_FAINT, "%s", TIMESTAMP(ts));
	else
		text_styled(text, STYLE_FAINT, "tick %" PRId64, ts);
	out_string(text->out, "  ");
}

static void text_header(struct sink *sink, const struct trace_info *info)
{
	struct text *text = to_text(sink);

	text->timed = info->timed;
	text->info = *info;
	text->has_introduced = text->config.bare;
	if (!text->config.bare)
		use_time_of_day(info);
}

static void text_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct text *text = to_text(sink);

	if (!text->has_introduced && !(flags & ~OP_EARLY)) {
		text_write_host(&text->config, &text->info);
		text->has_introduced = true;
	}
	if (flags & ~OP_EARLY)
		return;
	if (op->parent != text->open_call)
		text->open_call = 0;
	text->indent = text->open_call ? NESTED_INDENT : 0;
	if (as_call(op))
		text_call(sink, as_call(op));
	else if (shown_request(op, flags))
		text_request(sink, as_request(op));
	else if (shown_connection(op, flags))
		text_connection(sink, as_connection(op));
	else if (flags == OP_EARLY)
		text_connected(sink, as_connection(op));
}

static void text_destroy(struct sink *sink)
{
	text_use_source(sink, NULL);
	free(to_text(sink)->printers);
	free(to_text(sink));
}

struct sink *text_output(const struct output_config *config)
{
	struct text *text = xcalloc(1, sizeof(*text));

	text->sink = (struct sink){
		.header = text_header,
		.operation = text_operation,
		.loss = text_loss,
		.event = text_event,
		.use_source = text_use_source,
		.join = text_join,
		.summary = text_summary,
		.destroy = text_destroy,
	};
	text->config = *config;
	text->out = config->out;
	return call_tree_stage(CALL_FIRST, &text->sink);
}
