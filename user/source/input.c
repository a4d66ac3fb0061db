// SPDX-License-Identifier: GPL-2.0
#include "source/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "source/unpack.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/file.h"

/* Parsers of text look a few bytes past a line's end. */
#define INPUT_HEAD_SLACK 32

/* NOLINTBEGIN(misc-no-recursion): input_unpack_all() nests at most four inputs */

static size_t check_read(struct input *in, ssize_t got, u64 offset)
{
	if (got < 0)
		in->fault = (struct input_fault){ .cause = strerror(errno), .offset = offset };
	return MAX(got, 0);
}

/* @offset is that of the next byte. */
static size_t read_some(struct input *in, void *buf, size_t len, u64 offset)
{
	if (in->unpacker)
		return unpacker_read(in->unpacker, buf, len, &in->fault);
	if (!in->seekable)
		return check_read(in, TEMP_FAILURE_RETRY(read(in->fd, buf, len)), offset);
	len = offset < in->size ? MIN(len, in->size - offset) : 0;
	return check_read(in,
			  TEMP_FAILURE_RETRY(pread(in->fd, buf, len, (off_t)(in->start + offset))),
			  offset);
}

/* Whether read_some() can return before @deadline_ns. */
static bool has_more(const struct input *in, s64 deadline_ns)
{
	struct pollfd pipe = { .fd = in->fd, .events = POLLIN };

	if (in->size)
		return true;
	if (!in->unpacker)
		return poll(&pipe, 1, (int)(MAX(deadline_ns - monotonic_ns(), 0) / NS_PER_MS));
	return !unpacker_needs_input(in->unpacker) ||
	       input_wait(&in->unpacker->packed, deadline_ns);
}

void input_extend_head(struct input *in, size_t len, s64 deadline_ns)
{
	size_t size = MAX(len, in->head.len) + INPUT_MIN_READ;
	char *head = xrealloc((char *)in->head.ptr, size + INPUT_HEAD_SLACK, 1);

	in->head.ptr = head;
	for (size_t got = 1; got && in->head.len < len; in->head.len += got) {
		if (deadline_ns != NONE && !has_more(in, deadline_ns))
			break;
		got = read_some(in, head + in->head.len, size - in->head.len, in->head.len);
	}
	memset(head + in->head.len, 0, INPUT_HEAD_SLACK);
}

static int open_failed(const char *path, struct error *err)
{
	if (errno == ENOENT)
		return fail(err, "%s: no such file; record one with: trace-reader record -o %s",
			    path, path);
	if (errno == EACCES)
		return fail(err, "%s: permission denied; run: sudo trace-reader %s", path, path);
	return fail(err, "%s: %s", path, strerror(errno));
}

int input_open(struct input *in, const char *path, struct error *err)
{
	bool is_stdin = !strcmp(path, "-");
	struct stat st;

	*in = (struct input){ .name = is_stdin ? "standard input" : path };
	in->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) :
			    open(path, O_RDONLY | O_CLOEXEC);
	if (in->fd < 0)
		return open_failed(in->name, err);

	/* Files in tracefs and procfs are regular, but have no size. */
	if (!fstat(in->fd, &st) && S_ISREG(st.st_mode) && st.st_size &&
	    !lseek(in->fd, 0, SEEK_CUR)) {
		in->seekable = true;
		in->size = st.st_size;
	}
	input_extend_head(in, INPUT_HEAD_SIZE, NONE);
	if (in->head.len)
		return 0;
	error_set(err, "%s: %s", in->name, in->fault.cause ?: "the file is empty");
	input_close(in);
	return -1;
}

void input_reopen(struct input *copy, const struct input *in)
{
	if (in->unpacker) {
		input_reopen(copy, &in->unpacker->packed);
		input_unpack(copy);
		return;
	}
	*copy = *in;
	copy->fd = fcntl(in->fd, F_DUPFD_CLOEXEC, 0);
	copy->position = 0;
	copy->head = (struct span){ 0 };
	input_extend_head(copy, INPUT_HEAD_SIZE, NONE);
}

void input_close(struct input *in)
{
	if (in->unpacker) {
		input_close(&in->unpacker->packed);
		decompressor_clear(&in->unpacker->decompressor);
	}
	if (in->fd >= 0)
		close(in->fd);
	free(in->unpacker);
	free((char *)in->head.ptr);
	*in = (struct input){ .name = in->name, .fd = -1 };
}

size_t input_read(struct input *in, void *buf, size_t len)
{
	if (in->position < in->head.len) {
		len = MIN(len, in->head.len - in->position);
		memcpy(buf, in->head.ptr + in->position, len);
	} else {
		len = read_some(in, buf, len, in->position);
	}
	in->position += len;
	return len;
}

bool input_wait(const struct input *in, s64 deadline_ns)
{
	return in->position < in->head.len || has_more(in, deadline_ns);
}

u64 input_progress(const struct input *in)
{
	return in->unpacker ? input_progress(&in->unpacker->packed) : in->position;
}

/* NOLINTEND(misc-no-recursion) */

/* Returns an errno. A fault of @in only ends the copy. */
static int copy_to(struct input *in, int fd)
{
	char buf[128 << 10];
	size_t len;

	while ((len = input_read(in, buf, sizeof(buf)))) {
		if (in->unpacker && in->position > (u64)INPUT_MAX_UNPACKED_GIB << 30)
			return EFBIG;
		if (write_all(fd, buf, len))
			return errno;
	}
	return 0;
}

static int copy_failed(const struct input *in, int error, struct error *err)
{
	if (!in->unpacker)
		return fail(err,
			    "%s: cannot copy it to %s: %s; name the file itself, or set TMPDIR",
			    in->name, temporary_dir(), strerror(error));
	return fail(err, "%s: cannot unpack it in %s (up to %d GiB): %s; unpack it with: %s",
		    in->name, temporary_dir(), INPUT_MAX_UNPACKED_GIB, strerror(error),
		    in->unpacker->command);
}

int input_make_seekable(struct input *in, struct error *err)
{
	struct input copy = { .name = in->name, .seekable = true };
	int error;

	if (in->seekable)
		return 0;
	copy.fd = temporary_file();
	error = copy.fd < 0 ? errno : copy_to(in, copy.fd);
	if (error) {
		input_close(&copy);
		return copy_failed(in, error, err);
	}
	copy.size = in->position;
	copy.fault = in->fault;
	input_extend_head(&copy, INPUT_HEAD_SIZE, NONE);
	input_close(in);
	*in = copy;
	return 0;
}

size_t input_read_at(struct input *in, void *buf, size_t len, u64 offset)
{
	size_t done = 0;

	for (size_t got = 1; got && done < len; done += got)
		got = read_some(in, (char *)buf + done, len - done, offset + done);
	return done;
}

struct cursor input_load(struct input *in, u64 offset, u64 len, bool swap, void **memory)
{
	len = offset < in->size ? MIN(len, in->size - offset) : 0;
	*memory = xrealloc(NULL, len, 1);
	return (struct cursor){ *memory, input_read_at(in, *memory, len, offset), swap, false };
}

int input_fail(const struct input *in, u64 offset, const char *cause, struct error *err)
{
	return fail(err, "%s: offset %" PRIu64 ": %s", in->name, offset, cause);
}

void input_report_fault(const struct input *in, struct error *err)
{
	if (in->fault.cause)
		input_fail(in, in->fault.offset, in->fault.cause, err);
}
