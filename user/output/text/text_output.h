/* SPDX-License-Identifier: GPL-2.0 */
/* The output for people, shared by its parts. */
#ifndef OUTPUT_TEXT_TEXT_OUTPUT_H
#define OUTPUT_TEXT_TEXT_OUTPUT_H

#include "model/call.h"
#include "output/style.h"

struct text {
	struct sink sink;
	struct output_config config;
	struct out *out;
	struct printer *printer; /* of the source in use */
	struct source_printer *printers;
	size_t nr_printers;
	struct trace_info info;
	bool has_introduced; /* the lines about the host have been written */
	u64 open_call; /* the call just written, whose requests follow it; or 0 */
	int indent;
	u64 calls;
	bool timed;
	bool lists_events;
};

static inline struct text *to_text(struct sink *sink)
{
	return container_of(sink, struct text, sink);
}

/* text_output.c. The first two escape the text that comes from a trace. */
void text_styled(struct text *text, enum style style, const char *format, ...) PRINTF(3, 4);
void text_name(struct text *text, const char *before, const char *name);
void text_indent(struct text *text);
void text_task(struct text *text, const char *before, const char *comm, s64 pid);
void text_time(struct text *text, s64 ts);

/* timelines_text.c */
void text_request(struct sink *sink, const struct request *req);
void text_call(struct sink *sink, const struct call *call);
void text_connected(struct sink *sink, const struct connection *conn);
void text_connection(struct sink *sink, const struct connection *conn);

/* steps_text.c. If @repeats, it shows each phase's sum, not each step. */
void text_steps(struct text *text, const struct operation *op, bool repeats);

/* remarks_text.c */
void text_request_remarks(struct text *text, const struct request *req);
void text_call_remarks(struct text *text, const struct call *call);

/* events_text.c */
void text_event_line(struct text *text, const struct event *ev, const char *comm);
void text_event(struct sink *sink, const struct event *ev, const char *comm);
void text_use_source(struct sink *sink, struct source *src);

/* summary_text.c */
void text_loss(struct sink *sink, const struct loss *loss);
void text_join(struct sink *sink, const struct join_report *report);
void text_summary(struct sink *sink, const struct summary *summary);

#endif
