// SPDX-License-Identifier: GPL-2.0
#include "source/text/packed.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

#define UNPACKED_MAX_GIB 16
#define CHUNK_SIZE (128 << 10)

static struct input input_with(struct span head)
{
	struct input in = { .fd = -1,
			    .seekable = true,
			    .head_len = MIN(head.len, INPUT_HEAD_SIZE) };

	memcpy(in.head, head.ptr, in.head_len);
	return in;
}

const struct container *packed_container(struct span head)
{
	struct input in = input_with(head);

	if (tracedat_container.matches(&in))
		return &tracedat_container;
	return perfdata_container.matches(&in) ? &perfdata_container : NULL;
}

static int append(struct input *file, struct span bytes)
{
	if (file->size + bytes.len > (u64)UNPACKED_MAX_GIB << 30) {
		errno = EFBIG;
		return -1;
	}
	file->size += bytes.len;
	return write_all(file->fd, bytes.ptr, bytes.len);
}

static int unpack_into(struct input *file, struct span head, struct stream *stream)
{
	char chunk[CHUNK_SIZE];

	file->fd = temporary_file();
	if (file->fd < 0)
		return -1;
	for (struct span bytes = head; bytes.len;) {
		if (append(file, bytes))
			return -1;
		bytes = (struct span){ chunk, stream_read(stream, chunk, sizeof(chunk)) };
	}
	return lseek(file->fd, (off_t)file->head_len, SEEK_SET) < 0 ? -1 : 0;
}

struct source *packed_open(const struct input *in, struct span head, struct stream *stream,
			   const struct source_config *config, struct error *err)
{
	struct input file = input_with(head);
	struct error cause = { 0 };
	struct source *src;

	file.name = in->name;
	if (unpack_into(&file, head, stream)) {
		error_set(err, "%s: cannot unpack it in %s (up to %d GiB): %s; unpack it with: %s",
			  in->name, temporary_dir(), UNPACKED_MAX_GIB, strerror(errno),
			  stream_unpacker(in));
		input_close(&file);
		return NULL;
	}
	if (stream_fault(stream))
		error_set(&cause, "%s: offset %llu: %s", in->name,
			  (unsigned long long)stream_position(stream), stream_fault(stream));

	src = packed_container(head)->open(&file, config, err);
	if (error_is_set(&cause))
		*(src ? &src->damage : err) = cause;
	return src;
}
