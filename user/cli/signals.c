// SPDX-License-Identifier: GPL-2.0
#include "cli/signals.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

#include "util/clock.h"

static volatile sig_atomic_t command_pid;
static volatile sig_atomic_t wants_stop;
static volatile sig_atomic_t wants_snapshot;
static _Atomic s64 command_ended_at = NONE;
static bool leads_session;

/* A terminal signals the whole process group, except for a hang-up, which its leader gets. */
static void pass_on(int number, siginfo_t *info, void *context UNUSED)
{
	bool has_it = info->si_code == SI_KERNEL && !(number == SIGHUP && leads_session);
	int error = errno;

	if (command_pid && !has_it && info->si_pid != command_pid)
		kill(command_pid, number);
	errno = error;
}

static void take_note(int number, siginfo_t *info, void *context UNUSED)
{
	if (number == SIGUSR2)
		wants_snapshot = 1;
	else if (number != SIGCHLD)
		wants_stop = 1;
	else if (info->si_pid == command_pid)
		command_ended_at = monotonic_ns();
}

static void handle(int number, void (*handler)(int number, siginfo_t *info, void *context),
		   int flags)
{
	struct sigaction action = { .sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags };
	struct sigaction old;

	/* Under nohup, SIGHUP stays ignored. */
	if (number != SIGHUP || sigaction(number, NULL, &old) || old.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

void signals_catch(pid_t command, bool for_snapshots)
{
	static const int ending[] = { SIGINT, SIGTERM, SIGHUP };
	static const int others[] = { SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM };

	command_pid = command;
	leads_session = getsid(0) == getpid();

	/* Without a command, a second signal is not caught. The file is whole even then. */
	for (size_t i = 0; i < ARRAY_SIZE(ending); i++)
		handle(ending[i], command ? pass_on : take_note,
		       SA_RESTART | (command ? 0 : SA_RESETHAND));
	for (size_t i = 0; command && i < ARRAY_SIZE(others); i++)
		handle(others[i], pass_on, SA_RESTART);
	if (for_snapshots)
		handle(SIGUSR2, take_note, SA_RESTART);

	/* SIGCHLD interrupts the source's sleep, so the command's end is seen at once. */
	handle(SIGCHLD, take_note, SA_RESTART | SA_NOCLDSTOP);

	/* A file size limit then shows as a failed write. */
	signal(SIGXFSZ, SIG_IGN);
}

void signals_forget_command(void)
{
	command_pid = 0;
}

s64 signals_command_ended_at(void)
{
	return command_ended_at;
}

bool signals_want_stop(void)
{
	return wants_stop;
}

void signals_ask_stop(void)
{
	wants_stop = 1;
}

bool signals_want_snapshot(void)
{
	bool wanted = wants_snapshot;

	if (wanted)
		wants_snapshot = 0;
	return wanted;
}
