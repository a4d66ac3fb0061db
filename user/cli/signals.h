/* SPDX-License-Identifier: GPL-2.0 */
/* What signals mean while the running kernel is traced. */
#ifndef CLI_SIGNALS_H
#define CLI_SIGNALS_H

#include <sys/types.h>

#include "util/base.h"

/*
 * With a @command, signals are passed on to it, and its end ends the recording.
 * If @command is 0, they ask for the end of the trace. SIGUSR2 can be kept for snapshots.
 */
void signals_catch(pid_t command, bool for_snapshots);

/* Call this when the command has been reaped: another process may now get its pid. */
void signals_forget_command(void);

/* When SIGCHLD came for the command; NONE if it has not come. */
s64 signals_command_ended_at(void);
bool signals_want_stop(void);

/* Has the effect of a first SIGINT. */
void signals_ask_stop(void);

/* True once for each SIGUSR2. */
bool signals_want_snapshot(void);

#endif
