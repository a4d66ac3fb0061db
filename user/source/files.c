// SPDX-License-Identifier: GPL-2.0
#include "source/files.h"

#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/containers.h"
#include "source/packed/packed.h"
#include "source/unpack.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/span.h"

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

	input_unpack_all(in);
	if (!is_binary(in))
		return (input_is_task_list(in) ? task_list_open : text_open)(in, config, err);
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

static void add_unreadable(struct source_files *files, const char *name, const struct error *err)
{
	*APPEND(files->at, files->count) = (struct source_file){
		.name = xstrdup(name),
		.place = FILE_UNREADABLE,
		.error = xstrdup(err->text),
	};
}

static const char *describe(enum packing packing)
{
	if (packing == PACKING_COMPRESSED)
		return "compressed";
	return packing == PACKING_ARCHIVE ? "an archive" : "mail";
}

static void add_packed(struct source_files *files, struct input *in, enum packing packing)
{
	struct error err = { 0 };
	struct unpacking job = { .files = files, .err = &err };
	size_t first = files->count;
	const char *name = in->name;

	unpack_captures(&job, in, packing);
	drop_repeated_captures(files, first);
	if (files->count == first)
		error_set(&err, "%s: it is %s, but holds no trace.dat, perf.data or trace in text",
			  name, describe(packing));
	if (error_is_set(&err))
		add_unreadable(files, name, &err);
}

void source_files_append(struct source_files *files, const char *path)
{
	struct source_file file = { 0 };
	struct error err = { 0 };
	enum packing packing;

	if (sos_add_directory(&(struct unpacking){ .files = files, .err = &err }, path)) {
		if (error_is_set(&err))
			add_unreadable(files, path, &err);
		return;
	}
	if (open_path(&file.in, path, &err)) {
		add_unreadable(files, file.in.name, &err);
		return;
	}
	input_unpack_all(&file.in);
	packing = packing_of(&file.in);
	if (packing != PACKING_NONE) {
		add_packed(files, &file.in, packing);
		return;
	}
	file.place = file.in.size && strcmp(path, "-") != 0 ? FILE_AT_PATH : FILE_OPEN;
	file.name = xstrdup(file.place == FILE_OPEN ? file.in.name : path);
	if (file.place == FILE_AT_PATH)
		input_close(&file.in);
	*APPEND(files->at, files->count) = file;
}

void source_files_clear(struct source_files *files)
{
	for (struct source_file *file = files->at; file && file < files->at + files->count;
	     file++) {
		if (file->place == FILE_OPEN)
			input_close(&file->in);
		free(file->name);
		free(file->error);
	}
	if (files->spool.exists)
		close(files->spool.fd);
	free(files->at);
	*files = (struct source_files){ 0 };
}

int source_file_keep(struct source_file *file, struct error *err)
{
	return file->place == FILE_OPEN && !file->in.size ? input_make_seekable(&file->in, err) : 0;
}

struct source *source_file_open(struct source_file *file, const struct source_config *config,
				struct error *err)
{
	struct input in = file->in;

	if (file->place == FILE_UNREADABLE) {
		error_set(err, "%s", file->error);
		return NULL;
	}
	if (file->place == FILE_AT_PATH)
		return source_open_file(file->name, config, err);
	if (in.size)
		input_reopen(&in, &file->in);
	else
		file->in = (struct input){ .name = in.name, .fd = -1 };
	return open_input(&in, config, err);
}

static bool open_regular(struct input *in, const char *path)
{
	struct error ignored = { 0 };
	struct stat st;

	/* To open a pipe would wait for its writer, and to read it would take its bytes. */
	return strcmp(path, "-") != 0 && !stat(path, &st) && S_ISREG(st.st_mode) && st.st_size &&
	       !input_open(in, path, &ignored);
}

bool source_is_binary_capture(const char *path)
{
	struct input in;
	bool found;

	if (!open_regular(&in, path))
		return false;
	found = is_binary(&in);
	input_close(&in);
	return found;
}

/* With -v, timelines in text list their events. A step's line, "  +3 ms ...", gives them away. */
static bool is_timelines(struct span head)
{
	while (head.len) {
		struct span line = span_take(&head, '\n');

		if (span_starts(line, "  +") && span_number(span_from(line, 3)) != NONE)
			return true;
	}
	return false;
}

bool source_is_capture(const char *path)
{
	struct input in;
	bool found;

	if (!open_regular(&in, path))
		return false;
	input_unpack_all(&in);
	found = is_binary(&in) || packing_of(&in) != PACKING_NONE || input_is_task_list(&in) ||
		(input_has_event_lines(&in) && !is_timelines(in.head));
	input_close(&in);
	return found;
}
