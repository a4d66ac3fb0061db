/* SPDX-License-Identifier: GPL-2.0 */
/* Writes a source's events and losses to a new trace.dat. */
#ifndef RECORD_TRACEDAT_CAPTURE_H
#define RECORD_TRACEDAT_CAPTURE_H

#include "source/source.h"

struct capture;

struct capture_config {
	const char *path;
	struct source *source;
	s32 nr_cpus;
	u64 max_bytes;
};

struct capture_result {
	u64 events;
	u64 bytes;
	bool full; /* it reached @max_bytes, and lacks what came after */
	struct error notice;
};

/* Takes over @fd, the empty file at @config->path. */
struct capture *capture_begin(int fd, const struct capture_config *config);

/* Takes whatever the source yields, in that order. */
void capture_add(struct capture *capture, const struct event *ev);

/* An xprt_record_note event, at the time of the latest event. */
void capture_note(struct capture *capture, const char *format, ...) PRINTF(2, 3);

/* Make all so far part of the file. False once nothing more can be written. */
bool capture_flush(struct capture *capture);

/* Whether no record has come since the last flush. */
bool capture_is_idle(const struct capture *capture);

/* Frees @capture. After a failure the file still holds all that was flushed before it. */
int capture_end(struct capture *capture, struct capture_result *result, struct error *err);

#endif
