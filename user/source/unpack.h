/* SPDX-License-Identifier: GPL-2.0 */
/* Unpacks an input while it is read, if it is gzip, zstd or UTF-16. */
#ifndef SOURCE_UNPACK_H
#define SOURCE_UNPACK_H

#include "source/decompress.h"
#include "source/input.h"

struct unpacker {
	struct input packed;
	const char *command; /* with which the user can unpack it */
	struct decompressor decompressor; /* COMPRESSION_NONE for UTF-16 */
	bool has_output; /* it may yield more without further input */
	bool is_unverified; /* it has yielded bytes of a frame whose checksum is still to come */
	struct span left; /* in @buffer */
	char buffer[64 << 10];
};

/* If @in is packed, make it yield the unpacked bytes, and return true. */
bool input_unpack(struct input *in);

/* The same, also for an input that was packed more than once. */
void input_unpack_all(struct input *in);

size_t unpacker_read(struct unpacker *unpacker, void *buf, size_t len, struct input_fault *fault);
bool unpacker_needs_input(const struct unpacker *unpacker);

#endif
