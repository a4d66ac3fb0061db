// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <sys/ioctl.h>

#include "analysis/stage.h"
#include "output/escape.h"
#include "output/findings.h"
#include "output/host.h"
#include "output/style.h"
#include "util/alloc.h"
#include "util/span.h"
#include "util/units.h"

#define DEFAULT_WIDTH 80
#define MIN_WIDTH 40
#define MAX_WIDTH 100
#define MAX_JOINS 4 /* more are summed up, so that the findings fit on a screen */
#define INDENT 2
#define STEP 4 /* for each level of consequence */

/* A stage before the plain text output, which writes how the inputs were joined. */
struct findings_text {
	struct stage stage;
	struct output_config config;
	struct overview overview;
	struct trace_info info;
	bool has_begun;
	struct join_report *joins; /* with copies of their names */
	size_t nr_joins;
};

struct paragraph {
	struct out *out;
	size_t width;
	size_t indent;
	size_t column;
};

static struct findings_text *to_text(struct sink *sink)
{
	return container_of(sink, struct findings_text, stage.sink);
}

static size_t width_of(const struct out *out)
{
	struct winsize size;

	if (ioctl(out->fd, TIOCGWINSZ, &size) || !size.ws_col)
		return DEFAULT_WIDTH;
	return MIN(MAX(size.ws_col, MIN_WIDTH), MAX_WIDTH);
}

static bool is_unit(struct span word)
{
	while (word.len && strchr(".,;:)", word.ptr[word.len - 1]))
		word.len--;
	return span_is(word, "s") || span_is(word, "ms") || span_is(word, "us") ||
	       span_is(word, "ns");
}

/* A number stays with its unit, and a procedure with its XID. */
static struct span take_word(struct span *text)
{
	struct span word = span_take(text, ' ');
	struct span rest = *text;
	struct span next = span_take(&rest, ' ');

	if (is_unit(next) || span_starts(next, "0x")) {
		word.len += 1 + next.len;
		*text = rest;
	}
	return word;
}

static void write_words(struct paragraph *p, const char *words)
{
	for (struct span text = span_of(words); text.len;) {
		struct span word = take_word(&text);

		if (p->column && p->column + 1 + word.len >= p->width) {
			out_char(p->out, '\n');
			p->column = 0;
		}
		out_printf(p->out, "%*s", p->column ? 1 : (int)p->indent, "");
		p->column += (p->column ? 1 : p->indent) + word.len;
		out_text(p->out, word);
	}
}

static void end_paragraph(struct paragraph *p)
{
	out_char(p->out, '\n');
	p->column = 0;
}

/* Words that stay together, set off from what precedes them. */
static void write_cell(struct paragraph *p, const char *words)
{
	if (p->column + INDENT + strlen(words) > p->width)
		end_paragraph(p);
	out_printf(p->out, "%*s%s", p->column ? INDENT : (int)p->indent, "", words);
	p->column += (p->column ? INDENT : p->indent) + strlen(words);
}

static void write_headline(struct paragraph *p, const struct output_config *config,
			   const struct finding *f, bool timed)
{
	const char *kind = f->kind;
	const char *link = f->depth ? "causes " : "";
	char words[128];

	out_printf(p->out, "%*s%s", f->depth ? (int)(p->indent - STEP) : 0, "", link);
	style_set(config, finding_is_note(f) ? STYLE_BOLD : f->depth ? STYLE_WARNING : STYLE_BAD);
	out_string(p->out, kind);
	style_set(config, STYLE_PLAIN);
	p->column = (f->depth ? p->indent - STEP : 0) + strlen(link) + strlen(kind);
	if (finding_is_note(f))
		write_cell(p, "note");
	if (timed && f->start_ns != NONE && f->end_ns != NONE) {
		snprintf(words, sizeof(words), "at %s for %s", TIMESTAMP(f->start_ns),
			 DURATION(f->end_ns - f->start_ns));
		write_cell(p, words);
	}
	if (f->requests && timed && f->time_ns > 0) {
		snprintf(words, sizeof(words), "%s request%s, %s%s", COUNT(f->requests),
			 PLURAL(f->requests), DURATION(f->time_ns),
			 f->requests > 1 ? " in all" : "");
		write_cell(p, words);
	}
	end_paragraph(p);
}

/* Left out where the summary names the only one. */
static void write_examples(struct paragraph *p, const struct finding *f)
{
	char xid[OUT_NUMBER_SIZE];

	for (unsigned int i = 0; i < f->nr_examples; i++) {
		*put_xid(xid, f->examples[i]) = '\0';
		if (f->nr_examples == 1 && strstr(f->summary, xid))
			return;
		if (!i)
			write_words(p, f->nr_examples == 1 ? "XID:" : "XIDs:");
		write_words(p, xid);
	}
	if (f->nr_examples)
		end_paragraph(p);
}

static void write_evidence(struct paragraph *p, const struct finding *f, bool timed)
{
	for (const struct evidence *item = f->evidence; item < f->evidence + f->nr_evidence;
	     item++) {
		bool is_time = item->type == EVIDENCE_DURATION || item->type == EVIDENCE_TIME;

		if ((item->number == NONE && !item->text) || (is_time && !timed))
			continue;
		out_printf(p->out, "%*s%-18.*s", (int)p->indent + INDENT, "",
			   (int)(strlen(item->key) - (is_time ? strlen("_ns") : 0)), item->key);
		if (item->text)
			out_text(p->out, span_of(item->text));
		else if (item->type == EVIDENCE_NUMBER)
			out_printf(p->out, "%lld", (long long)item->number);
		else
			out_string(p->out, item->type == EVIDENCE_TIME ? TIMESTAMP(item->number) :
									 DURATION(item->number));
		out_char(p->out, '\n');
	}
}

