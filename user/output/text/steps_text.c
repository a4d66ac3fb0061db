// SPDX-License-Identifier: GPL-2.0
/* The lines under an operation's headline: its phases, and with -v its events. */
#include "output/text/text_output.h"
#include "util/units.h"

#define BAR_WIDTH 19

/* Unless verbose, steps under this share of a request go on one line. */
#define SMALL_SHARE 0.02

/* A request with more large steps than this shows each phase's sum instead. */
#define MAX_LINES 10

static void pad(struct out *out, const char *text, size_t width)
{
	size_t count = width - MIN(strlen(text), width);

	memset(out_reserve(out, count), ' ', count);
	out->pos += count;
}

/* Without printf, which would take a tenth of the time of -v. */
static void write_columns(struct out *out, const char *offset, const char *name, s64 ns)
{
	struct short_text length = format_duration(ns);

	out_string(out, *offset ? "  +" : "   ");
	out_string(out, offset);
	pad(out, offset, 10);
	out_char(out, ' ');
	out_string(out, name);
	pad(out, name, 12);
	out_char(out, ' ');
	pad(out, length.text, 9);
	out_string(out, length.text);
}

/* @offset is NULL for a line that sums several steps. */
static void write_phase(struct text *text, const char *offset, enum phase phase, s64 ns,
			const struct path *path)
{
	s64 total = path_length(path);

	text_indent(text);
	write_columns(text->out, offset ? offset : "", phase_name(phase), ns);
	style_bar(&text->config, total ? (double)ns / (double)total : 0, BAR_WIDTH,
		  phase_style(phase));
	out_char(text->out, '\n');
}

static void write_small(struct text *text, s64 ns, u32 phases)
{
	const char *before = "  ";

	text_indent(text);
	style_set(&text->config, STYLE_FAINT);
	write_columns(text->out, "", "other", ns);
	for (; phases; phases &= phases - 1, before = ", ")
		out_printf(text->out, "%s%s", before, phase_name(__builtin_ctz(phases)));
	style_set(&text->config, STYLE_PLAIN);
	out_char(text->out, '\n');
}

static void write_sums(struct text *text, const struct path *path)
{
	s64 totals[NR_PHASES];

	for (u32 left = path_totals(path, totals); left; left &= left - 1)
		write_phase(text, NULL, __builtin_ctz(left), totals[__builtin_ctz(left)], path);
}

static bool is_small(const struct path *path, u32 i)
{
	enum phase phase = path->marks[i].phase;

	return (phase < NR_REQUEST_PHASES || phase > PHASE_RPC) && phase != PHASE_RTT &&
	       (double)mark_length(path, i) < (double)path_length(path) * SMALL_SHARE;
}

static void write_steps(struct text *text, const struct path *path, bool repeats)
{
	u32 small_phases = 0;
	u32 nr_small = 0;
	s64 small_ns = 0;

	for (u32 i = 0; i < path->count && !text->config.verbose; i++)
		nr_small += is_small(path, i);
	if (path->folded ||
	    (!text->config.verbose && (repeats || path->count - nr_small > MAX_LINES))) {
		write_sums(text, path);
		return;
	}
	for (u32 i = 0; i < path->count; i++) {
		if (nr_small > 1 && is_small(path, i)) {
			small_phases |= BIT(path->marks[i].phase);
			small_ns += mark_length(path, i);
		} else {
			write_phase(text, DURATION(path->marks[i].start - path_begin(path)),
				    path->marks[i].phase, mark_length(path, i), path);
		}
	}
	if (small_phases)
		write_small(text, small_ns, small_phases);
}

void text_steps(struct text *text, const struct operation *op, bool repeats)
{
	if (text->timed && path_length(&op->path))
		write_steps(text, &op->path, repeats);
	for (size_t i = 0; i < op->nr_logged; i++) {
		out_string(text->out, "  ");
		text_event_line(text, &op->log[i].event, op->log[i].comm);
	}
	if (op->nr_unlogged)
		out_printf(text->out, "  and %s more events\n", COUNT(op->nr_unlogged));
	out_char(text->out, '\n');
}
