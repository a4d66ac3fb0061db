// SPDX-License-Identifier: GPL-2.0
/* An event on one line, in the columns that trace-cmd report has. */
#include <inttypes.h>

#include "output/escape.h"
#include "output/text/printer.h"
#include "output/text/text_output.h"
#include "util/alloc.h"
#include "util/span.h"

struct source_printer {
	struct source *src;
	struct printer *printer;
};

void text_event_line(struct text *text, const struct event *ev, const char *comm)
{
	struct out *out = text->out;
	size_t len;

	comm = *comm ? comm : "<...>";
	len = strlen(comm);
	out_printf(out, "%*s", (int)(len < 16 ? 16 - len : 0), "");
	out_text(out, span_of(comm));
	out_printf(out, ev->pid < 0 ? "-?      " : "-%-7d", ev->pid);
	out_printf(out, ev->cpu < 0 ? " [???] " : " [%03d] ", ev->cpu);
	if (text->timed)
		out_printf(out, "%5lld.%09lld: ", ev->ts / NS_PER_S, ev->ts % NS_PER_S);
	else
		out_printf(out, "%12" PRId64 ": ", ev->ts);
	style_set(&text->config, STYLE_BOLD);
	out_text(out, span_of(ev->type->name));
	style_set(&text->config, STYLE_PLAIN);
	out_string(out, ": ");
	printer_print(text->printer, out, ev);
	out_char(out, '\n');
}

void text_event(struct sink *sink, const struct event *ev, const char *comm)
{
	to_text(sink)->lists_events = true;
	text_event_line(to_text(sink), ev, comm ? comm : "");
}

void text_use_source(struct sink *sink, struct source *src)
{
	struct text *text = to_text(sink);

	text->printer = NULL;
	while (!src && text->nr_printers)
		printer_destroy(text->printers[--text->nr_printers].printer);
	for (size_t i = 0; i < text->nr_printers; i++)
		if (text->printers[i].src == src)
			text->printer = text->printers[i].printer;
	if (!src || text->printer)
		return;
	text->printer = printer_create(src);
	*APPEND(text->printers, text->nr_printers) = (struct source_printer){ src, text->printer };
}
