// SPDX-License-Identifier: GPL-2.0
#include "output/diff/diff_output.h"
#include "output/html/markup.h"
#include "output/html/report.h"

#define MAX_ROWS 200

static void write_side(struct out *out, const char *label, const struct diff_side *side)
{
	const char *slash = strrchr(side->name, '/');

	out_printf(out, "<p><b>%s</b> ", label);
	html_wrap(out, "<code>", slash ? slash + 1 : side->name, "</code>");
	html_wrap(out, " <span class=\"faint\">", side_words(side).text, "</span></p>\n");
}

static void write_findings(struct out *out, const struct diff *diff)
{
	out_string(out, "<section id=\"findings\"><h2>Findings</h2>\n");
	for (size_t i = 0; i < diff->nr_findings; i++) {
		const struct finding_change *change = &diff->findings[i];

		out_printf(out, "<article class=\"finding %s\"><h3><b>%s</b> <code>%s</code></h3>",
			   finding_change_word(change), finding_change_word(change), change->kind);
		if (change->before)
			html_wrap(out, "<p class=\"faint\">Before: ", change->before->summary,
				  "</p>");
		if (change->after)
			html_wrap(out, "<p>After: ", change->after->summary, "</p>");
		out_string(out, "</article>\n");
	}
	out_string(out, "</section>\n");
}

static void write_mounts(struct out *out, const struct diff *diff)
{
	out_string(out, "<section id=\"mounts\"><h2>Mounts</h2>\n");
	for (size_t i = 0; i < diff->nr_mounts; i++)
		html_wrap(out, "<p><code>", mount_change_words(&diff->mounts[i]).text,
			  "</code></p>\n");
	out_string(out, "</section>\n");
}

static void write_change(struct out *out, const struct change *change)
{
	struct change_words words = change_words(change);
	double most = fmax(change->before, change->after);

	html_wrap(out, "<tr><th class=\"name\">", words.what, "</th>");
	out_printf(out,
		   "<td class=\"words\">%s</td><td>%s</td><td>%s</td><td><b>%s</b></td>"
		   "<td class=\"pair\"><i class=\"rate\" style=\"width:%.1f%%\"></i>"
		   "<i class=\"shade2\" style=\"width:%.1f%%\"></i></td></tr>\n",
		   words.measure, words.before.text, words.after.text, words.ratio.text,
		   100 * change->before / most, 100 * change->after / most);
}

static void write_changes(struct out *out, const struct change *changes, size_t count)
{
	out_string(out,
		   "<div class=\"scroll\"><table><thead><tr><th></th><th></th><th>before</th>"
		   "<th>after</th><th>change</th><th class=\"words bars\">"
		   "<i class=\"swatch rate\"></i>before &emsp;<i class=\"swatch shade2\"></i>after"
		   "</th></tr></thead><tbody>\n");
	for (size_t i = 0; i < MIN(count, MAX_ROWS); i++)
		write_change(out, &changes[i]);
	out_string(out, "</tbody></table></div>");
	if (count > MAX_ROWS)
		out_printf(out, "<p class=\"faint\">And %s smaller ones.</p>",
			   COUNT(count - MAX_ROWS));
}

static void write_numbers(struct out *out, const struct diff *diff)
{
	size_t noise = diff->nr_changes - diff->nr_significant;

	out_string(out, "<section id=\"changes\"><h2>Changes, the largest first</h2>\n");
	if (diff->nr_significant)
		write_changes(out, diff->changes, diff->nr_significant);
	else
		out_string(out, "<p>Every difference in the numbers is within the noise.</p>");
	if (noise) {
		out_printf(out, "<details id=\"noise\"><summary>Within the noise: %s</summary>",
			   COUNT(noise));
		write_changes(out, diff->changes + diff->nr_significant, noise);
		out_string(out, "</details>");
	}
	out_string(out, "</section>\n");
}

void diff_write_html(const struct output_config *config, const struct diff *diff)
{
	struct out *out = config->out;

	html_begin_head(out);
	out_string(out, "<title>NFS traces compared</title></head>\n"
			"<body><header><h1>NFS traces compared</h1>\n");
	write_side(out, "Before", diff->before);
	write_side(out, "After", diff->after);
	out_string(out, "</header>\n");
	for (unsigned int i = 0; diff_caveat(diff, i); i++)
		html_wrap(out, "<p class=\"caveat\">", diff_caveat(diff, i), "</p>\n");
	if (diff->nr_findings)
		write_findings(out, diff);
	if (diff->nr_mounts)
		write_mounts(out, diff);
	if (diff->nr_changes)
		write_numbers(out, diff);
	out_string(out, "<footer class=\"faint\">Made by trace-reader " VERSION ".</footer>\n"
			"</body></html>\n");
}
