/* SPDX-License-Identifier: GPL-2.0 */
/* What signals mean to a recorder. */
#ifndef CLI_RECORD_SIGNALS_H
#define CLI_RECORD_SIGNALS_H

#include <sys/types.h>

#include "util/base.h"

/*
 * With a @command, they are passed on to it, and its end ends the recording.
 * Without one, it is 0, and they ask for the end. SIGUSR2 can be kept for snapshots.
 */
void signals_catch(pid_t command, bool for_snapshots);

/* Its pid may be given to another process from now on. */
void signals_forget_command(void);

/* NONE if that has not been heard of. */
s64 signals_command_ended_at(void);
bool signals_want_stop(void);

/* True once for each request. */
bool signals_want_snapshot(void);

#endif
