// SPDX-License-Identifier: GPL-2.0
/*
 * A private tracefs instance. A process that is killed or crashes cannot
 * remove its own, so a guard process waits for it to end and does that. If
 * both die, the next run clears what they left.
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <tracefs.h>
#include <unistd.h>

#include "source/tracefs.h"
#include "util/span.h"

#define PREFIX "xprt-trace-"

/* A dying process may close its end of the pipe before the instance's files. */
#define REMOVE_TRIES 100
#define REMOVE_PAUSE_US 20000

static void remove_named(const char *name, int tries)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/instances/%s", tracefs_tracing_dir(), name);
	while (rmdir(path) && errno == EBUSY && --tries)
		usleep(REMOVE_PAUSE_US);
}

static bool is_suffix(const char *text)
{
	return !*text || (*text == '.' && text[1] && !text[1 + strspn(text + 1, "0123456789")]);
}

/*
 * An owner in another pid namespace looks dead from here, but it has the
 * instance's files open, and then the kernel refuses the removal.
 */
static int remove_if_stale(const char *name, void *context UNUSED)
{
	char expected[64];
	size_t len;
	s64 pid = span_number(span_after(span_of(name), PREFIX));

	len = snprintf(expected, sizeof(expected), PREFIX "%lld", (long long)pid);
	if (pid <= 0 || strncmp(name, expected, len) != 0 || !is_suffix(name + len))
		return 0;
	if (pid == getpid() || (kill((pid_t)pid, 0) && errno == ESRCH))
		remove_named(name, 1);
	return 0;
}

static void __attribute__((noreturn)) guard(int pipe_fd, const char *name)
{
	sigset_t all;
	char byte;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	setsid();
	prctl(PR_SET_NAME, "xprt-trace-gc");
	dup2(pipe_fd, STDIN_FILENO);
	closefrom(STDOUT_FILENO);

	/* Nothing is ever written: the read ends when the owner's end closes. */
	if (!read(STDIN_FILENO, &byte, 1))
		remove_named(name, REMOVE_TRIES);
	_exit(0);
}

static int start_guard(struct private_instance *instance, const char *name)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return -1;
	instance->guard = fork();
	if (!instance->guard)
		guard(ends[0], name);
	close(ends[0]);
	instance->guard_pipe = ends[1];
	if (instance->guard > 0)
		return 0;
	close(ends[1]);
	return -1;
}

static void stop_guard(struct private_instance *instance)
{
	if (instance->guard <= 0)
		return;
	close(instance->guard_pipe);
	TEMP_FAILURE_RETRY(waitpid(instance->guard, NULL, 0));
	instance->guard = 0;
}

int private_instance_create(struct private_instance *instance, struct error *err)
{
	char name[64];

	*instance = (struct private_instance){ 0 };
	tracefs_instances_walk(remove_if_stale, NULL);
	snprintf(name, sizeof(name), PREFIX "%d", getpid());

	/* A process can have several, and its pid can be in use in another namespace. */
	for (int i = 1; tracefs_instance_exists(name); i++)
		snprintf(name, sizeof(name), PREFIX "%d.%d", getpid(), i);
	if (start_guard(instance, name))
		return fail(err, "cannot start a process: %s", strerror(errno));

	instance->handle = tracefs_instance_create(name);
	if (instance->handle && !tracefs_trace_off(instance->handle))
		return 0;
	error_set(err, "cannot create a tracefs instance: %s%s", strerror(errno),
		  geteuid() ? "; tracing needs root: run sudo trace-reader" : "");
	private_instance_destroy(instance);
	return -1;
}

void private_instance_destroy(struct private_instance *instance)
{
	/* Freeing the handle closes its files; the guard then removes the instance. */
	if (instance->handle)
		tracefs_instance_free(instance->handle);
	instance->handle = NULL;
	stop_guard(instance);
}
