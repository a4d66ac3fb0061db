/* SPDX-License-Identifier: GPL-2.0 */
/* Task names as they change over a trace. A zeroed table is empty. */
#ifndef SOURCE_PERF_TASK_NAMES_H
#define SOURCE_PERF_TASK_NAMES_H

#include "util/map.h"

#define PERF_COMM_SIZE 16
#define PERF_IDLE_COMM "swapper"
#define PERF_MAX_TASKS (1U << 22)

/* A task fires events for a while after its exit record, so the latest to exit are kept. */
#define PERF_EXITS_KEPT 4096

struct perf_tasks {
	struct map by_tid;
	s32 exited[PERF_EXITS_KEPT];
	u64 nr_exits;
};

void perf_task_rename(struct perf_tasks *tasks, s32 tid, struct span name);
void perf_task_fork(struct perf_tasks *tasks, s32 tid, s32 parent);
void perf_task_exit(struct perf_tasks *tasks, s32 tid);

/* NULL if not known. */
const char *perf_task_name(const struct perf_tasks *tasks, s32 tid);

/* Add every thread that this machine is running. */
void perf_tasks_read_proc(struct perf_tasks *tasks);
void perf_tasks_clear(struct perf_tasks *tasks);

#endif
