// SPDX-License-Identifier: GPL-2.0
#include "cli/job.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/signals.h"
#include "cli/user.h"
#include "util/clock.h"
#include "util/span.h"
#include "util/units.h"

#define STATUS_CANNOT_RUN 126
#define STATUS_NOT_FOUND 127
#define STATUS_SIGNAL 128

/* Fields of /proc/PID/stat. */
enum {
	STAT_STATE = 3,
	STAT_UTIME = 14,
	STAT_STIME = 15,
	STAT_CUTIME = 16,
	STAT_CSTIME = 17,
	STAT_THREADS = 20,
	STAT_EXIT_CODE = 52,
	NR_STAT_FIELDS,
};

static void job_init(struct job *job)
{
	*job = (struct job){
		.wait_status = NONE, .user_ns = NONE, .system_ns = NONE, .peak_bytes = NONE
	};
}

/* In the child. A successful exec closes the socket @line; a failed one sends errno back. */
static void __attribute__((noreturn)) run_when_told(int line, char **argv, const struct user *user)
{
	char go;
	int error;

	if (TEMP_FAILURE_RETRY(read(line, &go, 1)) == 1) {
		if (!user || !user_become(user))
			execvp(argv[0], argv);
		error = errno;
		send(line, &error, sizeof(error), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_FOUND);
}

static int fork_child(struct job *job, char **argv, const struct user *user, struct error *err)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return fail(err, "cannot start a process: %s", strerror(errno));
	job->pid = fork();
	if (job->pid < 0)
		error_set(err, "cannot start a process: %s", strerror(errno));
	if (!job->pid) {
		close(ends[0]);
		run_when_told(ends[1], argv, user);
	}
	close(ends[1]);
	job->fd = ends[0];
	job->is_child = job->pid > 0;
	span_copy(job->name, sizeof(job->name), span_of(argv[0]));
	return job->is_child ? 0 : -1;
}

int job_prepare(struct job *job, char **argv, const char *user_name, struct error *err)
{
	struct user user = { 0 };
	int result;

	job_init(job);
	if (user_name && user_find(&user, user_name, err))
		return -1;
	result = fork_child(job, argv, user_name ? &user : NULL, err);
	user_free(&user);
	return result;
}

static struct span read_proc(const struct job *job, const char *name, char *text, size_t size)
{
	int fd = openat(job->fd, name, O_RDONLY | O_CLOEXEC);
	ssize_t len = fd < 0 ? 0 : read(fd, text, size);

	if (fd >= 0)
		close(fd);
	return (struct span){ text, MAX(len, 0) };
}

static s64 number_in(struct span text)
{
	char digits[32];

	span_copy(digits, sizeof(digits), text);
	return strtoll(digits, NULL, 10);
}

/* Only its parent can wait for a process. Others see what /proc shows until that has. */
static void look_at_process(struct job *job)
{
	s64 tick = NS_PER_S / sysconf(_SC_CLK_TCK);
	s64 fields[NR_STAT_FIELDS] = { 0 };
	char text[8192];
	struct span rest = read_proc(job, "stat", text, sizeof(text));
	const char *name_end = memrchr(rest.ptr, ')', rest.len);
	bool is_zombie;

	job->has_ended = !name_end;
	if (!name_end)
		return;
	rest = span_from(rest, MIN(rest.len, (size_t)(name_end + 2 - rest.ptr)));
	is_zombie = span_starts(rest, "Z");
	for (int i = STAT_STATE; i < NR_STAT_FIELDS; i++)
		fields[i] = number_in(span_take(&rest, ' '));
	job->user_ns = (fields[STAT_UTIME] + fields[STAT_CUTIME]) * tick;
	job->system_ns = (fields[STAT_STIME] + fields[STAT_CSTIME]) * tick;

	/* The first thread can end before the others. */
	job->has_ended = is_zombie && fields[STAT_THREADS] <= 1;
	if (job->has_ended)
		job->wait_status = fields[STAT_EXIT_CODE];
	rest = span_after(read_proc(job, "status", text, sizeof(text)), "VmHWM:");
	if (rest.ptr)
		job->peak_bytes = MAX(job->peak_bytes, number_in(rest) << 10);
}

