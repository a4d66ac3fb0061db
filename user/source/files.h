/* SPDX-License-Identifier: GPL-2.0 */
/* The captures that the paths on a command line hold. */
#ifndef SOURCE_FILES_H
#define SOURCE_FILES_H

#include "source/input.h"
#include "source/source.h"

struct source_file {
	char *name; /* for messages and outputs */
	/* private */
	bool is_open; /* else @name is its path, and it is opened when it is read */
	struct input in;
};

/* A zeroed list is empty. */
struct source_files {
	struct source_file *at;
	size_t count;
};

/* Append each capture that @path holds. "-" is standard input. @files->at may move. */
int source_files_add(struct source_files *files, const char *path, struct error *err);

/* Call it after the files' sources are closed. */
void source_files_clear(struct source_files *files);

/* A pipe can be opened only once, unless this has copied it to a temporary file before. */
int source_file_keep(struct source_file *file, struct error *err);

/* Detects the kind of capture from its content. */
struct source *source_file_open(struct source_file *file, const struct source_config *config,
				struct error *err);

#endif
