// SPDX-License-Identifier: GPL-2.0
/* trace-reader doctor: which sources of events work on this host, and why the others do not. */
#include <inttypes.h>
#include <mntent.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/kernel_modules.h"
#include "cli/live.h"
#include "decode/decode.h"
#include "source/bpf/bpf.h"
#include "source/tracefs.h"
#include "util/file.h"
#include "util/span.h"

#define BPF_PREFIX "bpf: "
#define PERF_TRIAL_KB 64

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

static void check_nfs_module(const char *module)
{
	switch (module_state(module)) {
	case MODULE_STOCK:
		report(VERDICT_OK, module, "the kernel's own");
		break;
	case MODULE_REPLACED:
		report(VERDICT_NOTE, module, "a replacement, built apart from the kernel");
		break;
	case MODULE_STUB:
		report(VERDICT_NOTE, module, "an empty stub, built apart from the kernel");
		break;
	case MODULE_ABSENT:
		report(VERDICT_NOTE, module, "not loaded");
		break;
	}
}

/* A source that fails is only a note, because another may serve. Returns whether it works. */
static bool report_source(const char *subject, const struct error *err, const char *use)
{
	struct span text = span_of(err->text);

	if (!text.len)
		report(VERDICT_OK, subject, "%s", use);
	else
		report(VERDICT_NOTE, subject, "%s",
		       span_starts(text, BPF_PREFIX) ? text.ptr + strlen(BPF_PREFIX) : text.ptr);
	return !text.len;
}

static bool check_bpf(void)
{
	struct error notice = { 0 }, err = { 0 };
	bool works = !source_check_bpf(&notice, &err);

	report_source("BPF", works ? &notice : &err,
		      "--source bpf gives op and conn without the module");
	return works;
}

/* Those of @groups' events that the kernel has, for the caller to free. */
static struct event_name *existing_events(unsigned int groups, size_t *count)
{
	size_t total;
	struct event_name *events = group_events(groups, &total);

	*count = 0;
	for (size_t i = 0; i < total; i++)
		if (live_event_exists(&events[i]))
			events[(*count)++] = events[i];
	return events;
}

/* Only an attempt shows whether the kernel can attach what the events need. */
static void try_enabling(struct private_instance *instance, unsigned int groups, struct error *err)
{
	size_t count;
	struct event_name *events = existing_events(groups, &count);

	for (size_t i = 0; i < count && !error_is_set(err); i++)
		live_event_switch(instance->handle, &events[i], true, err);
	free(events);
}

static bool check_module(struct private_instance *instance)
{
	struct error err = { 0 }, from_enabling = { 0 };
	u64 missed = xprt_trace_missed_calls();

	if (live_has_group(GROUP_OP))
		try_enabling(instance, GROUPS_OF_MODULE, &from_enabling);
	else
		error_set(&err, "%s", why_group_is_absent(GROUP_OP));

	/* The first cause is kept, and the module's own words say more than an errno. */
	live_module_cannot_probe(&err);
	error_set(&err, "%s", from_enabling.text);
	if (!file_has(KPROBES_SWITCH, "1"))
		error_set(&err, KPROBES_ARE_OFF);
	if (missed && !error_is_set(&err)) {
		report(VERDICT_NOTE, "module",
		       "works, but its probes have missed %" PRIu64 " calls since it was loaded; "
		       "a trace shows those as lost events",
		       missed);
		return true;
	}
	return report_source("module", &err, "gives op and conn, and is the default");
}

static bool check_stock_events(void)
{
	struct error err = { 0 };

	if (!live_has_group(GROUP_RPC))
		error_set(&err, "%s", why_group_is_absent(GROUP_RPC));
	return report_source("stock events", &err,
			     "--group rpc gives timelines without the module");
}

static void *bind_nothing(void *context UNUSED, const struct event_type *type UNUSED)
{
	return NULL;
}

/* perf reads the same events as ftrace, so one of a group that works is enough to try. */
static void check_perf(unsigned int group)
{
	struct source_config config = { .binder.bind = bind_nothing, .buffer_kb = PERF_TRIAL_KB };
	struct event_name *events = existing_events(group, &config.nr_events);
	struct error err = { 0 };
	struct source *src;

	config.events = events;
	config.nr_events = MIN(config.nr_events, 1);
	src = source_open_perf(&config, &err);
	if (src)
		source_close(src);
	free(events);
	report_source("perf", &err, "--source perf reads the same events as ftrace");
}

static void check_group(unsigned int group)
{
	char subject[32];
	size_t count;

	free(existing_events(group, &count));
	snprintf(subject, sizeof(subject), "group %s", group_name(group));
	if (live_has_group(group))
		report(VERDICT_OK, subject, "%zu events", count);
	else
		report(VERDICT_NOTE, subject, "no events: %s", why_group_is_absent(group));
}

/* The sources that need tracefs. Returns whether one of them works. */
static bool check_tracefs(bool has_bpf)
{
	struct private_instance instance;
	struct error err = { 0 };
	const char *dir = live_tracing_dir(&err);
	bool has_module, has_stock;

	if (!dir || private_instance_create(&instance, &err)) {
		report(has_bpf ? VERDICT_NOTE : VERDICT_FAILED, "tracefs", "%s", err.text);
		report(VERDICT_NOTE, "sources", "the module, stock events and perf need tracefs");
		return false;
	}
	report(VERDICT_OK, "tracefs", "%s; a private instance can be made", dir);
	has_module = check_module(&instance);
	private_instance_destroy(&instance);
	has_stock = check_stock_events();
	if (has_module || has_stock)
		check_perf(has_stock ? GROUP_RPC : GROUP_OP);
	else
		report(VERDICT_NOTE, "perf", "needs the module or the stock events");

	/* check_module() has spoken for the module's groups, unless they work. */
	for (unsigned int group = 1; group & GROUP_ALL; group <<= 1)
		if (has_module || !(group & GROUPS_OF_MODULE))
			check_group(group);
	return has_module || has_stock;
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
	bool has_bpf;

	if (options->nr_args)
		return usage_error("doctor takes no arguments");
	live_describe(&info);
	report(VERDICT_OK, "kernel", "%s", info.kernel);
	check_lockdown();
	check_mounts();
	check_nfs_module("sunrpc");
	check_nfs_module("rpcrdma");
	has_bpf = check_bpf();
	if (check_tracefs(has_bpf) || has_bpf)
		return STATUS_DONE;
	report(VERDICT_FAILED, "events", "timelines need the module, BPF or the stock events");
	return STATUS_FAILED;
}

const struct command doctor_command = {
	.name = "doctor",
	.args = "",
	.purpose = "check that this machine can be traced",
	.run = run,
};
