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

#endif
