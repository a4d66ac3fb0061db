// SPDX-License-Identifier: GPL-2.0
#include "source/perf/parts.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>

#include "source/source.h"
#include "util/span.h"

static void set_path(struct perf_parts *parts, const char *name)
{
	const char *slash = strrchr(parts->header_path, '/');

	snprintf(parts->path, sizeof(parts->path), "%.*s%s",
		 slash ? (int)(slash + 1 - parts->header_path) : 0, parts->header_path, name);
}

void perf_parts_find(struct perf_parts *parts, const char *header_path)
{
	const struct dirent *entry;
	DIR *dir;

	parts->header_path = header_path;
	set_path(parts, ".");
	dir = opendir(parts->path);
	if (!dir)
		return;
	while ((entry = readdir(dir))) {
		struct span name = span_of(entry->d_name);
		s64 number = span_starts(name, "data.") ? span_number(span_after(name, ".")) : NONE;
		struct stat st;

		if (number < 0 || number >= SOURCE_MAX_CPUS ||
		    fstatat(dirfd(dir), name.ptr, &st, 0))
			continue;
		parts->count = MAX(parts->count, number + 1);
		parts->size += st.st_size;
	}
	closedir(dir);
}

/* Not input_open(), for which an empty file is an error: an idle CPU leaves one. */
int perf_parts_open_next(struct perf_parts *parts)
{
	struct input *in = &parts->in;
	char name[32];
	struct stat st;

	snprintf(name, sizeof(name), "data.%u", parts->next++);
	set_path(parts, name);
	input_close(in);
	*in = (struct input){ .name = parts->path, .seekable = true };
	in->fd = open(parts->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (in->fd < 0 || fstat(in->fd, &st))
		return errno;
	in->size = st.st_size;
	return 0;
}
