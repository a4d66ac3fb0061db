// SPDX-License-Identifier: GPL-2.0
#include "source/listing/look.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/mount.h>
#include <poll.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "source/kernel_tasks.h"
#include "source/listing/listing.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"
#include "util/map.h"

#define DEBUGFS "/sys/kernel/debug"

/* Tracing is on meanwhile, and nothing empties its buffers. */
#define PATIENCE_NS (2 * NS_PER_S)

/* Where debugfs is not mounted, a mount that no one else can see will do. */
static int open_debugfs(void)
{
	int context, root = -1;

	if (!access(DEBUGFS "/sunrpc", F_OK))
		return open(DEBUGFS, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	context = (int)syscall(SYS_fsopen, "debugfs", FSOPEN_CLOEXEC);
	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = (int)syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY);
	close(context);
	return root;
}

static struct listed_set read_tasks(void)
{
	struct listed_set tasks = { 0 };
	int root = open_debugfs();
	struct span text;

	if (root < 0)
		return tasks;
	text = task_list_read_directory(root, "sunrpc");
	close(root);
	task_list_parse(text, &tasks);
	free((char *)text.ptr);
	return tasks;
}

enum task_presence kernel_task_presence(s64 client, s64 task, s64 xid)
{
	int root = client == NONE || task == NONE ? -1 : open_debugfs();
	enum task_presence presence = TASK_PRESENCE_UNKNOWN;
	struct listed_set tasks = { 0 };
	struct span text;
	char path[64];

	if (root < 0)
		return presence;
	if (!faccessat(root, "sunrpc/rpc_clnt", X_OK, 0))
		presence = TASK_ABSENT;
	snprintf(path, sizeof(path), "sunrpc/rpc_clnt/%x/tasks", (u32)client);
	text = file_read_at(root, path);
	close(root);
	task_list_parse(text, &tasks);
	for (size_t i = 0; i < tasks.count; i++)
		if (tasks.at[i].task.task_id == task &&
		    (xid == NONE || tasks.at[i].task.xid == xid))
			presence = TASK_PRESENT;
	free((char *)text.ptr);
	free(tasks.at);
	return presence;
}

static u64 key_of(const struct listed_task *task)
{
	return (u64)(u32)task->client_id << 32 | task->task_id;
}

/*
 * A task that is listed both before and after @look->ts was open at that time. One
 * that waits in a queue has not ended either, so the trace will show its end.
 */
static void look_at_tasks(struct look *look)
{
	struct listed_set before = read_tasks(), after = { 0 };
	struct map seen = { 0 };

	look->ts = monotonic_ns();
	if (before.count)
		after = read_tasks();
	for (size_t i = 0; i < before.count; i++)
		map_put(&seen, key_of(&before.at[i].task), look);
	for (size_t i = 0; i < after.count; i++)
		if (*after.at[i].task.q_name && map_remove(&seen, key_of(&after.at[i].task)))
			*APPEND(look->open.at, look->open.count) = after.at[i];
	map_clear(&seen, NULL);
	free(before.at);
	free(after.at);
}

/* False unless the writer has finished in time. A record is small, so each is written whole. */
static bool read_records(int fd, struct listed_set *found)
{
	struct pollfd pipe = { .fd = fd, .events = POLLIN };
	s64 deadline = monotonic_ns() + PATIENCE_NS;
	struct listed record;

	while (TEMP_FAILURE_RETRY(
		       poll(&pipe, 1, (int)(MAX(deadline - monotonic_ns(), 0) / NS_PER_MS))) > 0) {
		if (read(fd, &record, sizeof(record)) != sizeof(record))
			return true;
		*APPEND(found->at, found->count) = record;
	}
	return false;
}

/* A hung thread can hold the lock that its stack needs, or nfsd's. So a child process asks. */
static struct listed_set ask_in_child(void (*list)(int fd))
{
	struct listed_set found = { 0 };
	int ends[2];
	pid_t child;

	if (pipe2(ends, O_CLOEXEC))
		return found;
	child = fork();
	if (!child) {
		dup2(ends[1], STDOUT_FILENO);
		closefrom(STDERR_FILENO);
		list(STDOUT_FILENO);
		_exit(0);
	}
	close(ends[1]);
	if (child > 0 && read_records(ends[0], &found))
		TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
	else if (child > 0)
		kill(child, SIGKILL);
	close(ends[0]);
	return found;
}

static size_t count_busy_nfsds(const struct listed_set *threads)
{
	size_t count = 0;

	for (size_t i = 0; i < threads->count; i++)
		count += !strcmp(threads->at[i].thread.op, "serve");
	return count;
}

static void look_at_calls(struct look *look, s64 base_ns)
{
	struct listed_set calls = ask_in_child(list_calls);

	for (struct listed *at = calls.at; at && at < calls.at + calls.count; at++) {
		at->call.age_ns += look->ts;
		if (look->ts - at->call.age_ns < base_ns)
			*APPEND(look->open.at, look->open.count) = *at;
	}
	free(calls.at);
}

void look_at_kernel(struct look *look, unsigned int what, s64 base_ns)
{
	*look = (struct look){ .ts = monotonic_ns() };
	if (what & LIST_TASKS)
		look_at_tasks(look);
	if (what & (LIST_THREADS | LIST_CALLS))
		look->threads = ask_in_child(list_threads);
	look->threads_ts = monotonic_ns();

	/* Some kernels go on listing a call that the reply cache has answered. */
	if (what & LIST_CALLS && count_busy_nfsds(&look->threads))
		look_at_calls(look, base_ns);
	if (!(what & LIST_THREADS))
		look->threads.count = 0;
}
