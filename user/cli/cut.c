// SPDX-License-Identifier: GPL-2.0
/* trace-reader cut: a time span of a capture, as a trace.dat to pass on. */
#include "record/cut/cut.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "cli/destination.h"
#include "util/units.h"

static bool is_an_input(const struct options *options, const char *path)
{
	struct stat output, input;

	for (int i = 0; i < options->nr_args && !stat(path, &output); i++)
		if (!stat(options->args[i], &input) && input.st_dev == output.st_dev &&
		    input.st_ino == output.st_ino)
			return true;
	return false;
}

static int check_output(const struct options *options, const char *path, struct error *err)
{
	if (is_an_input(options, path))
		return fail(err, "%s: it is an input; write to another file", path);
	return destination_check_capture(path, options->force, err);
}

static bool cut_one(const struct options *options, struct source_file *file,
		    const struct cut_config *config)
{
	struct cut_result result = { 0 };
	struct error err = { 0 };

	if (!check_output(options, config->path, &err))
		cut_capture(file, config, &result, &err);
	if (error_is_set(&result.notice))
		message("%s", result.notice.text);
	if (result.is_written)
		message("wrote %s event%s of %s to %s (%s)", COUNT(result.events),
			PLURAL(result.events), file->name, config->path, BYTES((s64)result.bytes));
	if (result.is_written && result.dropped)
		message("left out %s event%s that may hold names", COUNT(result.dropped),
			PLURAL(result.dropped));
	if (error_is_set(&err))
		message("%s", err.text);
	return !error_is_set(&err);
}

/* Several captures go into a directory, under names that reveal nothing. */
static bool cut_all(const struct options *options, struct source_files *files,
		    struct cut_config config)
{
	const char *output = options->output_path;
	char path[PATH_MAX];
	bool ok = true;

	if (files->count > 1 && mkdir(output, 0700) && errno != EEXIST) {
		message("%s: cannot create the directory: %s", output, strerror(errno));
		return false;
	}
	for (size_t i = 0; i < files->count; i++) {
		snprintf(path, sizeof(path), "%s/input%zu.dat", output, i);
		config.path = files->count > 1 ? path : output;
		ok &= cut_one(options, &files->at[i], &config);
	}
	return ok;
}

static int run(const struct options *options)
{
	struct pseudonyms pseudonyms = { 0 };
	struct source_files files = { 0 };
	struct cut_config config = {
		.replace = options->force,
		.window = &options->filter,
		.formats = options->formats_path,
		.pseudonyms = options->anonymize ? &pseudonyms : NULL,
	};
	bool ok;

	if (!options->nr_args)
		return usage_error("cut needs a capture to read");
	if (!options->output_path || !strcmp(options->output_path, "-"))
		return usage_error("cut needs -o with the file to write");
	for (int i = 0; i < options->nr_args; i++)
		source_files_append(&files, options->args[i]);
	ok = cut_all(options, &files, config);
	source_files_clear(&files);
	pseudonyms_clear(&pseudonyms);
	return ok ? STATUS_DONE : STATUS_FAILED;
}

const struct command cut_command = {
	.name = "cut",
	.args = "-o FILE [options] FILE...",
	.purpose = "write a time span as a trace.dat, also without names",
	.takes = TAKES_FILES | TAKES_OUTPUT_FILE | TAKES_CUT | TAKES_WINDOW,
	.run = run,
};