int job_attach(struct job *job, pid_t pid, struct error *err)
{
	char text[sizeof(job->name) / 2];
	struct span name;

	job_init(job);
	snprintf(text, sizeof(text), "/proc/%d", pid);
	job->fd = open(text, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (job->fd < 0)
		return fail(err, "--pid %d: %s", pid,
			    errno == ENOENT ? "there is no such process" : strerror(errno));
	name = read_proc(job, "comm", text, sizeof(text));
	name = span_take(&name, '\n');
	snprintf(job->name, sizeof(job->name), "%.*s[%d]", (int)name.len, name.ptr, pid);
	job->pid = pid;
	if (!job_has_ended(job))
		return 0;
	job_cancel(job);
	return fail(err, "--pid %d: the process has already ended", pid);
}

static s64 timeval_ns(struct timeval time)
{
	return time.tv_sec * NS_PER_S + time.tv_usec * NS_PER_US;
}

static void reap(struct job *job, int flags)
{
	struct rusage usage;
	int status;
	pid_t reaped = TEMP_FAILURE_RETRY(wait4(job->pid, &status, flags, &usage));

	job->has_ended = reaped;
	if (reaped <= 0)
		return;
	signals_forget_command();
	job->wait_status = status;
	job->user_ns = timeval_ns(usage.ru_utime);
	job->system_ns = timeval_ns(usage.ru_stime);
	job->peak_bytes = (s64)usage.ru_maxrss << 10;
}

bool job_start(struct job *job)
{
	job->started_at = monotonic_ns();
	if (!job->is_child)
		return true;
	send(job->fd, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(job->fd, &job->start_error, sizeof(int))) != sizeof(int))
		job->start_error = 0;
	close(job->fd);
	return !job->start_error;
}

void job_cancel(struct job *job)
{
	if (job->pid)
		close(job->fd);
	if (job->is_child)
		reap(job, 0);
}

static void check(struct job *job, int wait_flags)
{
	if (!job->pid || job->has_ended)
		return;
	if (job->is_child)
		reap(job, wait_flags);
	else
		look_at_process(job);

	/* Prefer the time of SIGCHLD: the recorder may have been busy since it came. */
	job->ended_at = signals_command_ended_at();
	if (job->ended_at == NONE)
		job->ended_at = monotonic_ns();
}

bool job_has_ended(struct job *job)
{
	check(job, WNOHANG);
	return job->has_ended;
}

static void describe_end(const struct job *job, char *text, size_t size)
{
	int status = (int)job->wait_status;
	const char *signal = WIFSIGNALED(status) ? sigabbrev_np(WTERMSIG(status)) : NULL;

	if (!job->has_ended)
		snprintf(text, size, "is still running");
	else if (job->wait_status == NONE)
		snprintf(text, size, "ended (only its parent was told how)");
	else if (WIFEXITED(status))
		snprintf(text, size, "exited with status %d", WEXITSTATUS(status));
	else
		snprintf(text, size, "was killed by signal %d (SIG%s%s)", WTERMSIG(status),
			 signal ? signal : "RT", WCOREDUMP(status) ? ", core dumped" : "");
}

static void report(const struct job *job)
{
	const char *bound = job->is_child ? "" : "at least ";
	char end[80];

	describe_end(job, end, sizeof(end));
	message("%s %s after %s", job->name, end, DURATION(job->ended_at - job->started_at));
	if (job->user_ns != NONE)
		message("CPU time %s%s (%s user, %s system), peak memory %s%s", bound,
			DURATION(job->user_ns + job->system_ns), DURATION(job->user_ns),
			DURATION(job->system_ns), job->peak_bytes == NONE ? "" : bound,
			job->peak_bytes == NONE ? "not known" : BYTES(job->peak_bytes));
}

int job_finish(struct job *job)
{
	int status;

	check(job, 0);
	if (job->start_error) {
		message("%s could not start: %s", job->name, strerror(job->start_error));
		return job->start_error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
	}
	if (job->pid)
		report(job);
	if (job->pid && !job->is_child)
		close(job->fd);
	if (!job->is_child)
		return STATUS_DONE;
	status = (int)job->wait_status;
	return WIFSIGNALED(status) ? STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}
