// SPDX-License-Identifier: GPL-2.0
/*
 * xz, bzip2, lz4, tar, zip and 7z, through libarchive. gzip and zstd do not come
 * here: libarchive does not check gzip's CRC, and cannot follow a live pipe.
 */
#include <archive.h>
#include <archive_entry.h>
#include <stdio.h>

#include "source/packed/library.h"
#include "source/packed/packed.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/span.h"

#define BUFFER_SIZE (64 << 10)

/* clang-format off */
#define FUNCTIONS(F) \
	F(archive_entry_pathname) F(archive_entry_pathname_utf8) F(archive_entry_is_encrypted) \
	F(archive_error_string) F(archive_filter_bytes) F(archive_format) F(archive_entry_symlink) \
	F(archive_read_new) F(archive_read_free) F(archive_read_open) \
	F(archive_read_set_seek_callback) F(archive_read_next_header) F(archive_read_data) \
	F(archive_read_support_filter_xz) F(archive_read_support_filter_bzip2) \
	F(archive_read_support_filter_lz4) F(archive_read_support_format_raw) \
	F(archive_read_support_format_tar) F(archive_read_support_format_zip_streamable) \
	F(archive_read_support_format_7zip)
/* clang-format on */

static struct {
	FUNCTIONS(LIBRARY_POINTER)
} lib;

struct archive_reader {
	struct archive *archive;
	struct input *in;
	struct sos_files sos;
	char packed[BUFFER_SIZE];
	char unpacked[BUFFER_SIZE];
};

static la_ssize_t read_packed(struct archive *archive UNUSED, void *context, const void **data)
{
	struct archive_reader *reader = context;

	*data = reader->packed;
	return (la_ssize_t)input_read(reader->in, reader->packed, sizeof(reader->packed));
}

/* Only 7z seeks. */
static la_int64_t seek_packed(struct archive *archive UNUSED, void *context, la_int64_t offset,
			      int whence)
{
	struct input *in = ((struct archive_reader *)context)->in;
	u64 position = offset + (whence == SEEK_END ? in->size :
				 whence == SEEK_CUR ? in->position :
						      0);

	if (position > in->size)
		return ARCHIVE_FATAL;
	in->position = position;
	return (la_int64_t)position;
}

/* A compressed tar takes two steps, since libarchive would stop before the last checksum. */
static int open_archive(struct archive_reader *reader, enum packing packing)
{
	struct archive *archive = reader->archive = lib.archive_read_new();

	if (!archive)
		out_of_memory();
	if (packing == PACKING_COMPRESSED) {
		lib.archive_read_support_filter_xz(archive);
		lib.archive_read_support_filter_bzip2(archive);
		lib.archive_read_support_filter_lz4(archive);
		lib.archive_read_support_format_raw(archive);
	} else {
		lib.archive_read_support_format_tar(archive);
		lib.archive_read_support_format_zip_streamable(archive);
		lib.archive_read_support_format_7zip(archive);
	}
	if (reader->in->seekable)
		lib.archive_read_set_seek_callback(archive, seek_packed);
	return lib.archive_read_open(archive, reader, NULL, read_packed, NULL);
}

/* libarchive has no error code for a cut, so its words tell a cut from corruption. */
static struct input_fault fault_of(const struct archive_reader *reader, bool is_in_part)
{
	const char *words = lib.archive_error_string(reader->archive) ?: "";
	bool is_cut = strcasestr(words, "truncated") || strstr(words, "No progress") ||
		      strstr(words, "failed (-5)");
	char cause[INTERN_MAX_LEN];

	snprintf(cause, sizeof(cause), "the packed data is %s (%.*s)",
		 is_cut ? "cut short" : "damaged", (int)strcspn(words, "\n"), words);
	return (struct input_fault){
		.cause = intern_string(cause) ?: "the packed data is damaged",
		.offset = lib.archive_filter_bytes(reader->archive, -1),
		.is_corrupt = is_in_part && !is_cut,
	};
}

static const char *entry_name(const struct archive_reader *reader, struct archive_entry *entry)
{
	const char *name = lib.archive_entry_pathname_utf8(entry);

	if (lib.archive_format(reader->archive) == ARCHIVE_FORMAT_RAW)
		return "";
	if (!name)
		name = lib.archive_entry_pathname(entry);
	return name ? name : "?";
}

/* Returns 1 if the archive cannot be read any further. */
static int unpack_entry(struct unpacking *job, struct archive_reader *reader,
			struct archive_entry *entry)
{
	const char *name = entry_name(reader, entry);
	u64 start = job->files->spool.size;
	struct input_fault fault = { 0 };
	la_ssize_t got;

	if (lib.archive_entry_is_encrypted(entry))
		return fail(job->err, "%s: it is encrypted; unpack it first", reader->in->name);
	while ((got = lib.archive_read_data(reader->archive, reader->unpacked, BUFFER_SIZE)) > 0)
		if (spool_write(job, reader->in->name, reader->unpacked, got))
			return -1;
	if (got < 0)
		fault = fault_of(reader, true);
	if (got < 0 || !sos_take(&reader->sos, &job->files->spool, name,
				 lib.archive_entry_symlink(entry), start))
		member_done(job, reader->in, name, start, fault);
	return got == ARCHIVE_FATAL;
}

static int unpack_entries(struct unpacking *job, struct archive_reader *reader, int status)
{
	struct archive_entry *entry;

	while (status >= ARCHIVE_WARN) {
		status = lib.archive_read_next_header(reader->archive, &entry);
		if (status == ARCHIVE_EOF)
			return 0;
		if (status != ARCHIVE_OK && status != ARCHIVE_WARN)
			break;
		status = unpack_entry(job, reader, entry);
		if (status)
			return MIN(status, 0);
	}
	if (!reader->in->fault.cause)
		reader->in->fault = fault_of(reader, false);
	return 0;
}

int unpack_archive(struct unpacking *job, struct input *in, enum packing packing)
{
	static const char *const names[] = { FUNCTIONS(LIBRARY_NAME) NULL };
	const char *missing = library_load("libarchive.so.13", names, &lib);
	struct archive_reader *reader;
	int status;

	if (missing)
		return fail(job->err,
			    "%s: " NEEDS_LIBARCHIVE "; install it, or unpack the file (%s)",
			    in->name, missing);
	if (span_starts(in->head, "7z") && input_make_seekable(in, job->err))
		return -1;
	reader = xcalloc(1, sizeof(*reader));
	reader->in = in;
	status = unpack_entries(job, reader, open_archive(reader, packing));
	lib.archive_read_free(reader->archive);
	sos_finish(job, in, &reader->sos);

	/* The checksum of a gzip or zstd stream follows the archive's end. */
	while (!status && in->unpacker && input_read(in, reader->packed, sizeof(reader->packed)))
		;
	free(reader);
	return status;
}
