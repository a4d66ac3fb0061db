// SPDX-License-Identifier: GPL-2.0
/* A saved list of RPC tasks as a source: a trace of one moment. */
#include "source/containers.h"
#include "source/listing/records.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/span.h"

#define MAX_SIZE (64 << 20)

/* The first task comes within this many bytes. */
#define PEEK_SIZE (64 << 10)

struct task_file {
	struct source source;
	struct format_table formats;
	struct listed_set tasks;
	struct map seen; /* a mail can quote a task, and two lists can both have it */
	size_t next;
	struct event event;
};

static struct task_file *to_task_file(struct source *src)
{
	return container_of(src, struct task_file, source);
}

static const struct event *task_file_next(struct source *src)
{
	struct task_file *file = to_task_file(src);

	while (file->next < file->tasks.count) {
		struct listed *at = &file->tasks.at[file->next++];

		if (map_put(&file->seen, (u64)(u32)at->task.client_id << 32 | at->task.task_id, at))
			continue;
		src->events++;
		file->event = listed_event(&file->formats, at, 0);
		if (file->event.type)
			return &file->event;
	}
	if (file->event.kind == EVENT_QUIET)
		return NULL;
	file->event = (struct event){ .kind = EVENT_QUIET, .cpu = -1 };
	return &file->event;
}

static const char *task_file_comm(struct source *src UNUSED, const struct event *ev UNUSED)
{
	return NULL;
}

static void task_file_close(struct source *src)
{
	struct task_file *file = to_task_file(src);

	format_table_clear(&file->formats);
	map_clear(&file->seen, NULL);
	free(file->tasks.at);
	free(file);
}

static const struct source_ops task_file_ops = {
	.next = task_file_next,
	.comm = task_file_comm,
	.close = task_file_close,
};

/* Beside a trace, a list of tasks is only a remark: nothing says when it was made. */
bool input_is_task_list(struct input *in)
{
	struct span text;

	if (in->size)
		input_extend_head(in, PEEK_SIZE, NONE);
	if (span_starts(in->head, TASK_LIST_HEADING))
		return true;
	if (!span_has(in->head, " q:"))
		return false;
	for (text = in->head; text.len && !is_task_line(span_take(&text, '\n'));)
		if (!text.len)
			return false;
	return in->size ? !input_has_event_lines(in) : !span_has(in->head, ": task:");
}

struct source *task_list_open(struct input *in, const struct source_config *config,
			      struct error *err UNUSED)
{
	struct task_file *file = xcalloc(1, sizeof(*file));

	file->source.ops = &task_file_ops;
	file->source.name = in->name;
	file->source.info.timed = true;
	file->source.why_empty = "no RPC task was open when the list was made";
	file->formats.binder = config->binder;
	file->formats.long_size = sizeof(long);
	listed_add_format(&file->formats, LISTED_TASK);
	for (size_t len = 0; len < in->head.len && len < MAX_SIZE;) {
		len = in->head.len;
		input_extend_head(in, 2 * len, NONE);
	}
	task_list_parse(in->head, &file->tasks);
	input_report_fault(in, &file->source.damage);
	input_close(in);
	return &file->source;
}
