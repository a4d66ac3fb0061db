// SPDX-License-Identifier: GPL-2.0
/* The lines about the trace as a whole: its losses, its joins and its summary. */
#include <inttypes.h>
#include <stdlib.h>

#include "output/text/text_output.h"
#include "util/units.h"

void text_loss(struct sink *sink, const struct loss *loss)
{
	struct text *text = to_text(sink);

	if (loss->from != NONE)
		text_time(text, loss->from);
	if (loss->count == NONE)
		text_styled(text, STYLE_BAD, "events lost");
	else
		text_styled(text, STYLE_BAD, "%s event%s lost", COUNT(loss->count),
			    PLURAL(loss->count));
	if (loss->cpu >= 0)
		out_printf(text->out, " on CPU %d", loss->cpu);
	if (loss->until == NONE)
		out_string(text->out, ", to the end of the trace");
	else if (text->timed)
		out_printf(text->out, ", until %s", TIMESTAMP(loss->until));
	out_string(text->out, text->lists_events ? "\n" : "\n\n");
}

static void write_offset(struct text *text, const struct join_report *report)
{
	struct out *out = text->out;

	if (report->offset_ns == NONE) {
		text_styled(text, STYLE_WARNING, "  the clocks cannot be related: %s",
			    report->ambiguous ? "the XIDs in common do not settle on one offset" :
						"the captures have no completed request in common");
		out_char(out, '\n');
		return;
	}
	out_printf(out, "  the server's clock is %s %s, give or take %s",
		   DURATION(llabs(report->offset_ns)), report->offset_ns < 0 ? "behind" : "ahead",
		   DURATION(report->uncertainty_ns));
	if (report->drift_ppb != NONE)
		out_printf(out, ", at %s; it %s %.1f ppm", TIMESTAMP(report->offset_at),
			   report->drift_ppb < 0 ? "loses" : "gains",
			   (double)llabs(report->drift_ppb) / 1000);
	out_char(out, '\n');
}

void text_join(struct sink *sink, const struct join_report *report)
{
	struct text *text = to_text(sink);
	struct out *out = text->out;
	bool is_one = report->client_input == report->server_input;

	text_name(text, "", report->client_name);
	text_name(text, " joined with ", is_one ? "itself" : report->server_name);
	out_printf(out, ": %s of %s request%s matched", COUNT(report->matched),
		   COUNT(report->requests), PLURAL(report->requests));
	if (report->requests)
		out_printf(out, " (%" PRIu64 "%%)", report->matched * 100 / report->requests);
	if (report->ambiguous)
		out_printf(out, ", %s ambiguous", COUNT(report->ambiguous));
	if (report->server_unmatched)
		out_printf(out, "; the server saw %s other%s", COUNT(report->server_unmatched),
			   PLURAL(report->server_unmatched));
	out_char(out, '\n');
	if (report->given_up) {
		text_styled(text, STYLE_WARNING,
			    "  %s of the server's requests were let go unmatched: "
			    "the join holds at most %s at once",
			    COUNT(report->given_up), COUNT(JOIN_MAX_HELD));
		out_char(out, '\n');
	}
	if (!is_one && text->timed)
		write_offset(text, report);
}

void text_summary(struct sink *sink, const struct summary *summary)
{
	struct text *text = to_text(sink);
	struct out *out = text->out;

	if (text->lists_events || (!summary->requests && !summary->connections && !text->calls))
		return;
	out_printf(out, "%s request%s", COUNT(summary->requests), PLURAL(summary->requests));
	if (summary->partial || summary->unfinished)
		out_printf(out, " (%s partial, %s unfinished)", COUNT(summary->partial),
			   COUNT(summary->unfinished));
	out_printf(out, " and %s connection%s from %s events", COUNT(summary->connections),
		   PLURAL(summary->connections), COUNT(summary->events));
	if (summary->losses)
		text_styled(text, STYLE_BAD, "; %s lost",
			    summary->lost == NONE ? "an unknown number" : COUNT(summary->lost));
	out_char(out, '\n');
}
