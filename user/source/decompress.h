/* SPDX-License-Identifier: GPL-2.0 */
/* Decompresses zstd, zlib and gzip: whole files, trace.dat's chunks and perf's records. */
#ifndef SOURCE_DECOMPRESS_H
#define SOURCE_DECOMPRESS_H

#include <zlib.h>
#include <zstd.h>

#include "util/base.h"

enum compression {
	COMPRESSION_NONE,
	COMPRESSION_ZSTD,
	COMPRESSION_ZLIB, /* or gzip */
};

/* Zero it and set @kind. It must not move after its first use. */
struct decompressor {
	enum compression kind;
	bool in_frame; /* the compressed data must not end here */
	const char *fault; /* why decompress() has failed, or NULL */
	z_stream zlib;
	ZSTD_DCtx *zstd;
};

/* Consume bytes from the front of @packed. Returns how many of @size bytes it has written. */
size_t decompress(struct decompressor *dec, struct span *packed, void *to, size_t size);

/* False unless @packed is one whole frame that gives exactly @size bytes. */
bool decompress_frame(struct decompressor *dec, struct span packed, void *to, size_t size);

/* Forget the current frame and any fault. */
void decompressor_reset(struct decompressor *dec);
void decompressor_clear(struct decompressor *dec);

bool starts_zstd_frame(struct span packed);

#endif
