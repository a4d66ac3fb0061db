// SPDX-License-Identifier: GPL-2.0
#include "source/comms.h"

#include <stdio.h>

#include "util/alloc.h"
#include "util/span.h"

#define COMM_MAX_LEN 63

void comms_set(struct comms *comms, s32 pid, struct span name)
{
	free(map_put(&comms->by_pid, (u32)pid, xmemdup0(name.ptr, MIN(name.len, COMM_MAX_LEN))));
}

void comms_parse(struct comms *comms, struct span text)
{
	while (text.len) {
		struct span name = span_take(&text, '\n');
		s64 pid = span_number(span_take(&name, ' '));

		if (pid > 0 && name.len && !span_is(name, "<...>"))
			comms_set(comms, (s32)pid, name);
	}
}

void comms_read_proc(struct comms *comms, s32 pid)
{
	char text[COMM_MAX_LEN + 1];
	size_t len;
	FILE *file;

	snprintf(text, sizeof(text), "/proc/%d/comm", pid);
	file = fopen(text, "re");
	if (!file)
		return;
	len = fread(text, 1, sizeof(text), file);
	if (len > 1)
		comms_set(comms, pid, (struct span){ text, len - 1 });
	fclose(file);
}

const char *comms_get(const struct comms *comms, s32 pid)
{
	return pid ? map_get(&comms->by_pid, (u32)pid) : "<idle>";
}

void comms_clear(struct comms *comms)
{
	map_clear(&comms->by_pid, free);
}
