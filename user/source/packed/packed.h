/* SPDX-License-Identifier: GPL-2.0 */
/* Archives and mail: their parts are unpacked into one temporary file, the spool. */
#ifndef SOURCE_PACKED_PACKED_H
#define SOURCE_PACKED_PACKED_H

#include "source/files.h"

#define NEEDS_LIBARCHIVE "reading xz, bzip2, lz4, tar, zip or 7z needs libarchive"
#define NEEDS_GMIME "reading encoded mail needs GMime 3"

enum packing {
	PACKING_NONE,
	PACKING_COMPRESSED, /* in a way that source/unpack.h does not read */
	PACKING_ARCHIVE,
	PACKING_MAILBOX,
	PACKING_MAIL,
	PACKING_QUOTED_PRINTABLE, /* a mail's body without its headers */
	PACKING_BASE64,
};

/* The unpacking of one path. */
struct unpacking {
	struct source_files *files;
	struct error *err; /* the first part that failed; the others are still unpacked */
	unsigned int depth;
	u64 written; /* in all, with what has been dropped again */
};

/* detect.c: it reads further into @in's head. */
enum packing packing_of(struct input *in);

/* members.c: add the captures in @in, which is packed, to the list. Closes @in. */
void unpack_captures(struct unpacking *job, struct input *in, enum packing packing);

/* Append to the spool. */
int spool_write(struct unpacking *job, const char *name, const void *data, size_t len);

/* The spool's bytes from @start on are a part of @parent. Keep the captures in it. */
void member_done(struct unpacking *job, const struct input *parent, const char *name, u64 start,
		 struct input_fault fault);

/* archive.c and mail.c; absent.c in a build without their libraries. */
int unpack_archive(struct unpacking *job, struct input *in, enum packing packing);
int unpack_mail(struct unpacking *job, struct input *in, enum packing packing);

/* NULL if mail can be unpacked; else why not. */
const char *mail_library_missing(void);

struct sos_files {
	struct sos_file *at;
	size_t count;
};

/* sos.c: keep an archive's part, or @link, if it belongs to a task list; and add those lists. */
bool sos_take(struct sos_files *sos, struct source_spool *spool, const char *path, const char *link,
	      u64 start);
void sos_finish(struct unpacking *job, const struct input *parent, struct sos_files *sos);

/* False unless @path is an unpacked sos report, or debugfs or its directory sunrpc. */
bool sos_add_directory(struct unpacking *job, const char *path);

/* repeats.c: of the files from @first on, drop each text that only repeats another's events. */
void drop_repeated_captures(struct source_files *files, size_t first);

#endif
