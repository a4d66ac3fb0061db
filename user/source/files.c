// SPDX-License-Identifier: GPL-2.0
#include "source/files.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "source/containers.h"
#include "source/unpack.h"
#include "util/alloc.h"
#include "util/intern.h"

/* perf record --threads writes a directory, whose file "data" leads to the rest. */
static int open_path(struct input *in, const char *path, struct error *err)
{
	char inside[PATH_MAX];
	struct stat st;

	snprintf(inside, sizeof(inside), "%s/data", path);
	if (strcmp(path, "-") != 0 && !stat(inside, &st) && S_ISREG(st.st_mode) &&
	    intern_string(inside))
		path = intern_string(inside);
	return input_open(in, path, err);
}

static bool is_binary(const struct input *in)
{
	return input_is_tracedat(in) || input_is_perfdata(in);
}

static struct source *open_input(struct input *in, const struct source_config *config,
				 struct error *err)
{
	struct error fault = { 0 };
	struct source *src;

	input_unpack(in);
	if (!is_binary(in))
		return text_open(in, config, err);
	if (in->unpacker && input_make_seekable(in, err)) {
		input_close(in);
		return NULL;
	}
	input_report_fault(in, &fault);
	src = (input_is_tracedat(in) ? tracedat_open : perfdata_open)(in, config, err);

	/* The damage that the file's reader then finds is only an effect of the fault. */
	if (error_is_set(&fault))
		*(src ? &src->damage : err) = fault;
	return src;
}

struct source *source_open_file(const char *path, const struct source_config *config,
				struct error *err)
{
	struct input in;

	return open_path(&in, path, err) ? NULL : open_input(&in, config, err);
}

int source_files_add(struct source_files *files, const char *path, struct error *err)
{
	struct source_file file = { 0 };

	if (open_path(&file.in, path, err))
		return -1;
	file.is_open = !file.in.seekable || !strcmp(path, "-");
	file.name = xstrdup(file.is_open ? file.in.name : path);
	if (!file.is_open)
		input_close(&file.in);
	*APPEND(files->at, files->count) = file;
	return 0;
}

void source_files_clear(struct source_files *files)
{
	for (size_t i = 0; i < files->count; i++) {
		input_close(&files->at[i].in);
		free(files->at[i].name);
	}
	free(files->at);
	*files = (struct source_files){ 0 };
}

int source_file_keep(struct source_file *file, struct error *err)
{
	return file->is_open ? input_make_seekable(&file->in, err) : 0;
}

struct source *source_file_open(struct source_file *file, const struct source_config *config,
				struct error *err)
{
	struct input in = file->in;

	if (!file->is_open)
		return source_open_file(file->name, config, err);
	if (in.size)
		input_reopen(&in, &file->in);
	else
		file->in = (struct input){ .name = in.name, .fd = -1 };
	return open_input(&in, config, err);
}

bool source_is_binary_capture(const char *path)
{
	struct error ignored = { 0 };
	struct input in;
	bool found;

	if (input_open(&in, path, &ignored))
		return false;
	found = is_binary(&in);
	input_close(&in);
	return found;
}
