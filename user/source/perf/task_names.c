// SPDX-License-Identifier: GPL-2.0
#include "source/perf/task_names.h"

#include <fcntl.h>
#include <glob.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/span.h"

struct task_name {
	char name[PERF_COMM_SIZE];
	u64 exit_number; /* 0 while it lives */
};

void perf_task_rename(struct perf_tasks *tasks, s32 tid, struct span name)
{
	struct task_name *task = map_get(&tasks->by_tid, (u32)tid);

	if (!task && tasks->by_tid.count == PERF_MAX_TASKS)
		return;
	if (!task) {
		task = xcalloc(1, sizeof(*task));
		map_put(&tasks->by_tid, (u32)tid, task);
	}
	span_copy(task->name, sizeof(task->name), name);
	task->exit_number = 0;
}

void perf_task_fork(struct perf_tasks *tasks, s32 tid, s32 parent)
{
	const char *name;

	if (tid == parent)
		return;
	free(map_remove(&tasks->by_tid, (u32)tid));
	name = perf_task_name(tasks, parent);
	if (name)
		perf_task_rename(tasks, tid, span_of(name));
}

void perf_task_exit(struct perf_tasks *tasks, s32 tid)
{
	struct task_name *task = map_get(&tasks->by_tid, (u32)tid);
	const struct task_name *oldest;
	s32 *slot;

	if (!task)
		return;
	task->exit_number = ++tasks->nr_exits;
	slot = &tasks->exited[tasks->nr_exits % PERF_EXITS_KEPT];
	oldest = map_get(&tasks->by_tid, (u32)*slot);
	if (oldest && oldest->exit_number &&
	    oldest->exit_number + PERF_EXITS_KEPT == tasks->nr_exits)
		free(map_remove(&tasks->by_tid, (u32)*slot));
	*slot = tid;
}

const char *perf_task_name(const struct perf_tasks *tasks, s32 tid)
{
	const struct task_name *task = map_get(&tasks->by_tid, (u32)tid);

	return task && *task->name ? task->name : NULL;
}

/* /proc adds to a worker's name what it is working on; tracing does not. */
static struct span plain_name(struct span name)
{
	if (span_starts(name, "kworker/") && !span_starts(name, "kworker/R-")) {
		name = span_take(&name, '-');
		name = span_take(&name, '+');
	}
	return name;
}

static void read_comm(struct perf_tasks *tasks, const char *path)
{
	s64 tid = span_number(span_after(span_of(path), "/task/"));
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	char text[128];
	ssize_t len;

	if (fd < 0)
		return;
	len = read(fd, text, sizeof(text));
	if (len > 1 && tid > 0)
		perf_task_rename(tasks, (s32)tid, plain_name((struct span){ text, len - 1 }));
	close(fd);
}

void perf_tasks_read_proc(struct perf_tasks *tasks)
{
	glob_t found = { 0 };

	if (!glob("/proc/[0-9]*/task/[0-9]*/comm", GLOB_NOSORT, NULL, &found))
		for (size_t i = 0; i < found.gl_pathc; i++)
			read_comm(tasks, found.gl_pathv[i]);
	globfree(&found);
}

void perf_tasks_clear(struct perf_tasks *tasks)
{
	map_clear(&tasks->by_tid, free);
}
