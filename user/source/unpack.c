// SPDX-License-Identifier: GPL-2.0
#include "source/unpack.h"

#include <iconv.h>

#include "util/alloc.h"
#include "util/span.h"

#define MAX_LAYERS 4

static const struct codec {
	const char *magic;
	const char *command;
	enum compression compression;
} codecs[] = {
	{ "\x1f\x8b", "gzip -d", COMPRESSION_ZLIB },
	{ "\x28\xb5\x2f\xfd", "zstd -d --long=31", COMPRESSION_ZSTD },
	{ "\x50\x2a\x4d\x18", "zstd -d --long=31", COMPRESSION_ZSTD }, /* from pzstd */
	{ "\xff\xfe", "iconv -f utf-16", COMPRESSION_NONE }, /* from PowerShell */
	{ "\xfe\xff", "iconv -f utf-16", COMPRESSION_NONE },
};

bool input_unpack(struct input *in)
{
	for (const struct codec *at = codecs; at < codecs + ARRAY_SIZE(codecs); at++) {
		struct unpacker *unpacker;

		if (!span_starts(in->head, at->magic))
			continue;
		unpacker = xcalloc(1, sizeof(*unpacker));
		unpacker->packed = *in;
		unpacker->command = at->command;
		unpacker->decompressor.kind = at->compression;
		unpacker->left.ptr = unpacker->buffer;
		*in = (struct input){ .name = in->name,
				      .fd = -1,
				      .size = in->size,
				      .unpacker = unpacker,
				      .fault = in->fault };
		input_extend_head(in, INPUT_HEAD_SIZE, NONE);
		return true;
	}
	return false;
}

void input_unpack_all(struct input *in)
{
	for (int layers = 0; layers < MAX_LAYERS && input_unpack(in); layers++)
		;
}

/* UCS-2 is built into the C library; UTF-16 needs a module, which a static program lacks. */
static size_t convert_utf16(struct unpacker *unpacker, char *buf, size_t len)
{
	bool is_big_endian = *unpacker->packed.head.ptr == '\xfe';
	iconv_t converter = iconv_open("UTF-8//IGNORE", is_big_endian ? "UCS-2BE" : "UCS-2LE");
	size_t room = len;

	if ((intptr_t)converter == -1)
		out_of_memory();
	iconv(converter, (char **)&unpacker->left.ptr, &unpacker->left.len, &buf, &room);
	iconv_close(converter);
	unpacker->decompressor.in_frame = unpacker->left.len;
	return len - room;
}

static size_t unpack(struct unpacker *unpacker, char *buf, size_t len)
{
	struct decompressor *dec = &unpacker->decompressor;
	size_t got;

	if (dec->kind == COMPRESSION_NONE)
		return convert_utf16(unpacker, buf, len);

	/* A zstd call that fails loses what it has unpacked, so each gets no more than a block. */
	len = MIN(len, ZSTD_BLOCKSIZE_MAX);
	got = decompress(dec, &unpacker->left, buf, len);
	unpacker->has_output = dec->in_frame && got == len;
	unpacker->is_unverified = dec->in_frame && (got || unpacker->is_unverified);
	return got;
}

static bool refill(struct unpacker *unpacker)
{
	size_t kept = unpacker->left.len;
	char *buffer = memmove(unpacker->buffer, unpacker->left.ptr, kept);
	size_t got = input_read(&unpacker->packed, buffer + kept, sizeof(unpacker->buffer) - kept);

	unpacker->left = (struct span){ buffer, kept + got };
	if (!got && unpacker->decompressor.in_frame) {
		unpacker->decompressor.fault = "the packed stream is cut short";
		unpacker->is_unverified = false;
	}
	return got;
}

bool unpacker_needs_input(const struct unpacker *unpacker)
{
	size_t unit = unpacker->decompressor.kind == COMPRESSION_NONE ? 2 : 1;

	return unpacker->left.len < unit && !unpacker->has_output;
}

size_t unpacker_read(struct unpacker *unpacker, void *buf, size_t len, struct input_fault *fault)
{
	const struct decompressor *dec = &unpacker->decompressor;
	size_t got = 0;

	while (!got && !dec->fault && (!unpacker_needs_input(unpacker) || refill(unpacker)))
		got = unpack(unpacker, buf, len);
	if (unpacker->packed.fault.cause)
		*fault = unpacker->packed.fault;
	else if (dec->fault)
		*fault = (struct input_fault){ dec->fault,
					       unpacker->packed.position - unpacker->left.len,
					       unpacker->is_unverified };
	return got;
}
