// SPDX-License-Identifier: GPL-2.0
#include "util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "util/alloc.h"

#define READ_SIZE (16U << 10)
#define MAX_READ (64U << 20)

const char *temporary_dir(void)
{
	const char *dir = getenv("TMPDIR");

	return dir && *dir ? dir : "/tmp";
}

int temporary_file(void)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/trace-reader.XXXXXX", temporary_dir());
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

int write_all(int fd, const void *data, size_t len)
{
	for (size_t done = 0; done < len;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)data + done, len - done));

		if (put < 0)
			return -1;
		done += put;
	}
	return 0;
}

int file_has(const char *path, const char *word)
{
	FILE *file = fopen(path, "re");
	char line[128];
	bool found;

	if (!file)
		return -1;
	found = fgets(line, sizeof(line), file) && strstr(line, word);
	fclose(file);
	return found;
}

struct span file_read_at(int dir, const char *path)
{
	int fd = openat(dir, path, O_RDONLY | O_CLOEXEC);
	size_t capacity = 0;
	char *text = NULL;
	size_t len = 0;
	ssize_t got = 1;

	while (fd >= 0 && got > 0 && len < MAX_READ) {
		if (len == capacity) {
			capacity = MAX(2 * capacity, READ_SIZE);
			text = xrealloc(text, capacity, 1);
		}
		got = TEMP_FAILURE_RETRY(read(fd, text + len, capacity - len));
		len += MAX(got, 0);
	}
	if (fd >= 0)
		close(fd);
	return (struct span){ text, got ? 0 : len };
}

DIR *directory_open_at(int dir, const char *name)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	DIR *opened = fd < 0 ? NULL : fdopendir(fd);

	if (fd >= 0 && !opened)
		close(fd);
	return opened;
}

int successor_open(struct successor *file, const char *path)
{
	/* The name ends in six letters and digits, so nothing that goes by suffix picks it up. */
	snprintf(file->temporary, sizeof(file->temporary), "%s.XXXXXX", path);
	file->path = path;
	file->fd = mkostemp(file->temporary, O_CLOEXEC);
	return file->fd < 0 ? -1 : 0;
}

int successor_close(struct successor *file, int error)
{
	if (close(file->fd) && !error)
		error = errno;
	if (!error && rename(file->temporary, file->path))
		error = errno;
	if (!error)
		return 0;
	unlink(file->temporary);
	errno = error;
	return -1;
}
