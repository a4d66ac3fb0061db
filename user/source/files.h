/* SPDX-License-Identifier: GPL-2.0 */
/* The captures that the paths on a command line hold. An archive or a mail can hold several. */
#ifndef SOURCE_FILES_H
#define SOURCE_FILES_H

#include "source/input.h"
#include "source/source.h"

enum file_place {
	FILE_AT_PATH, /* @name is its path, which is opened each time that it is read */
	FILE_OPEN, /* a pipe or standard input */
	FILE_IN_SPOOL, /* @in does not own its descriptor */
	FILE_UNREADABLE,
};

struct source_file {
	char *name; /* such as "trace.dat", "logs.tar:server.dat" or "mail.eml:body" */
	/* private */
	enum file_place place;
	struct input in;
	char *error; /* FILE_UNREADABLE */
};

/* The temporary file that holds the parts of archives and mail. */
struct source_spool {
	bool exists;
	int fd;
	u64 size;
};

/* A zeroed list is empty. */
struct source_files {
	struct source_file *at;
	size_t count;
	struct source_spool spool;
};

/*
 * Append each capture that @path holds. "-" is standard input. If there is none,
 * or some cannot be unpacked, an entry is added that gives the error when it is
 * opened. @files->at may move.
 */
void source_files_append(struct source_files *files, const char *path);

/* Call it after the files' sources are closed. */
void source_files_clear(struct source_files *files);

/* A pipe can be opened only once, unless this has copied it to a temporary file before. */
int source_file_keep(struct source_file *file, struct error *err);

/* Detects the kind of capture from its content. */
struct source *source_file_open(struct source_file *file, const struct source_config *config,
				struct error *err);

#endif
