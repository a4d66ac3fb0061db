// SPDX-License-Identifier: GPL-2.0
#include "harness.h"

#include <assert.h>
#include <fcntl.h>
#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "cli/cli.h"
#include "util/intern.h"
#include "util/span.h"

#define PIPE_SIZE (1 << 20)
#define MAX_FILE_SIZE (16 << 20)

struct way {
	const struct command *command;
	char *format;
	char *extra;
};

/* Events as text are left out: libtraceevent prints them, after a trial in a child process. */
static const struct way ways[] = {
	{ &timelines_command, "json", NULL },
	{ &timelines_command, "text", NULL },
	{ &timelines_command, "json", "-v" },
	{ &timelines_command, "csv", NULL },
	{ &timelines_command, "perfetto", NULL },
	{ &timelines_command, "html", NULL },
	{ &events_command, "json", NULL },
	{ &explain_command, "text", NULL },
	{ &explain_command, "json", NULL },
	{ &stats_command, "text", "--by=proc,comm,peer" },
	{ &stats_command, "json", "--by=file,status,xprt" },
	{ &stats_command, "prometheus", "--by=proc,comm,peer" },
	{ &stats_command, "csv", NULL },
};

char *input_file(const u8 *data, size_t size)
{
	static char path[32];
	static int fd = -1;

	if (fd < 0)
		fd = memfd_create("input", 0);
	assert(fd >= 0 && !ftruncate(fd, 0) && pwrite(fd, data, size, 0) == (ssize_t)size);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	return path;
}

static char *input_pipe(const u8 *data, size_t size)
{
	int ends[2];

	assert(!pipe(ends));
	if (fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE) >= (ssize_t)size)
		assert(write(ends[1], data, size) == (ssize_t)size);
	dup2(ends[0], STDIN_FILENO);
	close(ends[0]);
	close(ends[1]);
	return "-";
}

/* A small input can unpack to gigabytes. */
static void limit_temporary_files(void)
{
	signal(SIGXFSZ, SIG_IGN);
	assert(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){ MAX_FILE_SIZE, MAX_FILE_SIZE }));
}

void read_capture(const u8 *data, size_t size)
{
	const struct way *way = &ways[size % ARRAY_SIZE(ways)];
	char *path = size % 7 ? input_file(data, size) : input_pipe(data, size);
	char *argv[] = {
		"fuzz", path, "-o", "/dev/null", "--format", way->format, way->extra, NULL
	};
	struct options options;
	int status;

	limit_temporary_files();
	optind = 0;
	assert(options_parse(&options, ARRAY_SIZE(argv) - 1 - !way->extra, argv) == PARSE_OK);
	status = way->command->run(&options);
	assert(status == STATUS_DONE || status == STATUS_FAILED);
	intern_clear();
}

bool is_tracedat(const u8 *data, size_t size)
{
	return span_starts((struct span){ (const char *)data, size }, "\x17\x08\x44tracing");
}

bool is_perfdata(const u8 *data, size_t size)
{
	struct span bytes = { (const char *)data, size };

	return span_starts(bytes, "PERFILE2") || span_starts(bytes, "2ELIFREP");
}
