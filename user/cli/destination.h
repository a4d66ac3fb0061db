/* SPDX-License-Identifier: GPL-2.0 */
/* Standard output, or the file that -o names. */
#ifndef CLI_DESTINATION_H
#define CLI_DESTINATION_H

#include "cli/cli.h"
#include "output/output.h"

/*
 * The file, if the format replaces it as a whole each time; otherwise NULL.
 * destination_open() then checks that it can be, and opens nothing.
 */
const char *destination_to_replace(const struct options *options);

int destination_open(struct output_config *config, const struct options *options,
		     struct error *err);

/* A reader that closed its pipe is no failure. */
int destination_close(struct output_config *config, const struct options *options,
		      struct error *err);

/* For record: fails if a capture clearly cannot be created at @path. */
int destination_check_capture(const char *path, bool may_exist, struct error *err);

/* Warn if writing to @path would be traced itself, and would hang when the mount does. */
void destination_warn_of_nfs(const char *path);

#endif
