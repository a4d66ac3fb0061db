// SPDX-License-Identifier: GPL-2.0
#include "cli/record/series.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#include "util/span.h"

#define CAPTURE_EXTENSION ".dat"
#define REPORT_EXTENSION ".txt"

static void set_number(struct series *series, s64 number)
{
	int len = (int)series->stem.len;
	char suffix[24] = "";

	series->number = number;
	if (number > 1)
		snprintf(suffix, sizeof(suffix), "-%lld", (long long)number);
	snprintf(series->capture, sizeof(series->capture), "%.*s%s%s", len, series->stem.ptr,
		 suffix, series->extension);
	snprintf(series->report, sizeof(series->report), "%.*s%s" REPORT_EXTENSION, len,
		 series->stem.ptr, suffix);
}

/* NONE if there is no such file. A capture that was not finished has holes. */
static s64 size_of(const char *path)
{
	struct stat st;

	return lstat(path, &st) ? NONE : MIN(st.st_size, st.st_blocks * S_BLKSIZE);
}

s64 series_charge(struct series *series)
{
	s64 size = MAX(size_of(series->capture), 0) + MAX(size_of(series->report), 0);

	series->bytes_left -= size;
	return size;
}

/* Counts the directory's entry @name if it is a capture of the series. Returns its number or 0. */
static s64 charge_entry(struct series *series, size_t dir_len, const char *name)
{
	struct span base = span_from(series->stem, dir_len);
	s64 number = 1;

	if (strncmp(name, base.ptr, base.len) != 0)
		return 0;
	if (name[base.len] == '-')
		number = span_number(span_of(name + base.len + 1));
	set_number(series, number);
	if (number < 1 || strcmp(series->capture + dir_len, name) != 0)
		return 0;
	series_charge(series);
	return number;
}

static s64 charge_existing(struct series *series)
{
	const char *slash = memrchr(series->stem.ptr, '/', series->stem.len);
	size_t dir_len = slash ? slash + 1 - series->stem.ptr : 0;
	char path[PATH_MAX];
	const struct dirent *entry;
	s64 highest = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "%.*s.", (int)dir_len, series->stem.ptr);
	dir = dir_len < sizeof(path) ? opendir(path) : NULL;
	while (dir && (entry = readdir(dir))) {
		s64 number = charge_entry(series, dir_len, entry->d_name);

		highest = MAX(highest, number);
	}
	if (dir)
		closedir(dir);
	return highest;
}

void series_open(struct series *series, const char *path, s64 max_bytes, bool afresh)
{
	const char *dot = strrchr(path, '.');

	series->extension = dot && !strcmp(dot, CAPTURE_EXTENSION) ? dot : "";
	series->stem = (struct span){ path, strlen(path) - strlen(series->extension) };
	series->bytes_left = max_bytes;
	set_number(series, afresh ? 0 : charge_existing(series));
}

void series_advance(struct series *series, bool afresh)
{
	do
		set_number(series, series->number + 1);
	while (!afresh && (size_of(series->capture) != NONE || size_of(series->report) != NONE));
}
