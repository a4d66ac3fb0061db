/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a file or pipe, before the kind of capture is known. */
#ifndef SOURCE_INPUT_H
#define SOURCE_INPUT_H

#include "source/bytes.h"
#include "util/error.h"

/* Enough of the first bytes to hold any magic number. */
#define INPUT_HEAD_SIZE 64

/* A read needs room for one character of UTF-8. */
#define INPUT_MIN_READ 4

/* The limit on what one path unpacks to in a temporary file. */
#define INPUT_MAX_UNPACKED_GIB 16

/* Why an input ended early. */
struct input_fault {
	const char *cause; /* NULL if it did not */
	u64 offset;
	bool is_corrupt; /* the bytes before it may be wrong too */
};

struct input {
	const char *name;
	int fd;
	bool seekable; /* input_read_at() works */
	u64 start; /* where in @fd it begins: an archive's part shares a file with others */
	u64 size; /* of the file as it is stored; 0 for a pipe, which can be read only once */
	u64 position; /* of input_read() */
	struct span head; /* the first bytes, which input_read() yields again */
	struct unpacker *unpacker; /* if set, the bytes come from it, and not from @fd */
	struct input_fault fault;
};

int input_open(struct input *in, const char *path, struct error *err);
void input_close(struct input *in);

/* Open an input that is not a pipe once more, at its first byte. */
void input_reopen(struct input *copy, const struct input *in);

/* Read on until @in->head has @len bytes, the input ends, or it is @deadline_ns unless NONE. */
void input_extend_head(struct input *in, size_t len, s64 deadline_ns);

/* Read onwards, as much as is at hand; 0 at the end or on a fault. */
size_t input_read(struct input *in, void *buf, size_t len);

/* False if a pipe has nothing to read before monotonic_ns() is @deadline_ns. */
bool input_wait(const struct input *in, s64 deadline_ns);

/* How much of the stored file has been used. */
u64 input_progress(const struct input *in);

/* Copy the bytes to an unnamed temporary file, if need be. Call it before any input_read(). */
int input_make_seekable(struct input *in, struct error *err);

/* Returns less than @len only at the end or on a fault. */
size_t input_read_at(struct input *in, void *buf, size_t len, u64 offset);

/* As much of @len bytes as the file has, in memory of their own: free(@*memory). */
struct cursor input_load(struct input *in, u64 offset, u64 len, bool swap, void **memory);

/* Put the fault, if there is one, in @err. */
void input_report_fault(const struct input *in, struct error *err);

/* Set @err to the file's name, @offset and @cause, and return -1. */
int input_fail(const struct input *in, u64 offset, const char *cause, struct error *err);

#endif
