/* SPDX-License-Identifier: GPL-2.0 */
/* The pieces that the report's sections share. */
#ifndef OUTPUT_HTML_MARKUP_H
#define OUTPUT_HTML_MARKUP_H

#include "model/path.h"
#include "output/out.h"

/* The only way that text from a trace gets into the page. Safe in an element or a quoted value. */
void html_text(struct out *out, const char *text);

/* @before and @after are markup. */
void html_wrap(struct out *out, const char *before, const char *text, const char *after);

/* A phase's colour and name. */
void html_phase(struct out *out, enum phase phase);

/* One part of a stacked bar: @ns of @total. */
void html_segment(struct out *out, enum phase phase, s64 ns, s64 total);

const char *phase_meaning(enum phase phase);

static inline double percent_of(s64 part, s64 whole)
{
	return whole ? 100 * (double)part / (double)whole : 0;
}

#endif
