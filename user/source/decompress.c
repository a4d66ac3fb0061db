// SPDX-License-Identifier: GPL-2.0
#include "source/decompress.h"

#include <zstd_errors.h>

#include "util/alloc.h"
#include "util/span.h"

#define ZLIB_OR_GZIP (MAX_WBITS + 32)

static size_t decompress_zlib(struct decompressor *dec, struct span *packed, void *to, size_t size)
{
	z_stream *z = &dec->zlib;
	int status;

	if (!z->state && inflateInit2(z, ZLIB_OR_GZIP) != Z_OK)
		out_of_memory();
	z->next_in = (u8 *)packed->ptr;
	z->avail_in = packed->len;
	z->next_out = to;
	z->avail_out = size;
	status = inflate(z, Z_SYNC_FLUSH);
	*packed = span_from(*packed, packed->len - z->avail_in);
	dec->in_frame = status != Z_STREAM_END;
	if (status == Z_STREAM_END)
		inflateReset(z);
	else if (status != Z_OK && status != Z_BUF_ERROR)
		dec->fault = "the gzip stream is corrupt";
	return size - z->avail_out;
}

static size_t decompress_zstd(struct decompressor *dec, struct span *packed, void *to, size_t size)
{
	ZSTD_inBuffer in = { packed->ptr, packed->len, 0 };
	ZSTD_outBuffer out = { to, size, 0 };
	size_t status;

	if (!dec->zstd && !(dec->zstd = ZSTD_createDCtx()))
		out_of_memory();
	status = ZSTD_decompressStream(dec->zstd, &out, &in);
	*packed = span_from(*packed, in.pos);
	dec->in_frame = status;
	if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
		dec->fault = "its zstd window is above the limit of 128 MiB; "
			     "unpack it with: zstd -d --long=31";
	else if (ZSTD_isError(status))
		dec->fault = "the zstd stream is corrupt";
	return out.pos;
}

size_t decompress(struct decompressor *dec, struct span *packed, void *to, size_t size)
{
	return dec->kind == COMPRESSION_ZLIB ? decompress_zlib(dec, packed, to, size) :
					       decompress_zstd(dec, packed, to, size);
}

bool decompress_frame(struct decompressor *dec, struct span packed, void *to, size_t size)
{
	decompressor_reset(dec);
	return decompress(dec, &packed, to, size) == size && !dec->in_frame;
}

void decompressor_reset(struct decompressor *dec)
{
	inflateReset(&dec->zlib);
	if (dec->zstd)
		ZSTD_DCtx_reset(dec->zstd, ZSTD_reset_session_only);
	dec->fault = NULL;
}

void decompressor_clear(struct decompressor *dec)
{
	inflateEnd(&dec->zlib);
	ZSTD_freeDCtx(dec->zstd);
}

bool starts_zstd_frame(struct span packed)
{
	return span_starts(packed, "\x28\xb5\x2f\xfd");
}
