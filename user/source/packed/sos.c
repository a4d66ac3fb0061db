// SPDX-License-Identifier: GPL-2.0
/*
 * An sos report has a copy of debugfs's sunrpc directory: for each client, the file
 * rpc_clnt/ID/tasks and a link xprt to rpc_xprt/ID, which has the file info.
 * Together they become one task list.
 */
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "source/containers.h"
#include "source/listing/records.h"
#include "source/packed/packed.h"
#include "util/alloc.h"
#include "util/span.h"

#define MAX_FILE_SIZE (16 << 20)
#define MAX_FILES 4096

struct sos_file {
	char *path;
	struct span content; /* of a link, its target */
};

static bool ends_with(struct span text, const char *end)
{
	return text.len >= strlen(end) && span_is(span_from(text, text.len - strlen(end)), end);
}

static bool is_wanted(struct span path)
{
	if (span_has(path, "rpc_xprt/"))
		return ends_with(path, "/info");
	return span_has(path, "rpc_clnt/") &&
	       (ends_with(path, "/tasks") || ends_with(path, "/xprt"));
}

bool sos_take(struct sos_files *sos, struct source_spool *spool, const char *path, const char *link,
	      u64 start)
{
	size_t len = link ? strlen(link) : MIN(spool->size - start, MAX_FILE_SIZE);
	char *content;

	if (!is_wanted(span_of(path)) || sos->count == MAX_FILES)
		return false;
	content = link ? xstrdup(link) : xcalloc(len, 1);
	if (!link && len && pread(spool->fd, content, len, (off_t)start) < 0)
		len = 0;
	spool->size = start;
	*APPEND(sos->at, sos->count) = (struct sos_file){ xstrdup(path), { content, len } };
	return true;
}

static struct span find(const struct sos_files *sos, struct span root, const char *directory,
			struct span id, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s%s/%.*s/%s", (int)root.len, root.ptr, directory,
		 (int)id.len, id.ptr, name);
	for (size_t i = 0; i < sos->count; i++)
		if (!strcmp(sos->at[i].path, path))
			return sos->at[i].content;
	return span_of("");
}

static struct span root_of(const struct sos_file *file)
{
	const char *end = strstr(file->path, "rpc_clnt/");

	return (struct span){ file->path, end ? end - file->path : 0 };
}

static bool is_task_file(const struct sos_file *file, struct span root)
{
	return ends_with(span_of(file->path), "/tasks") && root_of(file).len == root.len &&
	       !memcmp(file->path, root.ptr, root.len);
}

static void put_client(FILE *to, const struct sos_files *sos, const struct sos_file *file)
{
	struct span root = root_of(file);
	struct span rest = span_after(span_of(file->path), "rpc_clnt/");
	struct span id = span_take(&rest, '/');
	struct span xprt = span_after(find(sos, root, "rpc_clnt", id, "xprt"), "rpc_xprt/");

	task_list_put_client(to, id, find(sos, root, "rpc_xprt", xprt.ptr ? xprt : rest, "info"));
	fwrite(file->content.ptr, 1, file->content.len, to);
}

static void add_list(struct unpacking *job, const struct input *parent, const char *name,
		     struct span list)
{
	u64 start = job->files->spool.size;

	if (!spool_write(job, parent->name, TASK_LIST_HEADING, strlen(TASK_LIST_HEADING)) &&
	    !spool_write(job, parent->name, list.ptr, list.len))
		member_done(job, parent, name, start, (struct input_fault){ 0 });
	free((char *)list.ptr);
}

/* An archive can have the reports of several hosts, each under a root of its own. */
static void add_host(struct unpacking *job, const struct input *parent, const struct sos_files *sos,
		     const struct sos_file *first)
{
	struct span root = root_of(first), list;
	char name[PATH_MAX];
	FILE *to;

	for (const struct sos_file *at = sos->at; at < first; at++)
		if (is_task_file(at, root))
			return;
	to = xmemstream(&list);
	for (const struct sos_file *at = first; at < sos->at + sos->count; at++)
		if (is_task_file(at, root))
			put_client(to, sos, at);
	fclose(to);
	snprintf(name, sizeof(name), "%.*srpc_clnt", (int)root.len, root.ptr);
	add_list(job, parent, name, list);
}

void sos_finish(struct unpacking *job, const struct input *parent, struct sos_files *sos)
{
	for (size_t i = 0; i < sos->count; i++)
		if (is_task_file(&sos->at[i], root_of(&sos->at[i])))
			add_host(job, parent, sos, &sos->at[i]);
	for (size_t i = 0; i < sos->count; i++) {
		free(sos->at[i].path);
		free((char *)sos->at[i].content.ptr);
	}
	free(sos->at);
}

bool sos_add_directory(struct unpacking *job, const char *path)
{
	static const char *const places[] = { "sys/kernel/debug/sunrpc", "sunrpc", "." };
	int dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	struct span list = { 0 };

	if (dir < 0)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(places) && !list.ptr; i++)
		list = task_list_read_directory(dir, places[i]);
	close(dir);
	if (!list.ptr)
		return false;
	add_list(job, &(struct input){ .name = path }, "", list);
	return true;
}
