/* SPDX-License-Identifier: GPL-2.0 */
/* The process that a recording lasts for: a command that it starts, or one that was running. */
#ifndef CLI_JOB_H
#define CLI_JOB_H

#include <sys/types.h>

#include "util/error.h"

/* A zeroed one is no job, and never ends. */
struct job {
	pid_t pid;
	char name[64];
	bool is_child;
	bool has_ended;
	int fd; /* the socket to a child that has not started, or another process's /proc directory
		 */
	int start_error;
	s64 started_at;
	s64 ended_at;
	s64 wait_status; /* NONE if not known, as are the others */
	s64 user_ns;
	s64 system_ns;
	s64 peak_bytes;
};

/*
 * Fork, and hold the child back. Do so before changing anything that it would inherit.
 * It runs as @user_name, unless that is NULL.
 */
int job_prepare(struct job *job, char **argv, const char *user_name, struct error *err);
int job_attach(struct job *job, pid_t pid, struct error *err);

/* False if the command could not be started. */
bool job_start(struct job *job);

/* Give up a job that has not been started. */
void job_cancel(struct job *job);
bool job_has_ended(struct job *job);

/* Wait for a child, and say how the job went. Returns the status that a shell would give. */
int job_finish(struct job *job);

#endif
