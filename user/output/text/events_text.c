// SPDX-License-Identifier: GPL-2.0
/* An event on one line, in the columns that trace-cmd report has. */
#include "output/escape.h"
#include "output/text/printer.h"
#include "output/text/text_output.h"
#include "util/alloc.h"
#include "util/span.h"

#define COMM_WIDTH 16
#define PID_WIDTH 8 /* with its dash */

struct source_printer {
	struct source *src;
	struct printer *printer;
};

/* Names are short, and nearly always plain ASCII. */
static inline void out_name(struct out *out, const char *name, size_t len)
{
	char *to = out_reserve(out, MIN(len, SHORT_NAME));
	size_t i = 0;

	for (; i < MIN(len, SHORT_NAME) && (u8)(name[i] - ' ') < 0x7f - ' '; i++)
		to[i] = name[i];
	if (likely(i == len))
		out->pos += len;
	else
		out_text(out, (struct span){ name, len });
}

/* Like "%*llu", with @fill in place of the blanks. */
static inline char *put_right(char *to, u64 value, size_t width, char fill)
{
	char *end = to + width;

	for (u64 limit = 10, digits = 1; digits <= 19 && value >= limit; limit *= 10)
		end += ++digits > width;
	memset(to, fill, width);
	to = end;
	do
		*--to = (char)('0' + value % 10);
	while (value /= 10);
	return end;
}

static inline char *put_columns(char *to, const struct event *ev, bool timed)
{
	char *pid_end = to + PID_WIDTH;

	to = ev->pid < 0 ? put_literal(to, "-?") : put_unsigned(put_literal(to, "-"), ev->pid);
	memset(to, ' ', PID_WIDTH);
	to = put_literal(MAX(to, pid_end), " [");
	to = ev->cpu < 0 ? put_literal(to, "???") : put_right(to, ev->cpu, 3, '0');
	to = put_literal(to, "] ");
	if (unlikely(!timed))
		return put_literal(put_right(to, ev->ts, 12, ' '), ": ");
	to = put_right(to, ev->ts / NS_PER_S, 5, ' ');

	/* The leading 1 keeps the zeros, and gives way to the point. */
	put_unsigned(to, NS_PER_S + ev->ts % NS_PER_S);
	*to = '.';
	return put_literal(to + 10, ": ");
}

void text_event_line(struct text *text, const struct event *ev, const char *comm)
{
	struct out *out = text->out;
	size_t len;

	comm = *comm ? comm : "<...>";
	len = strlen(comm);
	memset(out_reserve(out, COMM_WIDTH), ' ', COMM_WIDTH);
	out->pos += COMM_WIDTH - MIN(len, COMM_WIDTH);
	out_name(out, comm, len);
	out->pos = put_columns(out_reserve(out, 4 * OUT_NUMBER_SIZE), ev, text->timed);
	style_set(&text->config, STYLE_BOLD);
	out_name(out, ev->type->name, strlen(ev->type->name));
	style_set(&text->config, STYLE_PLAIN);
	out->pos = put_literal(out_reserve(out, 2), ": ");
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
