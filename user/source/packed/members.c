// SPDX-License-Identifier: GPL-2.0
/* Keeps the parts of an archive or mail that are captures, and unpacks those that are packed. */
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "source/containers.h"
#include "source/packed/packed.h"
#include "source/unpack.h"
#include "util/alloc.h"
#include "util/file.h"

#define MAX_DEPTH 8

/* Each part counts as this much more against the limit, which so bounds their number too. */
#define MIN_PART_SIZE (16 << 10)

int spool_write(struct unpacking *job, const char *name, const void *data, size_t len)
{
	struct source_spool *spool = &job->files->spool;

	if (!spool->exists)
		spool->fd = temporary_file();
	spool->exists = spool->fd >= 0;
	job->written += len;
	if (job->written > (u64)INPUT_MAX_UNPACKED_GIB << 30) {
		errno = EFBIG;
	} else if (spool->exists && lseek(spool->fd, (off_t)spool->size, SEEK_SET) >= 0 &&
		   !write_all(spool->fd, data, len)) {
		spool->size += len;
		return 0;
	}
	return fail(job->err, "%s: cannot unpack it in %s (up to %d GiB): %s; set TMPDIR", name,
		    temporary_dir(), INPUT_MAX_UNPACKED_GIB, strerror(errno));
}

/* "PARENT:NAME". Anyone can name a part, so control characters are replaced. */
static char *member_name(const struct input *parent, const char *name)
{
	char *full;

	if (asprintf(&full, "%s%s%s", parent->name, *name ? ":" : "", name) < 0)
		out_of_memory();
	for (char *at = full + strlen(parent->name); *at; at++)
		if ((u8)*at < ' ' || *at == '\x7f')
			*at = '?';
	return full;
}

/* If an archive is cut, its last capture reports that. If it is corrupt, all of them do. */
static void pass_on_fault(struct source_files *files, size_t first, struct input_fault fault)
{
	for (size_t i = first; fault.cause && i < files->count; i++)
		if (fault.is_corrupt || (i == files->count - 1 && !files->at[i].in.fault.cause))
			files->at[i].in.fault = fault;
}

void unpack_captures(struct unpacking *job, struct input *in, enum packing packing)
{
	size_t first = job->files->count;

	if (++job->depth > MAX_DEPTH)
		error_set(job->err, "%s: it is packed more than %d times over", in->name,
			  MAX_DEPTH);
	else if (packing == PACKING_COMPRESSED || packing == PACKING_ARCHIVE)
		unpack_archive(job, in, packing);
	else
		unpack_mail(job, in, packing);
	job->depth--;
	pass_on_fault(job->files, first, in->fault);
	if (job->files->count == first)
		input_report_fault(in, job->err);
	input_close(in);
}

/* Returns whether @file itself is a capture. If it is packed, those in it are added. */
static bool examine(struct unpacking *job, const struct source_file *file)
{
	enum packing packing;
	struct input in;
	bool is_capture;

	input_reopen(&in, &file->in);
	input_unpack_all(&in);
	packing = packing_of(&in);
	if (packing != PACKING_NONE) {
		unpack_captures(job, &in, packing);
		return false;
	}
	is_capture = input_is_tracedat(&in) || input_is_perfdata(&in) ||
		     (in.head.len && (input_is_task_list(&in) || input_has_event_lines(&in)));

	/* A part that is damaged before its first event may have been a capture. */
	if (!is_capture)
		input_report_fault(&in, job->err);
	input_close(&in);
	return is_capture;
}

void member_done(struct unpacking *job, const struct input *parent, const char *name, u64 start,
		 struct input_fault fault)
{
	struct source_files *files = job->files;
	struct source_file file = { .name = member_name(parent, name), .place = FILE_IN_SPOOL };
	size_t first = files->count;

	file.in = (struct input){
		.name = file.name,
		.fd = files->spool.fd,
		.seekable = true,
		.start = start,
		.size = files->spool.size - start,
		.fault = fault,
	};
	job->written += MIN_PART_SIZE;
	if (!file.in.size)
		input_report_fault(&file.in, job->err);
	if (file.in.size && examine(job, &file))
		*APPEND(files->at, files->count) = file;
	else
		free(file.name);

	/* The next part takes the place of one that holds nothing. */
	if (files->count == first)
		files->spool.size = start;
}
