/* SPDX-License-Identifier: GPL-2.0 */
/* Temporary files, and small jobs on others. */
#ifndef UTIL_FILE_H
#define UTIL_FILE_H

#include <dirent.h>
#include <limits.h>

#include "util/base.h"

/* A file that is to take the place of @path in one step. */
struct successor {
	const char *path;
	char temporary[PATH_MAX + 8];
	int fd;
};

const char *temporary_dir(void);

/* A whole file, such as one in /proc, for the caller to free. It is empty after a failure. */
struct span file_read_at(int dir, const char *path);
DIR *directory_open_at(int dir, const char *name);

/* All that follow return -1 and set errno if they fail. This one's file has no name. */
int temporary_file(void);
int write_all(int fd, const void *data, size_t len);

/* Whether the first line of a file, such as one in sysfs, has @word: 1 or 0. */
int file_has(const char *path, const char *word);

/* Create it beside @path, with mode 0600. */
int successor_open(struct successor *file, const char *path);

/* Close and rename it, unless @error is an errno. If either fails, only the old file is left. */
int successor_close(struct successor *file, int error);

#endif
