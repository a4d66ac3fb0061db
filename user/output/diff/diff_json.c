// SPDX-License-Identifier: GPL-2.0
#include "output/diff/diff_output.h"
#include "output/host.h"
#include "output/json_writer.h"
#include "output/stats/stats.h"

static void write_side(struct out *out, const char *which, const struct diff_side *side)
{
	json_open(out, "capture");
	json_string(out, "which", which);
	json_string(out, "name", side->name);
	json_string(out, "kernel", *side->info.kernel ? side->info.kernel : NULL);
	json_write_host(out, &side->info);
	json_number(out, "span_ns", side->requests.span_ns);
	json_number(out, "requests", (s64)side->requests.count);
	json_number(out, "calls", (s64)side->calls.count);
	json_number(out, "lost", side->summary.lost);
	json_close(out);
}

static void write_finding(struct out *out, const struct finding_change *change)
{
	json_open(out, "finding_change");
	json_string(out, "kind", change->kind);
	json_string(out, "change", finding_change_word(change));
	json_string(out, "before", change->before ? change->before->summary : NULL);
	json_string(out, "after", change->after ? change->after->summary : NULL);
	json_close(out);
}

static void write_span(struct out *out, const char *key, struct span text)
{
	out_printf(out, ",\"%s\":", key);
	if (text.len)
		out_json_span(out, text);
	else
		out_string(out, "null");
}

static void write_mount(struct out *out, const struct mount_change *change)
{
	json_open(out, "mount_change");
	write_span(out, "mount", change->mount);
	write_span(out, "option", change->option);
	write_span(out, "before", change->before);
	write_span(out, "after", change->after);
	json_close(out);
}

static void write_change(struct out *out, const struct change *change)
{
	json_open(out, "change");
	json_string(out, "of", change->of_calls ? "calls" : "requests");
	stats_json_key(out, change->by, change->key);
	json_string(out, "measure", change->measure);
	json_string(out, "phase", change->phase);
	json_real(out, "before", change->before);
	json_real(out, "after", change->after);
	json_bool(out, "noise", change->is_noise);
	json_close(out);
}

void diff_write_json(const struct output_config *config, const struct diff *diff)
{
	struct out *out = config->out;

	write_side(out, "before", diff->before);
	write_side(out, "after", diff->after);
	for (unsigned int i = 0; diff_caveat(diff, i); i++) {
		json_open(out, "caveat");
		json_string(out, "text", diff_caveat(diff, i));
		json_close(out);
	}
	for (size_t i = 0; i < diff->nr_findings; i++)
		write_finding(out, &diff->findings[i]);
	for (size_t i = 0; i < diff->nr_mounts; i++)
		write_mount(out, &diff->mounts[i]);
	for (size_t i = 0; i < diff->nr_changes; i++)
		write_change(out, &diff->changes[i]);
}
