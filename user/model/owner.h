/* SPDX-License-Identifier: GPL-2.0 */
/* Who an operation was for, and on which file. */
#ifndef MODEL_OWNER_H
#define MODEL_OWNER_H

#include "util/base.h"

/* On a server: the caller's uid, the export as @mount, and the path within it. */
struct owner {
	s64 pid; /* of the process; stock events give only its thread's */
	const char *comm;
	s64 uid;
	const char *cgroup;
	const char *mount;
	const char *path;
};

#define OWNER_UNKNOWN ((struct owner){ .pid = NONE, .uid = NONE })

#endif
