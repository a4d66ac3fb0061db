/* SPDX-License-Identifier: GPL-2.0 */
/* A capture file or pipe, before its kind is known. */
#ifndef SOURCE_INPUT_H
#define SOURCE_INPUT_H

#include "util/error.h"

#define INPUT_HEAD_SIZE 64

struct input {
	const char *name;
	int fd;
	bool seekable;
	u64 size; /* if seekable */
	u64 position; /* of input_read() */
	u8 head[INPUT_HEAD_SIZE]; /* the first bytes, which input_read() yields again */
	size_t head_len;
	int error; /* errno of a read that failed */
};

int input_open(struct input *in, const char *path, struct error *err);
void input_close(struct input *in);

/* Read onwards, as much as is at hand; 0 at the end or on an error. */
size_t input_read(struct input *in, void *buf, size_t len);

/* Copy a pipe to an unnamed temporary file. Call it before any input_read(). */
int input_make_seekable(struct input *in, struct error *err);

/* Returns less than @len only at the end or on an error. */
size_t input_read_at(struct input *in, void *buf, size_t len, u64 offset);

#endif
