// SPDX-License-Identifier: GPL-2.0
#include "source/text/stream.h"

#include <poll.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "source/bytes.h"
#include "util/alloc.h"
#include "util/span.h"

#define PACKED_SIZE (64 << 10)
#define GZIP_WINDOW_BITS (MAX_WBITS + 16)

struct codec {
	const char *magic;
	const char *unpacker;
	/* Turns some of the packed bytes into at most @len others. */
	size_t (*unpack)(struct stream *stream, char *buf, size_t len);
};

struct stream {
	struct input *in;
	const struct codec *codec; /* NULL for plain bytes */
	u64 offset; /* of the next read from the input */
	const char *fault;
	bool in_frame; /* the input must not end here */
	bool has_output; /* the codec may yield more without further input */
	z_stream gzip;
	ZSTD_DCtx *zstd;
	size_t start, end; /* what is left in @packed */
	u8 packed[PACKED_SIZE];
};

static size_t unpack_gzip(struct stream *stream, char *buf, size_t len)
{
	z_stream *z = &stream->gzip;
	int status = z->state ? Z_OK : inflateInit2(z, GZIP_WINDOW_BITS);

	z->next_in = stream->packed + stream->start;
	z->avail_in = stream->end - stream->start;
	z->next_out = (u8 *)buf;
	z->avail_out = len;
	if (status == Z_OK)
		status = inflate(z, Z_SYNC_FLUSH);
	stream->start = stream->end - z->avail_in;
	stream->in_frame = status != Z_STREAM_END;
	stream->has_output = stream->in_frame && !z->avail_out;
	if (status == Z_STREAM_END)
		inflateReset(z);
	else if (status != Z_OK && status != Z_BUF_ERROR)
		stream->fault = "the gzip stream is corrupt";
	return len - z->avail_out;
}

static size_t unpack_zstd(struct stream *stream, char *buf, size_t len)
{
	ZSTD_inBuffer from = { stream->packed, stream->end, stream->start };
	ZSTD_outBuffer to = { buf, len, 0 };
	size_t status;

	if (!stream->zstd)
		stream->zstd = ZSTD_createDCtx();
	if (!stream->zstd) {
		stream->fault = "there is no memory to unpack it";
		return 0;
	}

	/* A call that fails loses what it has unpacked, so each gets no more than a block. */
	to.size = MIN(len, ZSTD_BLOCKSIZE_MAX);
	status = ZSTD_decompressStream(stream->zstd, &to, &from);
	stream->start = from.pos;
	stream->in_frame = status;
	stream->has_output = status && to.pos == to.size;
	if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
		stream->fault = "its zstd window is above the limit of 128 MiB; "
				"unpack it with: zstd -d --long=31";
	else if (ZSTD_isError(status))
		stream->fault = "the zstd stream is corrupt";
	return to.pos;
}

static char *put_utf8(char *to, u32 code)
{
	if (code >= 0x800) {
		*to++ = (char)(0xe0 | code >> 12);
		*to++ = (char)(0x80 | (code >> 6 & 0x3f));
	} else if (code >= 0x80) {
		*to++ = (char)(0xc0 | code >> 6);
	}
	*to++ = (char)(code < 0x80 ? code : 0x80 | (code & 0x3f));
	return to;
}

/* What a redirection in PowerShell writes. */
static size_t unpack_utf16(struct stream *stream, char *buf, size_t len)
{
	bool swap = (stream->in->head[0] == 0xfe) != HOST_IS_BIG_ENDIAN;
	char *to = buf;

	for (; stream->end - stream->start >= 2 && buf + len - to >= 3; stream->start += 2)
		to = put_utf8(to, load16(stream->packed + stream->start, swap));
	stream->in_frame = stream->start != stream->end;
	return to - buf;
}

static const struct codec codecs[] = {
	{ "\x1f\x8b", "gzip -d", unpack_gzip },
	{ "\x28\xb5\x2f\xfd", "zstd -d --long=31", unpack_zstd },
	{ "\x50\x2a\x4d\x18", "zstd -d --long=31", unpack_zstd }, /* from pzstd */
	{ "\xff\xfe", "iconv -f utf-16", unpack_utf16 },
	{ "\xfe\xff", "iconv -f utf-16", unpack_utf16 },
	{ "\xfd\x37zXZ", "xz -d", NULL },
	{ "BZh9", "bzip2 -d", NULL },
	{ "\x04\x22\x4d\x18", "lz4 -d", NULL },
	{ "PK\x03\x04", "unzip", NULL },
};

static const struct codec *codec_of(const struct input *in)
{
	for (size_t i = 0; i < ARRAY_SIZE(codecs); i++)
		if (span_starts((struct span){ (const char *)in->head, in->head_len },
				codecs[i].magic))
			return &codecs[i];
	return NULL;
}

const char *stream_unpacker(const struct input *in)
{
	return codec_of(in) ? codec_of(in)->unpacker : NULL;
}

bool stream_can_read(const struct input *in)
{
	return !codec_of(in) || codec_of(in)->unpack;
}

struct stream *stream_open(struct input *in)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->in = in;
	stream->codec = codec_of(in);
	return stream;
}

void stream_close(struct stream *stream)
{
	if (!stream)
		return;
	inflateEnd(&stream->gzip);
	ZSTD_freeDCtx(stream->zstd);
	free(stream);
}

static size_t read_input(struct stream *stream, void *buf, size_t len)
{
	struct input *in = stream->in;

	len = in->seekable ? input_read_at(in, buf, len, stream->offset) : input_read(in, buf, len);
	stream->offset += len;
	if (!len && in->error)
		stream->fault = strerror(in->error);
	return len;
}

static bool refill(struct stream *stream)
{
	size_t kept = stream->end - stream->start;

	memmove(stream->packed, stream->packed + stream->start, kept);
	stream->start = 0;
	stream->end = kept + read_input(stream, stream->packed + kept, PACKED_SIZE - kept);
	if (stream->end == kept && stream->in_frame && !stream->fault)
		stream->fault = "the packed stream is cut short";
	return stream->end > kept;
}

static bool needs_input(const struct stream *stream)
{
	size_t unit = stream->codec->unpack == unpack_utf16 ? 2 : 1;

	return stream->end - stream->start < unit && !stream->has_output;
}

size_t stream_read(struct stream *stream, char *buf, size_t len)
{
	size_t got = 0;

	if (!stream->codec)
		return read_input(stream, buf, len);
	while (!got && !stream->fault && (!needs_input(stream) || refill(stream)))
		got = stream->codec->unpack(stream, buf, len);
	return got;
}

bool stream_wait(struct stream *stream, int timeout_ms)
{
	struct input *in = stream->in;
	struct pollfd pipe = { .fd = in->fd, .events = POLLIN };

	if (in->seekable || in->position < in->head_len || (stream->codec && !needs_input(stream)))
		return true;
	return poll(&pipe, 1, timeout_ms);
}

u64 stream_position(const struct stream *stream)
{
	return stream->offset - (stream->end - stream->start);
}

const char *stream_fault(const struct stream *stream)
{
	return stream->fault;
}
