// SPDX-License-Identifier: GPL-2.0
#include "record/snapshot_names.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/span.h"

#define CAPTURE_EXTENSION ".dat"
#define REPORT_EXTENSION ".txt"

static void set_number(struct snapshot_names *names, s64 number)
{
	int len = (int)names->stem.len;
	char suffix[24] = "";

	names->number = number;
	if (number > 1)
		snprintf(suffix, sizeof(suffix), "-%lld", (long long)number);
	snprintf(names->capture, sizeof(names->capture), "%.*s%s%s", len, names->stem.ptr, suffix,
		 names->extension);
	snprintf(names->report, sizeof(names->report), "%.*s%s" REPORT_EXTENSION, len,
		 names->stem.ptr, suffix);
}

/* NONE if there is no such file. A capture that was not finished has holes. */
static s64 size_of(const char *path)
{
	struct stat st;

	return lstat(path, &st) ? NONE : MIN(st.st_size, st.st_blocks * S_BLKSIZE);
}

s64 snapshot_names_charge(struct snapshot_names *names)
{
	s64 size = MAX(size_of(names->capture), 0) + MAX(size_of(names->report), 0);

	names->bytes_left -= size;
	return size;
}

/* Counts the directory's entry @name if it is a capture with one of our names. Returns its number
 * or 0. */
static s64 charge_entry(struct snapshot_names *names, size_t dir_len, const char *name)
{
	struct span base = span_from(names->stem, dir_len);
	s64 number = 1;

	if (strncmp(name, base.ptr, base.len) != 0)
		return 0;
	if (name[base.len] == '-')
		number = span_number(span_of(name + base.len + 1));
	set_number(names, number);
	if (number < 1 || strcmp(names->capture + dir_len, name) != 0)
		return 0;
	snapshot_names_charge(names);
	return number;
}

static s64 charge_existing(struct snapshot_names *names)
{
	const char *slash = memrchr(names->stem.ptr, '/', names->stem.len);
	size_t dir_len = slash ? slash + 1 - names->stem.ptr : 0;
	char path[PATH_MAX];
	const struct dirent *entry;
	s64 highest = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "%.*s.", (int)dir_len, names->stem.ptr);
	dir = dir_len < sizeof(path) ? opendir(path) : NULL;
	while (dir && (entry = readdir(dir))) {
		s64 number = charge_entry(names, dir_len, entry->d_name);

		highest = MAX(highest, number);
	}
	if (dir)
		closedir(dir);
	return highest;
}

void snapshot_names_open(struct snapshot_names *names, const char *path, s64 max_bytes, bool afresh)
{
	const char *dot = strrchr(path, '.');

	names->extension = dot && !strcmp(dot, CAPTURE_EXTENSION) ? dot : "";
	names->stem = (struct span){ path, strlen(path) - strlen(names->extension) };
	names->bytes_left = max_bytes;
	set_number(names, afresh ? 0 : charge_existing(names));
}

void snapshot_names_advance(struct snapshot_names *names, bool afresh)
{
	do
		set_number(names, names->number + 1);
	while (!afresh && (size_of(names->capture) != NONE || size_of(names->report) != NONE));
}
