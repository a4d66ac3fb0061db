// SPDX-License-Identifier: GPL-2.0
#include "output/diff/diff_output.h"
#include "output/escape.h"
#include "output/style.h"
#include "util/span.h"

#define MAX_CHANGES 30

static void write_line(struct out *out, const char *before, const char *text)
{
	out_string(out, before);
	out_text(out, span_of(text));
	out_char(out, '\n');
}

static void write_heading(const struct output_config *config, const char *text)
{
	out_char(config->out, '\n');
	style_set(config, STYLE_BOLD);
	out_string(config->out, text);
	style_set(config, STYLE_PLAIN);
	out_char(config->out, '\n');
}

static void write_side(struct out *out, const char *label, const struct diff_side *side)
{
	out_string(out, label);
	out_text(out, span_of(side->name));
	write_line(out, ": ", side_words(side).text);
}

static void write_findings(const struct output_config *config, const struct diff *diff)
{
	if (diff->nr_findings)
		write_heading(config, "Findings");
	for (size_t i = 0; i < diff->nr_findings; i++) {
		const struct finding_change *change = &diff->findings[i];

		out_printf(config->out, "  %-5s %s", finding_change_word(change), change->kind);
		write_line(config->out, ": ",
			   (change->after ? change->after : change->before)->summary);
	}
}

static void write_changes(struct out *out, const struct change *changes, size_t count)
{
	int width = 0;

	for (size_t i = 0; i < count; i++)
		width = MAX(width, text_width(span_of(change_words(&changes[i]).what)));
	out_printf(out, "  %*s  %-20s %12s %12s\n", width, "", "", "before", "after");
	for (size_t i = 0; i < count; i++) {
		struct change_words words = change_words(&changes[i]);

		out_string(out, "  ");
		out_text(out, span_of(words.what));
		out_printf(out, "%*s  %-20s %12s %12s  %s\n",
			   width - text_width(span_of(words.what)), "", words.measure,
			   words.before.text, words.after.text, words.ratio.text);
	}
}

static void write_numbers(const struct output_config *config, const struct diff *diff)
{
	size_t shown = config->verbose ? diff->nr_significant :
					 MIN(diff->nr_significant, MAX_CHANGES);
	size_t noise = diff->nr_changes - diff->nr_significant;
	struct out *out = config->out;

	if (shown) {
		write_heading(config, "Changes, the largest first");
		write_changes(out, diff->changes, shown);
	}
	if (shown < diff->nr_significant)
		out_printf(out, "  and %s smaller ones, which -v lists\n",
			   COUNT(diff->nr_significant - shown));
	if (noise && config->verbose) {
		write_heading(config, "Within the noise");
		write_changes(out, diff->changes + diff->nr_significant, noise);
	} else if (noise && shown) {
		out_printf(out, "\n%s other number%s within the noise; -v lists them.\n",
			   COUNT(noise), noise == 1 ? " is" : "s are");
	} else if (noise) {
		out_string(
			out,
			"\nEvery difference in the numbers is within the noise; -v lists them.\n");
	}
}

void diff_write_text(const struct output_config *config, const struct diff *diff)
{
	write_side(config->out, "before  ", diff->before);
	write_side(config->out, "after   ", diff->after);
	for (unsigned int i = 0; diff_caveat(diff, i); i++)
		write_line(config->out, "", diff_caveat(diff, i));
	write_findings(config, diff);
	if (diff->nr_mounts)
		write_heading(config, "Mounts");
	for (size_t i = 0; i < diff->nr_mounts; i++)
		write_line(config->out, "  ", mount_change_words(&diff->mounts[i]).text);
	write_numbers(config, diff);
}
