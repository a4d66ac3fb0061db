// SPDX-License-Identifier: GPL-2.0
#include "output/host.h"

#include <fnmatch.h>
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

/* Options that most mounts have, or that only repeat an address. */
static bool is_usual_option(struct span option)
{
	static const char *const usual[] = {
		"rw",
		"relatime",
		"hard",
		"namlen=*",
		"port=*",
		"timeo=600",
		"retrans=2",
		"sec=sys",
		"*addr=*",
		"local_lock=none",
		"mount*=*",
		"?size=1048576",
		"fatal_neterrors=none",
	};
	char text[64];

	span_copy(text, sizeof(text), option);
	for (size_t i = 0; i < ARRAY_SIZE(usual); i++)
		if (!fnmatch(usual[i], text, 0))
			return true;
	return false;
}

static void write_mount(const struct output_config *config, const char *mount)
{
	struct mount_parts parts = mount_parts_of(mount);
	struct out *out = config->out;
	const char *before = " (";

	out_text(out, parts.export);
	out_string(out, " on ");
	out_text(out, parts.dir);
	while (parts.options.len) {
		struct span option = span_take(&parts.options, ',');

		if (!config->verbose && is_usual_option(option))
			continue;
		out_string(out, before);
		out_text(out, option);
		before = ",";
	}
	out_string(out, *before == ',' ? ")\n" : "\n");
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
	for (size_t i = 0; i < MIN(info->nr_mounts, MAX_TEXT_MOUNTS); i++)
		write_mount(config, info->mounts[i]);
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
