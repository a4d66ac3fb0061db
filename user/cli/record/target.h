/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a recorder creates, and how each capture begins. */
#ifndef CLI_RECORD_TARGET_H
#define CLI_RECORD_TARGET_H

#include "output/tracedat/capture.h"

/* Fails if target_create() clearly would. */
int target_check(const char *path, bool force, struct error *err);

/* A new file that only its owner can read. With @force, it replaces one of that name. */
int target_create(const char *path, bool force, struct error *err);

/* Warn if writing to @path would be traced itself, and hang when the mount does. */
void target_warn_of_nfs(const char *path);

/* Create a capture of @src that begins at @ts, with the date and the NFS mounts as notes. */
struct capture *target_begin_capture(const char *path, bool force, u64 max_bytes,
				     struct source *src, s64 ts, struct error *err);

#endif
