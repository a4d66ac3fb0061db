/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of a file or pipe, unpacked if they are gzip, zstd or UTF-16. */
#ifndef SOURCE_TEXT_STREAM_H
#define SOURCE_TEXT_STREAM_H

#include "source/input.h"

/* A read needs room for this many bytes, to be sure of yielding any. */
#define STREAM_MIN_READ 4

struct stream;

/* Starts at the first byte. A seekable input can have several streams at once. */
struct stream *stream_open(struct input *in);
void stream_close(struct stream *stream);

/* As much as is at hand; 0 at the end, or where the stream is broken. */
size_t stream_read(struct stream *stream, char *buf, size_t len);

/* False if nothing has come to read within @timeout_ms. */
bool stream_wait(struct stream *stream, int timeout_ms);

/* How much of the input has been used. */
u64 stream_position(const struct stream *stream);

/* Why the stream ended early; NULL if it has not. */
const char *stream_fault(const struct stream *stream);

/* The command that unpacks @in; NULL if it is not packed. */
const char *stream_unpacker(const struct input *in);
bool stream_can_read(const struct input *in);

#endif
