// SPDX-License-Identifier: GPL-2.0
#include "record/snapshot_names.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* The number of the directory's entry @name, if it is one of our captures; otherwise 0. */
static s64 number_of(struct snapshot_names *names, size_t dir_len, const char *name)
{
	struct span base = span_from(names->stem, dir_len);
	s64 number = 1;

	if (strncmp(name, base.ptr, base.len) != 0)
		return 0;
	if (name[base.len] == '-')
		number = span_number(span_of(name + base.len + 1));
	set_number(names, number);
	return number >= 1 && !strcmp(names->capture + dir_len, name) ? number : 0;
}

/* The snapshots that are in the directory. */
struct existing {
	s64 lowest; /* 0 if there is none, as is the next */
	s64 highest;
	s64 bytes;
};

static struct existing find_existing(struct snapshot_names names)
{
	const char *slash = memrchr(names.stem.ptr, '/', names.stem.len);
	size_t dir_len = slash ? slash + 1 - names.stem.ptr : 0;
	struct existing found = { 0 };
	const struct dirent *entry;
	char path[PATH_MAX];
	DIR *dir;

	snprintf(path, sizeof(path), "%.*s.", (int)dir_len, names.stem.ptr);
	dir = dir_len < sizeof(path) ? opendir(path) : NULL;
	while (dir && (entry = readdir(dir))) {
		s64 number = number_of(&names, dir_len, entry->d_name);

		if (!number)
			continue;
		found.lowest = found.lowest ? MIN(found.lowest, number) : number;
		found.highest = MAX(found.highest, number);
		found.bytes += snapshot_names_charge(&names);
	}
	if (dir)
		closedir(dir);
	return found;
}

void snapshot_names_open(struct snapshot_names *names, const char *path, s64 max_bytes, bool afresh)
{
	const char *dot = strrchr(path, '.');
	struct existing existing = { 0 };

	names->extension = dot && !strcmp(dot, CAPTURE_EXTENSION) ? dot : "";
	names->stem = (struct span){ path, strlen(path) - strlen(names->extension) };
	if (!afresh)
		existing = find_existing(*names);
	names->bytes_left = max_bytes - existing.bytes;
	set_number(names, existing.highest);
}

void snapshot_names_advance(struct snapshot_names *names, bool afresh)
{
	do
		set_number(names, names->number + 1);
	while (!afresh && (size_of(names->capture) != NONE || size_of(names->report) != NONE));
}

bool snapshot_names_delete_oldest(struct snapshot_names *names)
{
	struct snapshot_names oldest = *names;
	s64 size;

	set_number(&oldest, find_existing(*names).lowest);
	if (!oldest.number || oldest.number > names->number)
		return false;
	size = snapshot_names_charge(&oldest);
	if (unlink(oldest.capture))
		return false;
	unlink(oldest.report);
	names->bytes_left += size;
	return true;
}
