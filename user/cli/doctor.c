// SPDX-License-Identifier: GPL-2.0
/* trace-reader doctor: whether this machine can be traced, and what to do if not. */
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/live.h"
#include "decode/decode.h"
#include "source/bpf/bpf.h"
#include "source/tracefs.h"
#include "util/file.h"
#include "util/span.h"

#define BPF_PREFIX "bpf: "

enum verdict {
	VERDICT_OK,
	VERDICT_NOTE,
	VERDICT_FAILED,
};

static void PRINTF(3, 4) report(enum verdict verdict, const char *subject, const char *format, ...)
{
	static const char *const names[] = { "ok", "note", "FAILED" };
	va_list args;

	printf("%-7s %-12s ", names[verdict], subject);
	va_start(args, format);
	vprintf(format, args);
	va_end(args);
	putchar('\n');
}

static void check_lockdown(void)
{
	if (!file_has(LOCKDOWN_FILE, "[none]"))
		report(VERDICT_NOTE, "lockdown", "on: only signed modules load");
}

static bool check_tracefs(void)
{
	struct private_instance instance;
	struct error err = { 0 };
	const char *dir = live_tracing_dir(&err);

	if (!dir || private_instance_create(&instance, &err)) {
		report(VERDICT_FAILED, "tracefs", "%s", err.text);
		return false;
	}
	private_instance_destroy(&instance);
	report(VERDICT_OK, "tracefs", "%s; a private instance can be made", dir);
	return true;
}

/* Only a note if it fails, since tracefs may serve. */
static void check_bpf(void)
{
	struct error notice = { 0 }, err = { 0 };
	struct span text;

	source_check_bpf(&notice, &err);
	text = span_of(error_is_set(&err) ? err.text : notice.text);
	if (text.len)
		report(VERDICT_NOTE, "BPF", "%s",
		       span_starts(text, BPF_PREFIX) ? text.ptr + strlen(BPF_PREFIX) : text.ptr);
	else
		report(VERDICT_OK, "BPF", "--source bpf gives op and conn without the module");
}

static bool check_group(unsigned int group)
{
	size_t count, found = 0;
	struct event_name *events = group_events(group, &count);
	bool usable = live_has_group(group);
	char subject[32];

	for (size_t i = 0; i < count; i++)
		found += live_event_exists(&events[i]);
	free(events);
	snprintf(subject, sizeof(subject), "group %s", group_name(group));
	if (usable)
		report(VERDICT_OK, subject, "%zu events", found);
	else
		report(VERDICT_NOTE, subject, "its module is not loaded; run: %s",
		       live_group_remedy(group));
	return usable;
}

static void check_mounts(void)
{
	FILE *file = setmntent("/proc/self/mounts", "re");
	int mounts = 0, over_rdma = 0;
	struct mntent *mount;

	while (file && (mount = getmntent(file))) {
		if (strcmp(mount->mnt_type, "nfs") != 0 && strcmp(mount->mnt_type, "nfs4") != 0)
			continue;
		mounts++;
		over_rdma += !!strstr(mount->mnt_opts, ",proto=rdma");
	}
	if (file)
		endmntent(file);
	if (mounts)
		report(VERDICT_OK, "NFS mounts", "%d, of which %d over RDMA", mounts, over_rdma);
	else
		report(VERDICT_NOTE, "NFS mounts", "none, so there will be no requests to see");
}

static int run(const struct options *options)
{
	struct trace_info info = { 0 };
	unsigned int usable = 0;

	if (options->nr_args)
		return usage_error("doctor takes no arguments");
	live_describe(&info);
	report(VERDICT_OK, "kernel", "%s", info.kernel);
	check_lockdown();
	check_mounts();
	check_bpf();
	if (!check_tracefs())
		return STATUS_FAILED;
	for (unsigned int group = GROUP_OP; group <= GROUP_SERVER; group <<= 1)
		usable |= check_group(group) ? group : 0;
	if (usable & (GROUP_OP | GROUP_RPC))
		return STATUS_DONE;
	report(VERDICT_FAILED, "events", "timelines need the op or the rpc group");
	return STATUS_FAILED;
}

const struct command doctor_command = {
	.name = "doctor",
	.args = "",
	.purpose = "check that this machine can be traced",
	.run = run,
};
