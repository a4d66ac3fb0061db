// SPDX-License-Identifier: GPL-2.0
/* The text of --help. */
#include <stdio.h>
#include <string.h>

#include "cli/option_table.h"
#include "util/append.h"

#define USAGE_WIDTH 28
#define HELP_COLUMN 30
#define HELP_WIDTH 60

const char *option_help(const struct option_row *row, const struct command *command)
{
	const char *before = row->value_name && !strcmp(row->value_name, "LIST") ? "; any of " :
										   "; one of ";
	static char text[1024];

	snprintf(text, sizeof(text), "%s", row->help);
	for (size_t i = 0; row->choice && row->choice(i); i++) {
		const char *word = row->choice(i);

		if (!option_offers(row, command, i))
			continue;
		APPEND_TEXT(text, "%s%s%s", before, word, strchr(word, '=') ? "DURATION" : "");
		before = ", ";
	}
	return text;
}

static void print_wrapped(const char *text)
{
	while (strlen(text) > HELP_WIDTH) {
		const char *blank = memrchr(text, ' ', HELP_WIDTH + 1);

		printf("%.*s\n%*s", (int)(blank - text), text, HELP_COLUMN, "");
		text = blank + 1;
	}
	puts(text);
}

static void print_options(const struct command *command, const char *title, unsigned int sets)
{
	for (const struct option_row *row = option_rows; row->name; row++) {
		char usage[64];

		if (!(row->set & sets))
			continue;
		if (title)
			printf("\n%s:\n", title);
		title = NULL;
		snprintf(usage, sizeof(usage), "--%s %s", row->name,
			 row->value_name ? row->value_name : "");
		if (row->letter)
			printf("  -%c, %-23s ", row->letter, usage);
		else
			printf("      %-23s ", usage);
		print_wrapped(option_help(row, command->name ? command : NULL));
	}
}

static void print_usage(const struct command *command)
{
	char usage[80];

	snprintf(usage, sizeof(usage), "%s%s%s", command->name ? command->name : "",
		 command->name ? " " : "", command->args);
	if (strlen(usage) > USAGE_WIDTH)
		printf("  trace-reader %s\n%*s", usage,
		       (int)strlen("  trace-reader ") + USAGE_WIDTH, "");
	else
		printf("  trace-reader %-*s", USAGE_WIDTH, usage);
	printf(" %s\n", command->purpose);
}

void print_help(const struct command *command)
{
	bool everything = !command->name;
	unsigned int takes = everything ? ~0U : command->takes;

	if (everything)
		puts("Turns NFS and RPC trace events into one timeline for each request and connection.\n");
	puts("Usage:");
	for (size_t i = 0; commands[i]; i++)
		if (everything || commands[i] == command)
			print_usage(commands[i]);
	if (command->takes & TAKES_FILES)
		puts("\nWith no FILE it traces this machine, which needs root. \"-\" is standard input.");
	print_options(command, "What to read", takes & (TAKES_TRACE | TAKES_EVENT_GLOB));
	print_options(command, "Output", takes & (TAKES_OUTPUT | TAKES_VERBOSE | TAKES_CUT));
	print_options(command, "Statistics",
		      takes & (TAKES_STATS | TAKES_TOP | TAKES_OF | TAKES_DIFF));
	print_options(command, "Recording", takes & TAKES_RECORD);
	print_options(command, "Filters (none hides a loss)",
		      takes & (TAKES_REQUEST_FILTERS | TAKES_EVENT_FILTERS | TAKES_WINDOW));
	puts("\n  -h, --help                  this text; after a command, that command's\n"
	     "  -V, --version\n"
	     "      --check-options         only check that the options suit the command\n\n"
	     "Exit status: 0 done; 1 failed, or the input was damaged; 2 wrong usage;\n"
	     "3 a trigger of record fired. Otherwise record gives its COMMAND's status.");
}
