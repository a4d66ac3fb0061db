/* SPDX-License-Identifier: GPL-2.0 */
/* Task names by pid. A zeroed table is empty. */
#ifndef SOURCE_COMMS_H
#define SOURCE_COMMS_H

#include "util/map.h"

struct comms {
	struct map by_pid;
};

void comms_set(struct comms *comms, s32 pid, struct span name);

/* Add the "PID NAME" lines of tracefs's saved_cmdlines. */
void comms_parse(struct comms *comms, struct span text);

/* Add a task of this machine, if it still exists. */
void comms_read_proc(struct comms *comms, s32 pid);
const char *comms_get(const struct comms *comms, s32 pid);
void comms_clear(struct comms *comms);

#endif
