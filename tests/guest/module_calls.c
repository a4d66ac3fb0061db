// SPDX-License-Identifier: GPL-2.0
/*
 * For tests only: an application that times its own calls.
 *
 *	module_calls each DIR		one call of each kind, on new files in DIR
 *	module_calls cached FILE	read and stat a file that is in the page cache
 *	module_calls crowd DIR N	N threads each wait for DIR's lock
 *	module_calls dirty FILE N	write N times 64 KiB, and stop with the file open
 *	module_calls interrupted FILE	wait for a file's lock until a signal comes
 *
 * Each timed call prints "LABEL OP FILE START END ERRNO", in seconds of
 * CLOCK_MONOTONIC.
 */
#define _GNU_SOURCE
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/aio_abi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define SIZE	65536
#define PAGE	4096

static char *buffer;

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

static long report(const char *label, const char *op, const char *file, double start, long result)
{
	int error = result < 0 ? errno : 0;

	printf("%s %s %s %.6f %.6f %d\n", label, op, file, start, now(), error);
	return result;
}

#define timed(label, op, file, call) ({		\
	double start = now();			\
						\
	report(label, op, file, start, (call));	\
})

static void drop_pages(int fd)
{
	if (fsync(fd) || posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED))
		err(1, "cannot drop the file's pages");
}

static void buffered_io(void)
{
	int fd = timed("create", "open", "data", open("data", O_RDWR | O_CREAT | O_EXCL, 0666));
	char *map;

	if (write(fd, buffer, SIZE) != SIZE)
		err(1, "write");
	timed("fsync", "fsync", "data", fsync(fd));
	drop_pages(fd);
	timed("read", "read", "data", pread(fd, buffer, SIZE, 0));

	drop_pages(fd);
	map = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	timed("fault", "fault", "data", __atomic_load_n(map, __ATOMIC_SEQ_CST) & 0);
	map[1] = 1;
	timed("msync", "fsync", "data", msync(map, PAGE, MS_SYNC));
	munmap(map, SIZE);

	if (pwrite(fd, buffer, SIZE, 0) != SIZE)
		err(1, "write");
	timed("close", "close", "data", close(fd));
}

static long submit_and_wait(aio_context_t context, int fd, int opcode)
{
	struct iocb iocb = { .aio_fildes = fd, .aio_lio_opcode = opcode,
			     .aio_buf = (unsigned long)buffer, .aio_nbytes = SIZE };
	struct iocb *list = &iocb;
	struct io_event event;

	if (syscall(SYS_io_submit, context, 1, &list) != 1)
		err(1, "io_submit");
	return syscall(SYS_io_getevents, context, 1, 1, &event, NULL);
}

static void direct_io(void)
{
	int fd = open("data", O_RDWR | O_DIRECT);
	aio_context_t context = 0;

	if (fd < 0 || syscall(SYS_io_setup, 1, &context))
		err(1, "cannot set up direct I/O");
	timed("direct-write", "write", "data", pwrite(fd, buffer, SIZE, 0));
	timed("direct-read", "read", "data", pread(fd, buffer, SIZE, 0));
	timed("async-write", "write", "data", submit_and_wait(context, fd, IOCB_CMD_PWRITE));
	timed("async-read", "read", "data", submit_and_wait(context, fd, IOCB_CMD_PREAD));
	close(fd);
}

static void metadata(void)
{
	struct statx status;
	int fd;

	timed("stat", "stat", "data",
	      statx(AT_FDCWD, "data", AT_STATX_FORCE_SYNC, STATX_BASIC_STATS, &status));
	timed("missing", "open", "missing", open("missing", O_RDONLY));
	timed("mkdir", "create", "sub", mkdir("sub", 0777));
	timed("chmod", "setattr", "data", chmod("data", 0600));
	timed("rename", "rename", "data", rename("data", "sub/moved"));
	fd = open("sub", O_RDONLY);
	timed("readdir", "readdir", "sub", syscall(SYS_getdents64, fd, buffer, SIZE));
	timed("unlink", "remove", "sub/moved", unlink("sub/moved"));
}

static void cached(const char *file)
{
	int fd = open(file, O_RDONLY);
	struct stat status;

	for (int round = 0; round < 100; round++) {
		if (round == 1)
			report("warm", "-", "-", now(), 0);
		if (pread(fd, buffer, SIZE, 0) <= 0 || fstat(fd, &status))
			err(1, "%s", file);
	}
	report("done", "-", "-", now(), 0);
}

/* It needs the directory's lock, and then only the cache. */
static void *remove_missing(void *unused)
{
	if (!rmdir("missing") || errno != ENOENT)
		err(1, "rmdir");
	return NULL;
}

static void crowd(long count)
{
	pthread_t *threads = calloc(count, sizeof(*threads));
	pthread_attr_t small;

	pthread_attr_init(&small);
	pthread_attr_setstacksize(&small, 4 * PAGE);
	pthread_attr_setguardsize(&small, 0);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], &small, remove_missing, NULL))
			errx(1, "cannot start thread %ld", i);
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
}

static void dirty(const char *file, int count)
{
	int fd = open(file, O_WRONLY | O_CREAT, 0666);

	while (count--)
		if (write(fd, buffer, SIZE) != SIZE)
			err(1, "%s", file);
	raise(SIGSTOP);
}

static void ignore(int signal)
{
}

static void interrupted(const char *file)
{
	int holder = open(file, O_RDWR), waiter = open(file, O_RDWR);

	sigaction(SIGALRM, &(struct sigaction){ .sa_handler = ignore }, NULL);
	if (flock(holder, LOCK_EX))
		err(1, "flock");
	alarm(1);
	timed("interrupted", "lock", file, flock(waiter, LOCK_EX));
}

int main(int argc, char **argv)
{
	buffer = mmap(NULL, SIZE, PROT_READ | PROT_WRITE,
		      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	if (argc == 3 && !strcmp(argv[1], "each") && !chdir(argv[2])) {
		buffered_io();
		direct_io();
		metadata();
	} else if (argc == 3 && !strcmp(argv[1], "cached")) {
		cached(argv[2]);
	} else if (argc == 4 && !strcmp(argv[1], "crowd") && !chdir(argv[2])) {
		crowd(atol(argv[3]));
	} else if (argc == 4 && !strcmp(argv[1], "dirty")) {
		dirty(argv[2], atoi(argv[3]));
	} else if (argc == 3 && !strcmp(argv[1], "interrupted")) {
		interrupted(argv[2]);
	} else {
		errx(2, "bad arguments: see the top of the source");
	}
	return 0;
}
