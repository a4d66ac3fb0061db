// SPDX-License-Identifier: GPL-2.0
#include "source/kernel_tasks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define CLIENTS_DIR "/sys/kernel/debug/sunrpc/rpc_clnt"

/* A line begins with the task id, flags, status, client id and XID. */
static bool line_is_of(char *line, s64 task, s64 xid)
{
	s64 listed_task = strtoll(line, &line, 10);

	for (int column = 0; column < 3; column++)
		strtoll(line, &line, 16);
	return listed_task == task && (xid == NONE || strtoll(line, NULL, 16) == xid);
}

enum task_presence kernel_task_presence(s64 client, s64 task, s64 xid)
{
	bool found = false;
	char line[512];
	FILE *file;

	if (client == NONE || task == NONE || access(CLIENTS_DIR, X_OK))
		return TASK_PRESENCE_UNKNOWN;
	snprintf(line, sizeof(line), CLIENTS_DIR "/%llx/tasks", (unsigned long long)client);
	file = fopen(line, "re");
	if (!file)
		return errno == ENOENT ? TASK_ABSENT : TASK_PRESENCE_UNKNOWN;
	while (!found && fgets(line, sizeof(line), file))
		found = line_is_of(line, task, xid);
	fclose(file);
	return found ? TASK_PRESENT : TASK_ABSENT;
}
