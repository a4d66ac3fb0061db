// SPDX-License-Identifier: GPL-2.0
/* A card for each finding, with consequences indented under their cause. */
#include <inttypes.h>

#include "output/html/markup.h"
#include "output/html/report.h"
#include "util/units.h"

#define MAX_INDENT 3

/* "peak_wait_ns" reads "peak wait": the value has its own unit. */
static void write_words(struct out *out, const char *key)
{
	for (; *key && strcmp(key, "_ns") != 0; key++)
		out_char(out, *key == '_' ? ' ' : *key);
}

static void write_value(struct out *out, const struct evidence *evidence, bool timed)
{
	bool known = evidence->number != NONE;

	if (evidence->type == EVIDENCE_TEXT && evidence->text)
		html_text(out, evidence->text);
	else if (evidence->type == EVIDENCE_NUMBER && known)
		out_printf(out, "%" PRId64, evidence->number);
	else if (evidence->type == EVIDENCE_DURATION && known && timed)
		out_string(out, DURATION(evidence->number));
	else if (evidence->type == EVIDENCE_TIME && known && timed)
		out_string(out, TIMESTAMP(evidence->number));
	else
		out_string(out, "not known");
}

static void write_evidence(struct out *out, const struct finding *finding, bool timed)
{
	if (!finding->nr_evidence)
		return;
	out_string(out, "<details><summary>Evidence</summary><dl class=\"facts\">");
	for (unsigned int i = 0; i < finding->nr_evidence; i++) {
		out_string(out, "<div><dt>");
		write_words(out, finding->evidence[i].key);
		out_string(out, "</dt><dd>");
		write_value(out, &finding->evidence[i], timed);
		out_string(out, "</dd></div>");
	}
	out_string(out, "</dl></details>");
}

static void write_example(struct out *out, const struct report *report, u32 xid)
{
	for (size_t i = 0; i < report->nr_slowest; i++) {
		if (report->slowest[i]->request.xid == xid) {
			out_printf(out, " <a href=\"#r%zu\"><code>0x%08x</code></a>", i + 1, xid);
			return;
		}
	}
	out_printf(out, " <code>0x%08x</code>", xid);
}

static void write_extent(struct out *out, const struct report *report,
			 const struct finding *finding)
{
	bool timed = report->info.timed;

	out_string(out, "<span class=\"faint\">");
	if (finding->caused_by == NONE)
		out_string(out, finding_is_note(finding) ? "note" : "root cause");
	else
		out_printf(out, "follows from F%" PRId64, finding->caused_by);
	if (timed && finding->start_ns != NONE && finding->end_ns != NONE)
		out_printf(out, " &middot; %s to %s", TIMESTAMP(finding->start_ns),
			   TIMESTAMP(finding->end_ns));
	if (finding->requests > 0)
		out_printf(out, " &middot; %s request%s", COUNT(finding->requests),
			   PLURAL(finding->requests));
	if (timed && finding->time_ns > 0)
		out_printf(out, " &middot; %s of request time", DURATION(finding->time_ns));
	if (finding->nr_examples)
		out_printf(out, " &middot; XID%s", PLURAL(finding->nr_examples));
	for (unsigned int i = 0; i < finding->nr_examples; i++)
		write_example(out, report, finding->examples[i]);
	out_string(out, "</span>");
}

static void write_finding(struct out *out, const struct report *report,
			  const struct finding *finding)
{
	out_printf(out,
		   "<article id=\"f%" PRId64 "\" class=\"finding depth%u\"><h3><b>F%" PRId64
		   "</b> <code>%s</code> ",
		   finding->id, MIN(finding->depth, MAX_INDENT), finding->id, finding->kind);
	write_extent(out, report, finding);
	out_string(out, "</h3>");
	if (finding->summary)
		html_wrap(out, "<p class=\"headline\">", finding->summary, "</p>");
	if (finding->next_step)
		html_wrap(out, "<p><b>Next:</b> ", finding->next_step, "</p>");
	if (finding->command)
		html_wrap(out, "<pre>", finding->command, "</pre>");
	write_evidence(out, finding, report->info.timed);
	out_string(out, "</article>\n");
}

static void write_no_finding(struct out *out, u64 unjudged, const struct stats_row *all)
{
	const struct histogram *rtt = all->phases[PHASE_RTT];

	if (!all->total) {
		out_string(out, "<p class=\"caveat\">No request could be timed, so this trace "
				"says nothing about speed.</p>");
		return;
	}
	if (unjudged) {
		out_printf(
			out,
			"<p class=\"caveat\">No verdict: %s of %s requests could not be judged.</p>",
			COUNT(unjudged), COUNT(all->counts.requests));
		return;
	}
	out_printf(out, "<p class=\"healthy\">No finding in %s request%s.",
		   COUNT(all->counts.requests), PLURAL(all->counts.requests));
	if (rtt && !all->phases[PHASE_SERVER])
		out_printf(out, " The shortest round trip took %s.", DURATION(rtt->min));
	out_string(out, "</p>");
}

void html_write_findings(struct out *out, const struct report *report, const struct stats_row *all)
{
	out_string(out, "<section id=\"findings\"><h2>Findings</h2>\n");
	if (!report->nr_findings)
		write_no_finding(out, report->summary.unjudged, all);
	for (size_t i = 0; i < MIN(report->nr_findings, REPORT_MAX_FINDINGS); i++)
		write_finding(out, report, &report->findings[i]);
	if (report->nr_findings > REPORT_MAX_FINDINGS)
		out_printf(
			out,
			"<p class=\"faint\">And %s more, which <code>trace-reader explain</code> "
			"lists.</p>",
			COUNT(report->nr_findings - REPORT_MAX_FINDINGS));
	out_string(out, "</section>\n");
}
