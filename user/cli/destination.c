// SPDX-License-Identifier: GPL-2.0
#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "cli/replace.h"
#include "util/alloc.h"
#include "util/span.h"

static const char *path_of(const struct options *options)
{
	const char *path = options->output_path;

	return path && strcmp(path, "-") != 0 ? path : NULL;
}

static bool wants_colour(int fd)
{
	const char *no_colour = getenv("NO_COLOR");
	const char *term = getenv("TERM");

	return isatty(fd) && !(no_colour && *no_colour) && !(term && !strcmp(term, "dumb"));
}

static bool wants_ascii(void)
{
	static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const char *locale = getenv(names[i]);

		if (locale && *locale)
			return !strcasestr(locale, "utf");
	}
	return false;
}

static int check_overwrite(const char *path, const struct options *options, struct error *err)
{
	struct stat output;
	struct stat input;

	if (stat(path, &output) || !S_ISREG(output.st_mode))
		return 0;
	for (int i = 0; i < options->nr_args; i++) {
		const char *name = options->args[i];

		if (!(strcmp(name, "-") ? stat(name, &input) : fstat(STDIN_FILENO, &input)) &&
		    input.st_dev == output.st_dev && input.st_ino == output.st_ino)
			return fail(err, "%s: the output would overwrite the input", path);
	}
	if (!options->force && source_is_capture(path))
		return fail(err,
			    "%s: the output would overwrite a capture; add --force to allow it",
			    path);
	return 0;
}

const char *destination_to_replace(const struct options *options)
{
	const char *path = options->format == FORMAT_PROMETHEUS ? path_of(options) : NULL;
	struct stat st;

	return path && (stat(path, &st) ? errno == ENOENT : S_ISREG(st.st_mode)) ? path : NULL;
}

int destination_open(struct output_config *config, const struct options *options, struct error *err)
{
	const char *path = path_of(options);
	bool is_replaced = destination_to_replace(options);
	int fd = is_replaced ? -1 : STDOUT_FILENO;

	if (!path && options->format == FORMAT_PERFETTO && isatty(fd))
		return fail(err, "a Perfetto trace is binary; name a file for it with -o");
	if (path && check_overwrite(path, options, err))
		return -1;
	if (is_replaced && replace_check(path, err))
		return -1;
	if (path && !is_replaced) {
		fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
		if (fd < 0)
			return fail(err, "%s: cannot write it: %s", path, strerror(errno));
	}

	config->out = xrealloc(NULL, 1, sizeof(struct out));
	out_init(config->out, fd);
	config->verbose = options->verbose;
	config->of_calls = options->stats.of_calls;
	config->histograms = options->histograms;
	config->colour = wants_colour(fd);
	config->ascii = wants_ascii();
	return 0;
}

int destination_close(struct output_config *config, const struct options *options,
		      struct error *err)
{
	const char *path = path_of(options);
	int error;

	out_flush(config->out);
	error = config->out->error;
	if (path && config->out->fd >= 0 && close(config->out->fd) && !error)
		error = errno;
	free(config->out);
	config->out = NULL;
	if (error && error != EPIPE)
		return fail(err, "%s: cannot write it: %s", path ? path : "standard output",
			    strerror(error));
	return 0;
}

static const char *directory_of(const char *path, char copy[PATH_MAX])
{
	span_copy(copy, PATH_MAX, span_of(path));
	return dirname(copy);
}

int destination_check_capture(const char *path, bool may_exist, struct error *err)
{
	char copy[PATH_MAX];
	struct stat st;

	if (!stat(path, &st) && !S_ISREG(st.st_mode))
		return fail(err, "%s: a capture can only be written to a regular file", path);
	if (!lstat(path, &st) && !may_exist)
		return fail(err, "%s: it exists; add --force to replace it", path);
	if (access(directory_of(path, copy), W_OK | X_OK))
		return fail(err, "%s: cannot create it: %s", path, strerror(errno));
	return 0;
}

void destination_warn_of_nfs(const char *path)
{
	char copy[PATH_MAX];
	struct statfs fs;

	if (!statfs(directory_of(path, copy), &fs) && fs.f_type == NFS_SUPER_MAGIC)
		message("%s is on NFS, so the recorder will trace its own writes, and can hang with them",
			path);
}
