// SPDX-License-Identifier: GPL-2.0
/*
 * actor NAME ACTION PATH NUMBER: the victim or the culprit of an injected fault.
 *
 * The process takes NAME as its command name. A victim prints, as a line of JSON,
 * how long its system calls took by its own clock. A culprit prints a line once it
 * is in the way, and is killed NUMBER seconds later.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAGE 4096
#define BLOCK (16 * PAGE)

static const char *name, *path;
static long long timed_ns;
static char *block;

static long check(long result)
{
	if (result < 0)
		err(1, "%s: %s", name, path);
	return result;
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

#define TIMED(call) (timed_ns -= now(), check(call), timed_ns += now())

static int open_path(int flags)
{
	return check(open(path, flags, 0666));
}

static void do_fsync(int count)
{
	int fd = open_path(O_WRONLY | O_CREAT);

	while (count--) {
		check(write(fd, block, BLOCK));
		TIMED(fsync(fd));
	}
}

static void do_write(int count)
{
	int fd = open_path(O_WRONLY | O_CREAT);

	while (count--)
		TIMED(write(fd, block, BLOCK));
}

static void do_direct_write(int count)
{
	int fd = open_path(O_WRONLY | O_CREAT | O_DIRECT);

	while (count--)
		TIMED(pwrite(fd, block, BLOCK, 0));
}

static void do_direct_read(int count)
{
	int fd = open_path(O_RDONLY | O_DIRECT);

	while (count--)
		TIMED(pread(fd, block, PAGE, 0));
}

static void do_create(int count)
{
	while (count--)
		TIMED(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0666));
}

static void do_stat(int count)
{
	struct stat status;

	while (count--)
		TIMED(stat(path, &status));
}

static void do_chown(int uid)
{
	TIMED(chown(path, uid, -1));
}

static void do_lock(int count)
{
	int fd = open_path(O_WRONLY | O_CREAT);

	while (count--) {
		TIMED(lockf(fd, F_LOCK, 0));
		check(lockf(fd, F_ULOCK, 0));
	}
}

static void stay_for(int seconds)
{
	printf("{\"comm\": \"%s\", \"pid\": %d}\n", name, getpid());
	fflush(stdout);
	alarm(seconds);
}

static void hold_lock(int seconds)
{
	check(lockf(open_path(O_WRONLY | O_CREAT), F_LOCK, 0));
	stay_for(seconds);
	pause();
}

static void hold_open(int seconds)
{
	open_path(O_RDONLY);
	stay_for(seconds);
	pause();
}

/* The kernel keeps the directory locked while it waits for a page that never comes. */
static void hold_directory(int seconds)
{
	void *page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { { (long)page, PAGE }, UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	int faults = check(syscall(SYS_userfaultfd, 0)), directory = open_path(O_RDONLY);

	check(ioctl(faults, UFFDIO_API, &api));
	check(ioctl(faults, UFFDIO_REGISTER, &range));
	stay_for(seconds);
	syscall(SYS_getdents64, directory, page, PAGE);
}

static void hold_cpu(int seconds)
{
	struct sched_param priority = { .sched_priority = 1 };

	stay_for(seconds);
	check(sched_setscheduler(0, SCHED_FIFO, &priority));
	for (;;)
		now();
}

static const struct {
	const char *name;
	void (*run)(int number);
} actions[] = {
	{ "fsync", do_fsync },
	{ "write", do_write },
	{ "direct-write", do_direct_write },
	{ "direct-read", do_direct_read },
	{ "create", do_create },
	{ "stat", do_stat },
	{ "chown", do_chown },
	{ "lock", do_lock },
	{ "hold-lock", hold_lock },
	{ "hold-open", hold_open },
	{ "hold-directory", hold_directory },
	{ "hold-cpu", hold_cpu },
	{ }
};

int main(int argc, char **argv)
{
	if (argc != 5)
		errx(2, "usage: actor NAME ACTION PATH NUMBER");
	name = argv[1];
	path = argv[3];
	prctl(PR_SET_NAME, name);
	block = memset(aligned_alloc(PAGE, BLOCK), 'x', BLOCK);

	for (int i = 0; actions[i].name; i++) {
		if (strcmp(actions[i].name, argv[2]))
			continue;
		actions[i].run(atoi(argv[4]));
		printf("{\"comm\": \"%s\", \"pid\": %d, \"action\": \"%s\", \"ns\": %lld}\n",
		       name, getpid(), argv[2], timed_ns);
		return 0;
	}
	errx(2, "no action is called %s", argv[2]);
}
