// SPDX-License-Identifier: GPL-2.0
#include "source/tracefs.h"

#include <errno.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <tracefs.h>
#include <unistd.h>

#include "source/traced_host.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/span.h"

int live_check_lockdown(struct error *err)
{
	if (file_has(LOCKDOWN_FILE, "[confidentiality]") <= 0)
		return 0;
	return fail(err, "lockdown=confidentiality forbids tracing; boot with lockdown=integrity");
}

const char *live_tracing_dir(struct error *err)
{
	/* libtracefs allocates the name anew each time. */
	static const char *dir;

	if (live_check_lockdown(err))
		return NULL;

	/* Failures are reported here, once. */
	tracefs_set_loglevel(TEP_LOG_NONE);
	if (!dir && tracefs_tracing_dir_is_mounted(false, &dir) != 1) {
		error_set(err, "tracefs is not mounted; run: %s",
			  "sudo mount -t tracefs tracefs /sys/kernel/tracing");
		return NULL;
	}
	if (access(dir, R_OK | W_OK | X_OK)) {
		if (errno == EROFS)
			error_set(err, "%s is read-only; run: sudo mount -o remount,rw %s", dir,
				  dir);
		else
			error_set(err, "%s: %s; tracing needs root: run sudo trace-reader", dir,
				  errno == EACCES ? "permission denied" : strerror(errno));
		return NULL;
	}
	return dir;
}

bool live_event_exists(const struct event_name *event)
{
	return tracefs_event_file_exists(NULL, event->system, event->name, "format");
}

size_t live_events_matching(const char *glob,
			    void (*found)(void *context, const struct event_name *event),
			    void *context)
{
	char **systems = tracefs_event_systems(NULL);
	size_t count = 0;

	for (char **system = systems; system && *system; system++) {
		char **names = tracefs_system_events(NULL, *system);

		for (char **name = names; name && *name; name++) {
			if (!event_matches(glob, *system, *name))
				continue;
			found(context, &(struct event_name){ .system = *system, .name = *name });
			count++;
		}
		tracefs_list_free(names);
	}
	tracefs_list_free(systems);
	return count;
}

bool live_module_refuses(const char *target, struct error *why)
{
	char line[512];
	FILE *file;

	snprintf(line, sizeof(line), "/sys/module/xprt_trace/status/%s", target);
	file = fopen(line, "re");
	if (!file)
		return false;
	if (fgets(line, sizeof(line), file) &&
	    (span_starts(span_of(line), "refused") || span_starts(span_of(line), "failed")))
		error_set(why, "the xprt_trace module cannot probe %s: %.*s", target,
			  (int)strcspn(line, "\n"), line);
	fclose(file);
	return error_is_set(why);
}

bool live_module_cannot_probe(struct error *why)
{
	return live_module_refuses("sunrpc", why) || live_module_refuses("rpcrdma", why);
}

int live_event_switch(struct tracefs_instance *instance, const struct event_name *event, bool on,
		      struct error *err)
{
	struct error why = { 0 };
	int error;

	if (tracefs_event_file_write(instance, event->system, event->name, "enable",
				     on ? "1" : "0") >= 0)
		return 0;
	error = errno;
	if (on && span_starts(span_of(event->system), "xprt_") && live_module_cannot_probe(&why))
		return fail(err, "%s; for the kernel's stock events, use --group rpc,rdma,nfs",
			    why.text);
	return fail(err, "cannot %s %s:%s: %s; for the reason, run: sudo dmesg | tail",
		    on ? "enable" : "disable", event->system, event->name, strerror(error));
}

int live_load_formats(struct format_table *table, const struct source_config *config,
		      struct error *err)
{
	for (size_t i = 0; i < config->nr_events; i++) {
		const struct event_name *event = &config->events[i];
		char *text = tracefs_event_file_read(NULL, event->system, event->name, "format",
						     NULL);
		bool added = text && format_table_add(table, event->system, span_of(text));

		free(text);
		if (!added)
			return fail(err, "cannot read the format of %s:%s", event->system,
				    event->name);
	}
	return 0;
}

void live_describe(struct trace_info *info)
{
	struct utsname names;

	info->live = true;
	trace_info_set_clock(info, span_of("mono"));
	traced_host_read_live(info);
	if (uname(&names))
		return;
	span_copy(info->kernel, sizeof(info->kernel), span_of(names.release));
	span_copy(info->host, sizeof(info->host), span_of(names.nodename));
}

s32 live_possible_cpus(void)
{
	FILE *file = fopen("/sys/devices/system/cpu/possible", "re");
	s64 count = sysconf(_SC_NPROCESSORS_CONF);
	struct rlimit files;
	char list[4096];

	if (!getrlimit(RLIMIT_NOFILE, &files)) {
		files.rlim_cur = files.rlim_max;
		setrlimit(RLIMIT_NOFILE, &files);
	}
	if (file && fgets(list, sizeof(list), file)) {
		char *rest = list;
		char *number;

		while ((number = strsep(&rest, ",-")))
			count = MAX(count, span_number(span_of(number)) + 1);
	}
	if (file)
		fclose(file);
	return (s32)MIN(count, SOURCE_MAX_CPUS);
}

char *live_table(struct source *src UNUSED, enum source_table which)
{
	char *text = NULL;
	size_t size = 0;
	FILE *file;

	if (which == SOURCE_PRINTK_FORMATS)
		return tracefs_instance_file_read(NULL, "printk_formats", NULL);
	file = fopen("/proc/kallsyms", "re");
	if (!file)
		return NULL;
	if (getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = NULL;
	}
	fclose(file);
	return text;
}
