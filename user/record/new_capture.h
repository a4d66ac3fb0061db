/* SPDX-License-Identifier: GPL-2.0 */
/* The files that a recorder creates, and how each capture begins. */
#ifndef RECORD_NEW_CAPTURE_H
#define RECORD_NEW_CAPTURE_H

#include "record/tracedat/capture.h"

/* A new file that only its owner can read. With @replace, it replaces one of that name. */
int create_private_file(const char *path, bool replace, struct error *err);

/* Create a capture of @src that begins at @ts, with the date and the NFS mounts as notes. */
struct capture *create_capture(const char *path, bool replace, u64 max_bytes, struct source *src,
			       s64 ts, struct error *err);

#endif
