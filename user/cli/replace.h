/* SPDX-License-Identifier: GPL-2.0 */
/* Replaces a file in one step, so that a reader finds all of the old or all of the new. */
#ifndef CLI_REPLACE_H
#define CLI_REPLACE_H

#include <limits.h>
#include <signal.h>

#include "output/out.h"
#include "util/error.h"
#include "util/file.h"

struct replacement {
	const char *name; /* for messages */
	char path[PATH_MAX]; /* with links resolved */
	struct successor successor;
	sigset_t old_mask;
	struct out out;
};

/* On success, write to @file->out and then commit. No signal is taken in between. */
int replace_begin(struct replacement *file, const char *path, struct error *err);

/* If this fails, the old file stays and nothing else does. */
int replace_commit(struct replacement *file, struct error *err);

/* Whether replace_begin() would succeed. */
int replace_check(const char *path, struct error *err);

#endif
