/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's tracefs: finding it, and owning a private instance in it. */
#ifndef SOURCE_TRACEFS_H
#define SOURCE_TRACEFS_H

#include <sys/types.h>

#include "source/source.h"

struct tracefs_instance;

#define LOCKDOWN_FILE "/sys/kernel/security/lockdown"

/* Fails if the kernel's lockdown forbids tracing. */
int live_check_lockdown(struct error *err);

/* Where tracefs is mounted, if this process may use it. Never mounts it. */
const char *live_tracing_dir(struct error *err);
bool live_event_exists(const struct event_name *event);

/* Call @found for each of the kernel's events that event_matches() @glob. */
size_t live_events_matching(const char *glob,
			    void (*found)(void *context, const struct event_name *event),
			    void *context);

/* Whether the module has refused, or failed, to probe @target. @why is its reason. */
bool live_module_refuses(const char *target, struct error *why);

/* The same for sunrpc and rpcrdma, which all its events need. */
bool live_module_cannot_probe(struct error *why);

/* A NULL @instance is the top level. */
int live_event_switch(struct tracefs_instance *instance, const struct event_name *event, bool on,
		      struct error *err);

/* Add the formats of @config's events to @table, and describe this kernel in @info. */
int live_load_formats(struct format_table *table, const struct source_config *config,
		      struct error *err);
void live_describe(struct trace_info *info);

/* One more than the highest CPU number. Also allows as many open files as can be. */
s32 live_possible_cpus(void);
char *live_table(struct source *src, enum source_table which);

struct private_instance {
	struct tracefs_instance *handle;
	pid_t guard;
	int guard_pipe;
};

/* The instance starts with tracing off. It goes away however this process ends. */
int private_instance_create(struct private_instance *instance, struct error *err);
void private_instance_destroy(struct private_instance *instance);

#endif
