// SPDX-License-Identifier: GPL-2.0
/* Chooses a capture's reader from its first bytes. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "source/containers.h"
#include "util/intern.h"

static const struct container *const containers[] = {
	&tracedat_container,
	&perfdata_container,
	&text_container,
};

/* perf record --threads writes a directory, whose file "data" leads to the rest. */
static int open_capture(struct input *in, const char *path, struct error *err)
{
	char inside[PATH_MAX];
	struct stat st;

	snprintf(inside, sizeof(inside), "%s/data", path);
	if (strcmp(path, "-") != 0 && !stat(inside, &st) && S_ISREG(st.st_mode) &&
	    intern_string(inside))
		path = intern_string(inside);
	return input_open(in, path, err);
}

struct source *source_open_file(const char *path, const struct source_config *config,
				struct error *err)
{
	struct input in;

	if (open_capture(&in, path, err))
		return NULL;
	for (size_t i = 0; i < ARRAY_SIZE(containers); i++)
		if (containers[i]->matches(&in))
			return containers[i]->open(&in, config, err);

	error_set(err, "%s: offset 0: not a trace.dat, a perf.data or a trace in text", in.name);
	input_close(&in);
	return NULL;
}

bool source_is_binary_capture(const char *path)
{
	struct error ignored = { 0 };
	bool found = false;
	struct input in;

	if (input_open(&in, path, &ignored))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(containers); i++)
		found |= containers[i]->is_binary && containers[i]->matches(&in);
	input_close(&in);
	return found;
}
