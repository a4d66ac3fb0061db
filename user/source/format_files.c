// SPDX-License-Identifier: GPL-2.0
#include "source/format_files.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

#include "source/containers.h"
#include "source/perf/header.h"
#include "source/ring.h"
#include "source/tracedat/dat.h"
#include "source/unpack.h"
#include "util/alloc.h"
#include "util/file.h"
#include "util/span.h"

#define MAX_TEXT (64U << 20)

/* @before ends with a line like "==> events/SYSTEM/EVENT/format <==", if it has a heading. */
static void system_in_heading(struct span before, char *system, size_t size)
{
	static const char tail[] = "/format <==\n";
	const char *end = before.ptr + before.len;
	const char *start;

	*system = '\0';
	if (before.len < strlen(tail) || memcmp(end - strlen(tail), tail, strlen(tail)) != 0)
		return;
	end = memrchr(before.ptr, '/', before.len - strlen(tail));
	if (!end)
		return;
	for (start = end; start > before.ptr && !strchr("/ \n", start[-1]);)
		start--;
	if (*start != '.')
		span_copy(system, size, (struct span){ start, end - start });
}

/* The format file that starts @text, if it is whole. */
static struct span leading_format(struct span text)
{
	struct span rest = text;

	span_take(&rest, '\n');
	if (!span_starts(rest, "ID: "))
		return (struct span){ 0 };
	while (rest.len && !span_starts(rest, "print fmt:"))
		span_take(&rest, '\n');
	if (!span_take(&rest, '\n').len)
		return (struct span){ 0 };
	text.len -= rest.len;
	return memchr(text.ptr, '\0', text.len) ? (struct span){ 0 } : text;
}

/* The offset of the first line like "name: x" from @from on, or the text's length. */
static size_t next_name(struct span text, size_t from)
{
	struct span after = span_after(span_from(text, from), "name: ");

	return after.ptr ? after.ptr - text.ptr - strlen("name: ") : text.len;
}

size_t format_table_scan(struct format_table *table, struct span text)
{
	size_t count = 0;
	size_t last = 0;

	for (size_t at = next_name(text, 0), next; at < text.len; last = at, at = next) {
		struct span format;
		char system[NAME_MAX + 1];

		/* A print format may contain "name: " too, but no ID line follows it. */
		for (next = next_name(text, at + 1); next < text.len;) {
			struct span line = { text.ptr + next, MIN(text.len - next, NAME_MAX) };

			span_take(&line, '\n');
			if (span_starts(line, "ID: "))
				break;
			next = next_name(text, next + 1);
		}
		format = leading_format((struct span){ text.ptr + at, next - at });
		system_in_heading((struct span){ text.ptr + last, at - last }, system,
				  sizeof(system));
		count += format.len && format_table_add(table, system, format);
	}
	return count;
}

static size_t load_system(struct format_table *table, int events, const char *system)
{
	DIR *dir = directory_open_at(events, system);
	const struct dirent *entry;
	size_t count = 0;

	if (!dir)
		return 0;
	while ((entry = readdir(dir))) {
		char path[NAME_MAX + sizeof("/format")];
		struct span text;

		snprintf(path, sizeof(path), "%s/format", entry->d_name);
		text = file_read_at(dirfd(dir), path);
		count += text.len && format_table_add(table, system, text);
		free((char *)text.ptr);
	}
	closedir(dir);
	return count;
}

static size_t load_directory(struct format_table *table, DIR *top)
{
	DIR *below = directory_open_at(dirfd(top), "events");
	DIR *events = below ? below : top;
	struct span header_page = file_read_at(dirfd(events), "header_page");
	const struct dirent *entry;
	size_t count = 0;

	if (ring_commit_size(header_page))
		table->long_size = ring_commit_size(header_page);
	free((char *)header_page.ptr);
	while ((entry = readdir(events)))
		if (*entry->d_name != '.')
			count += load_system(table, dirfd(events), entry->d_name);
	if (below)
		closedir(below);
	return count;
}

static size_t copy_formats(struct format_table *table, const struct format_table *from)
{
	size_t count = 0;

	for (u32 id = 0; id < from->nr_ids; id++) {
		const struct event_type *type = from->stored[id];

		if (type)
			count += format_table_add(table, type->system,
						  (struct span){ type->format, type->format_len });
	}
	if (count)
		table->long_size = from->long_size;
	return count;
}

static size_t load_text(struct format_table *table, struct input *in, struct error *err)
{
	size_t count = 0;

	if (!input_make_seekable(in, err)) {
		input_extend_head(in, MIN(in->size, MAX_TEXT), NONE);
		count = format_table_scan(table, in->head);
	}
	input_close(in);
	return count;
}

static size_t load_file(struct format_table *table, const char *path, struct error *err)
{
	static const struct source_config config;
	struct source *src;
	struct input in;
	size_t count;
	bool is_dat;

	if (input_open(&in, path, err))
		return 0;
	input_unpack_all(&in);
	is_dat = input_is_tracedat(&in);
	if (!is_dat && !input_is_perfdata(&in))
		return load_text(table, &in, err);
	src = (is_dat ? tracedat_open : perfdata_open)(&in, &config, err);
	if (!src)
		return 0;
	count = copy_formats(table,
			     is_dat ? &container_of(src, struct dat, source)->formats :
				      &container_of(src, struct perf_file, source)->queue.formats);
	source_close(src);
	return count;
}

int format_table_load(struct format_table *table, const char *path, struct error *err)
{
	DIR *dir = opendir(path);
	size_t count;

	if (!dir && errno != ENOTDIR)
		return fail(err, "--formats %s: %s", path, strerror(errno));
	count = dir ? load_directory(table, dir) : load_file(table, path, err);
	if (dir)
		closedir(dir);
	if (count)
		return 0;
	return fail(err,
		    "--formats %s: it holds no event formats; name a tracefs, its events "
		    "directory, a trace.dat, a perf.data or a file of format files",
		    path);
}
