// SPDX-License-Identifier: GPL-2.0
#include "output/host.h"

#include <time.h>

#include "output/json_writer.h"
#include "output/style.h"
#include "source/traced_host.h"
#include "util/span.h"

#define MAX_TEXT_MOUNTS 8

/* Nanoseconds since the Unix epoch, or NONE. */
static s64 start_wall(const struct trace_info *info)
{
	s64 wall = info->has_wall && info->timed ? info->base_ns + info->wall_offset_ns : NONE;

	return wall < 0 ? NONE : wall;
}

struct short_text format_start_date(const struct trace_info *info)
{
	time_t seconds = start_wall(info) / NS_PER_S;
	struct short_text date = { "" };
	struct tm parts;

	if (start_wall(info) != NONE && localtime_r(&seconds, &parts))
		strftime(date.text, sizeof(date.text), "%F %T %Z", &parts);
	return date;
}

void use_time_of_day(const struct trace_info *info)
{
	show_time_of_day(start_wall(info) == NONE ? NONE : info->wall_offset_ns);
}

void text_write_host(const struct output_config *config, const struct trace_info *info)
{
	struct out *out = config->out;

	use_time_of_day(info);
	if (start_wall(info) == NONE)
		return;
	style_set(config, STYLE_FAINT);
	out_string(out, *info->host ? "host " : "trace");
	out_text(out, span_of(info->host));
	out_printf(out, ", from %s\n", format_start_date(info).text);
	for (size_t i = 0; i < MIN(info->nr_mounts, MAX_TEXT_MOUNTS); i++) {
		out_text(out, span_of(info->mounts[i]));
		out_char(out, '\n');
	}
	if (info->nr_mounts > MAX_TEXT_MOUNTS)
		out_printf(out, "and %zu more mounts, which --format json lists\n",
			   info->nr_mounts - MAX_TEXT_MOUNTS);
	style_set(config, STYLE_PLAIN);
	out_char(out, '\n');
}

static void json_write_wall(struct out *out, s64 wall)
{
	time_t seconds = wall / NS_PER_S;
	struct tm parts;
	char date[32];

	json_key(out, "base_wall");
	if (wall != NONE && gmtime_r(&seconds, &parts) &&
	    strftime(date, sizeof(date), "%FT%T", &parts))
		out_printf(out, "\"%s.%06dZ\"", date, (int)(wall % NS_PER_S / NS_PER_US));
	else
		out_string(out, "null");
}

void json_write_host(struct out *out, const struct trace_info *info)
{
	json_write_wall(out, start_wall(info));
	json_string(out, "host", *info->host ? info->host : NULL);
	json_key(out, "mounts");
	for (size_t i = 0; i < info->nr_mounts; i++) {
		struct mount_parts parts = mount_parts_of(info->mounts[i]);

		out_string(out, i ? ",{\"export\":" : "[{\"export\":");
		out_json_span(out, parts.export);
		json_key(out, "mount");
		out_json_span(out, parts.dir);
		json_key(out, "options");
		out_json_span(out, parts.options);
		out_char(out, '}');
	}
	out_string(out, info->nr_mounts ? "]" : "null");
}
