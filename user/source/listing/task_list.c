// SPDX-License-Identifier: GPL-2.0
/*
 * A line of sunrpc/rpc_clnt/ID/tasks, as tasks_show() in net/sunrpc/debugfs.c prints it:
 *
 *   TASK FLAGS STATUS 0xCLIENT 0xXID TIMEOUT OPS [MODULE] PROGRAMvN PROC a:ACTION [MODULE] q:QUEUE
 */
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>

#include "source/listing/records.h"
#include "source/text/value.h"
#include "util/alloc.h"
#include "util/file.h"

#define MAX_TASKS (1 << 18)

#define COPY(array, text) span_copy(array, sizeof(array), text)

static bool parse_numbers(struct span *line, struct listed_task *task)
{
	u64 id, flags, status, client, xid, timeout;

	if (!scan_decimal(line, &id) || !scan_blanks(line) || !scan_hex(line, &flags) ||
	    !scan_blanks(line) || !scan_signed(line, &status) || !scan_literal(line, " 0x") ||
	    !scan_hex(line, &client) || !scan_literal(line, " 0x") || !scan_hex(line, &xid) ||
	    !scan_blanks(line) || !scan_signed(line, &timeout))
		return false;
	task->task_id = id;
	task->flags = flags;
	task->status = (s32)status;
	task->client_id = (s32)client;
	task->xid = xid;
	return true;
}

static bool parse_task(struct span line, struct listed_task *task)
{
	struct span action, queue, program;
	const char *mark;

	while (scan_blanks(&line) || scan_literal(&line, ">"))
		;
	if (!parse_numbers(&line, task))
		return false;
	chop_char(&line, '\r');
	chop_blanks(&line);
	action = span_after(line, " a:");
	queue = span_after(action, " q:");
	if (!queue.ptr)
		return false;
	line.len = action.ptr - strlen(" a:") - line.ptr;
	COPY(task->procname, chop_word(&line));
	chop_blanks(&line);
	program = chop_word(&line);
	mark = memrchr(program.ptr, 'v', program.len);
	if (!mark)
		return false;
	COPY(task->progname, ((struct span){ program.ptr, mark - program.ptr }));
	task->version = MAX(span_number(span_from(program, mark + 1 - program.ptr)), 0);
	COPY(task->action, span_take(&action, ' '));
	COPY(task->q_name, span_is(queue, "none") ? span_of("") : queue);
	return true;
}

bool is_task_line(struct span line)
{
	struct listed_task task;

	return parse_task(line, &task);
}

static void parse_client(struct span line, struct listed_task *client)
{
	u64 id;

	*client = (struct listed_task){ .client_id = scan_hex(&line, &id) ? (s32)id : -1 };
	scan_blanks(&line);
	COPY(client->netid, span_take(&line, ' '));
	COPY(client->addr, span_take(&line, ' '));
	COPY(client->port, span_take(&line, ' '));
}

void task_list_parse(struct span text, struct listed_set *tasks)
{
	struct listed_task client = { .client_id = -1 };

	while (text.len && tasks->count < MAX_TASKS) {
		struct span line = span_take(&text, '\n');
		struct listed record;

		/* The padding is stored in recordings too. */
		memset(&record, 0, sizeof(record));
		if (scan_literal(&line, "client "))
			parse_client(line, &client);
		if (!parse_task(line, &record.task))
			continue;
		if (record.task.client_id == client.client_id) {
			COPY(record.task.netid, span_of(client.netid));
			COPY(record.task.addr, span_of(client.addr));
			COPY(record.task.port, span_of(client.port));
		}
		record.type = LISTED_TASK;
		record.pid = -1;
		memcpy(APPEND(tasks->at, tasks->count), &record, sizeof(record));
	}
}

void task_list_put_client(FILE *to, struct span id, struct span info)
{
	static const char *const keys[] = { "netid:", "addr:", "port:" };

	fprintf(to, "\nclient %.*s", (int)id.len, id.ptr);
	for (size_t i = 0; i < ARRAY_SIZE(keys) && span_has(info, keys[i]); i++) {
		struct span value = span_after(info, keys[i]);

		scan_blanks(&value);
		value = span_take(&value, '\n');
		fprintf(to, " %.*s", (int)value.len, value.ptr);
	}
	fputc('\n', to);
}

static void put_tasks(FILE *to, int clients, const char *id)
{
	struct span tasks, info = { 0 };
	char path[NAME_MAX + 16];

	snprintf(path, sizeof(path), "%s/tasks", id);
	tasks = file_read_at(clients, path);

	/* With nconnect a client has several transports, which all lead to one server. */
	snprintf(path, sizeof(path), "%s/xprt/info", id);
	if (tasks.len) {
		info = file_read_at(clients, path);
		task_list_put_client(to, span_of(id), info);
		fwrite(tasks.ptr, 1, tasks.len, to);
	}
	free((char *)tasks.ptr);
	free((char *)info.ptr);
}

struct span task_list_read_directory(int dir, const char *path)
{
	const struct dirent *entry;
	char inside[PATH_MAX];
	struct span text;
	DIR *clients;
	FILE *to;

	snprintf(inside, sizeof(inside), "%s/rpc_clnt", path);
	clients = directory_open_at(dir, inside);
	if (!clients)
		return (struct span){ 0 };
	to = xmemstream(&text);
	while ((entry = readdir(clients)))
		if (*entry->d_name != '.')
			put_tasks(to, dirfd(clients), entry->d_name);
	closedir(clients);
	fclose(to);
	return text;
}
