// SPDX-License-Identifier: GPL-2.0
#include "cli/replace.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Whatever the umask: the file is for a collector, which runs as another user. */
#define NEW_FILE_MODE 0644

/* A group that cannot be kept must not pass its rights to another. */
static int copy_rights(int fd, const char *path)
{
	struct stat old;

	if (stat(path, &old))
		return fchmod(fd, NEW_FILE_MODE);
	if (fchown(fd, old.st_uid, old.st_gid) && fchown(fd, -1, old.st_gid))
		old.st_mode &= ~S_IWGRP;
	return fchmod(fd, old.st_mode & 0777);
}

int replace_begin(struct replacement *file, const char *path, struct error *err)
{
	sigset_t all;
	int error;

	file->name = path;
	if (!realpath(path, file->path))
		snprintf(file->path, sizeof(file->path), "%s", path);

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &file->old_mask);
	if (!successor_open(&file->successor, file->path)) {
		out_init(&file->out, file->successor.fd);
		return 0;
	}
	error = errno;
	sigprocmask(SIG_SETMASK, &file->old_mask, NULL);
	return fail(err, "%s: cannot create a file beside it: %s", path, strerror(error));
}

int replace_commit(struct replacement *file, struct error *err)
{
	int error;

	out_flush(&file->out);
	error = file->out.error;
	if (!error && copy_rights(file->out.fd, file->path))
		error = errno;
	if (successor_close(&file->successor, error))
		error = errno;
	sigprocmask(SIG_SETMASK, &file->old_mask, NULL);
	return error ? fail(err, "%s: cannot replace it: %s", file->name, strerror(error)) : 0;
}

int replace_check(const char *path, struct error *err)
{
	struct replacement file;

	if (replace_begin(&file, path, err))
		return -1;
	successor_close(&file.successor, ECANCELED);
	sigprocmask(SIG_SETMASK, &file.old_mask, NULL);
	return 0;
}
