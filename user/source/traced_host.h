/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about the traced host: its time of day and its NFS mounts. */
#ifndef SOURCE_TRACED_HOST_H
#define SOURCE_TRACED_HOST_H

#include "source/source.h"

/* The parts of one of trace_info's mounts. */
struct mount_parts {
	struct span export;
	struct span dir;
	struct span options; /* separated by commas */
};

struct mount_parts mount_parts_of(const char *mount);

/* Learn from the running host, whose trace has the mono clock. */
void traced_host_read_live(struct trace_info *info);

/* Learn from a record at the start of a capture, if it is one of the notes that record writes. */
void traced_host_read_note(struct trace_info *info, const struct event *ev);

#endif
