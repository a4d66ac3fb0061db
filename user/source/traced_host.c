// SPDX-License-Identifier: GPL-2.0
#include "source/traced_host.h"

#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>

#include "util/clock.h"
#include "util/intern.h"
#include "util/span.h"

/* Times up to this year, counted from 1900, fit into TIME_MAX. */
#define LAST_YEAR 215

struct mount_parts mount_parts_of(const char *mount)
{
	const char *on = strstr(mount, " on /");
	const char *options = on ? strrchr(on, '(') : NULL;

	if (!options || options < on + strlen(" on / "))
		return (struct mount_parts){ span_of(mount), span_of(""), span_of("") };
	return (struct mount_parts){
		.export = { mount, on - mount },
		.dir = { on + 4, options - 1 - (on + 4) },
		.options = { options + 1, strcspn(options + 1, ")") },
	};
}

static void add_mount(struct trace_info *info, struct span text)
{
	const char *mount = intern_long(text);

	if (mount && info->nr_mounts < TRACE_MAX_MOUNTS)
		info->mounts[info->nr_mounts++] = mount;
}

/* Reading /proc/self/mounts cannot hang on a server. */
void traced_host_read_live(struct trace_info *info)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	struct timespec now;
	char text[2048];

	clock_gettime(CLOCK_REALTIME, &now);
	info->wall_offset_ns = now.tv_sec * NS_PER_S + now.tv_nsec - monotonic_ns();
	info->has_wall = true;
	while (mounts && (mount = getmntent(mounts))) {
		if (strcmp(mount->mnt_type, "nfs") != 0 && strcmp(mount->mnt_type, "nfs4") != 0)
			continue;
		snprintf(text, sizeof(text), "%s on %s (%s)", mount->mnt_fsname, mount->mnt_dir,
			 mount->mnt_opts);
		add_mount(info, span_of(text));
	}
	if (mounts)
		endmntent(mounts);
}

/* "2026-12-25T18:08:48.202541Z" is the time of day at @ts. */
static void read_start(struct trace_info *info, struct span text, s64 ts)
{
	struct tm parts = { 0 };
	const char *rest;
	char date[40];
	s64 us;

	span_copy(date, sizeof(date), text);
	rest = strptime(date, "%Y-%m-%dT%H:%M:%S.", &parts);
	us = rest ? span_number(span_of(rest)) : NONE;
	if (us == NONE || parts.tm_year < 70 || parts.tm_year > LAST_YEAR)
		return;
	info->wall_offset_ns = timegm(&parts) * NS_PER_S + us * NS_PER_US - ts;
	info->has_wall = true;
}

void traced_host_read_note(struct trace_info *info, const struct event *ev)
{
	const struct field *field;
	struct span text;

	if (strcmp(ev->type->name, "xprt_record_note") != 0)
		return;
	field = event_type_field(ev->type, "text");
	text = field ? field_string(field, ev) : span_of("");
	if (span_starts(text, "start: "))
		read_start(info, span_after(text, ": "), ev->ts);
	else if (span_starts(text, "mount: "))
		add_mount(info, span_after(text, ": "));
}