/* A few wrapped paragraphs, indented by the finding's depth. */
static void finding_as_text(const struct output_config *config, const struct finding *f, bool timed)
{
	struct paragraph p = { config->out, width_of(config->out), f->depth * STEP + INDENT, 0 };

	write_headline(&p, config, f, timed);
	write_words(&p, f->summary);
	end_paragraph(&p);
	write_examples(&p, f);
	if (config->verbose)
		write_evidence(&p, f, timed);
	style_set(config, STYLE_BOLD);
	write_words(&p, "Next:");
	style_set(config, STYLE_PLAIN);
	write_words(&p, f->next_step);
	end_paragraph(&p);
	if (f->command)
		out_printf(p.out, "%*s%s\n", (int)p.indent + INDENT, "", f->command);
	out_char(p.out, '\n');
}

static void on_header(struct sink *sink, const struct trace_info *info)
{
	to_text(sink)->info = *info;
	use_time_of_day(info);
	sink_call(to_text(sink)->stage.next, header, info);
}

static void on_join(struct sink *sink, const struct join_report *report)
{
	struct findings_text *text = to_text(sink);
	struct join_report *copy = APPEND(text->joins, text->nr_joins);

	*copy = *report;
	copy->client_name = report->client_name ? xstrdup(report->client_name) : NULL;
	copy->server_name = report->server_name ? xstrdup(report->server_name) : NULL;
}

static double matched_part(const struct join_report *report)
{
	return report->requests ? (double)report->matched / (double)report->requests : 1;
}

static void sum_up_joins(struct findings_text *text)
{
	const struct join_report *worst = text->joins;
	u64 requests = 0;
	u64 matched = 0;

	for (const struct join_report *join = worst; join < text->joins + text->nr_joins; join++) {
		requests += join->requests;
		matched += join->matched;
		if (matched_part(join) < matched_part(worst))
			worst = join;
	}
	out_printf(text->config.out,
		   "%s pairs of captures joined: %s of %s requests matched; -v lists them\n",
		   COUNT(text->nr_joins), COUNT(matched), COUNT(requests));
	if (worst->matched < worst->requests)
		sink_call(text->stage.next, join, worst);
}

static bool write_joins(struct findings_text *text)
{
	size_t count = text->nr_joins;
	bool each = count <= MAX_JOINS || text->config.verbose;

	if (!each)
		sum_up_joins(text);
	for (struct join_report *join = text->joins; count && join < text->joins + count; join++) {
		if (each)
			sink_call(text->stage.next, join, join);
		free((char *)join->client_name);
		free((char *)join->server_name);
	}
	free(text->joins);
	text->joins = NULL;
	text->nr_joins = 0;
	return count;
}

/* What comes before the first finding, or the summary. Returns whether that has any joins. */
static bool begin(struct findings_text *text)
{
	if (!text->has_begun)
		text_write_host(&text->config, &text->info);
	text->has_begun = true;
	return write_joins(text);
}

static void on_finding(struct sink *sink, const struct finding *f)
{
	struct findings_text *text = to_text(sink);

	if (begin(text))
		out_char(text->config.out, '\n');
	finding_as_text(&text->config, f, text->info.timed);
}

/* "No finding" is said only if every request was judged. */
static void write_verdict(struct out *out, const struct overview *overview, bool timed)
{
	if (overview->findings && overview->notes == overview->findings && !overview->unjudged)
		out_printf(out, "No fault, and %s note%s,", COUNT(overview->notes),
			   PLURAL(overview->notes));
	else if (overview->findings)
		out_printf(out, "%s finding%s", COUNT(overview->findings),
			   PLURAL(overview->findings));
	else if (overview->unjudged || !overview->requests || !timed)
		out_string(out, "No verdict");
	else
		out_string(out, "No finding");
}

static void on_summary(struct sink *sink, const struct summary *summary UNUSED)
{
	struct findings_text *text = to_text(sink);
	const struct overview *overview = &text->overview;
	struct out *out = text->config.out;

	begin(text);
	write_verdict(out, overview, text->info.timed);
	out_printf(out, " in %s request%s", COUNT(overview->requests), PLURAL(overview->requests));
	if (overview->hidden)
		out_printf(out, " chosen from %s", COUNT(overview->requests + overview->hidden));
	if (overview->span_ns != NONE)
		out_printf(out, " over %s", DURATION(overview->span_ns));
	if (overview->unjudged)
		out_printf(out, " (%s not judged%s)", COUNT(overview->unjudged),
			   overview->limit_reached ? ": too many peers or procedures" : "");
	if (!text->info.timed)
		out_string(out, "; with this clock only errors and losses can be judged");
	else if (overview->min_rtt_ns != NONE)
		out_printf(out, "; minimum round trip %s", DURATION(overview->min_rtt_ns));
	else if (overview->min_server_ns != NONE)
		out_printf(out, "; minimum time in the server %s",
			   DURATION(overview->min_server_ns));
	else
		out_string(out, "; no round trip was seen");
	out_string(out, ".\n");
}

struct sink *findings_text_output(const struct output_config *config, struct overview **overview)
{
	struct findings_text *text = stage_create(sizeof(*text), text_output(config));
	struct sink *sink = &text->stage.sink;

	sink->header = on_header;
	sink->operation = NULL;
	sink->loss = NULL;
	sink->use_source = NULL;
	sink->join = on_join;
	sink->finding = on_finding;
	sink->summary = on_summary;
	text->config = *config;
	*overview = &text->overview;
	return sink;
}
