// SPDX-License-Identifier: GPL-2.0
#include "source/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/file.h"

static size_t read_some(struct input *in, void *buf, size_t len)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(in->fd, buf, len));

	if (got < 0)
		in->error = errno;
	return MAX(got, 0);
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
	size_t got;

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
	do {
		got = read_some(in, in->head + in->head_len, sizeof(in->head) - in->head_len);
		in->head_len += got;
	} while (got && in->head_len < sizeof(in->head));

	if (in->head_len)
		return 0;
	input_close(in);
	return fail(err, "%s: %s", in->name, in->error ? strerror(in->error) : "the file is empty");
}

void input_close(struct input *in)
{
	if (in->fd >= 0)
		close(in->fd);
	in->fd = -1;
}

size_t input_read(struct input *in, void *buf, size_t len)
{
	if (in->position < in->head_len) {
		len = MIN(len, in->head_len - in->position);
		memcpy(buf, in->head + in->position, len);
	} else {
		len = read_some(in, buf, len);
	}
	in->position += len;
	return len;
}

static int copy_to(struct input *in, int fd)
{
	char buf[1 << 16];
	size_t len;

	while ((len = input_read(in, buf, sizeof(buf))))
		if (write_all(fd, buf, len))
			return -1;
	errno = in->error;
	return in->error ? -1 : 0;
}

int input_make_seekable(struct input *in, struct error *err)
{
	int fd;

	if (in->seekable)
		return 0;
	fd = temporary_file();
	if (fd < 0 || copy_to(in, fd)) {
		error_set(err, "%s: cannot copy it to %s: %s; name the file itself, or set TMPDIR",
			  in->name, temporary_dir(), strerror(errno));
		if (fd >= 0)
			close(fd);
		return -1;
	}
	close(in->fd);
	in->fd = fd;
	in->seekable = true;
	in->size = in->position;
	in->position = 0;
	lseek(fd, (off_t)in->head_len, SEEK_SET);
	return 0;
}

size_t input_read_at(struct input *in, void *buf, size_t len, u64 offset)
{
	size_t done = 0;

	if (offset >= in->size)
		return 0;
	while (done < len) {
		ssize_t got = TEMP_FAILURE_RETRY(
			pread(in->fd, (char *)buf + done, len - done, (off_t)(offset + done)));

		if (got < 0)
			in->error = errno;
		if (got <= 0)
			break;
		done += got;
	}
	return done;
}
