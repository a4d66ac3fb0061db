// SPDX-License-Identifier: GPL-2.0
/* The command line, one argument a line. */
#include <getopt.h>
#include <string.h>

#include "cli/cli.h"
#include "harness.h"
#include "util/alloc.h"

#define MAX_ARGS 32

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = xmemdup0(data, size);
	char *argv[MAX_ARGS + 1] = { "fuzz" };
	struct options options;
	char *rest = text;
	int argc = 1;

	while (rest && argc < MAX_ARGS)
		argv[argc++] = strsep(&rest, "\n");
	optind = 0;
	if (options_parse(&options, argc, argv) == PARSE_OK)
		options_suit(&options, &stats_command);
	free(text);
	return 0;
}
