// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>

#include "cli/cli.h"
#include "util/intern.h"

static const struct command *const commands[] = {
	&timelines_command, &events_command,  &stats_command,  &explain_command,
	&enable_command,    &disable_command, &doctor_command,
};

static void print_usage(const struct command *command)
{
	char usage[80];

	snprintf(usage, sizeof(usage), "%s%s%s", command->name ? command->name : "",
		 command->name ? " " : "", command->args);
	printf("  trace-reader %-28s %s\n", usage, command->purpose);
}

static void print_help(const struct command *command)
{
	bool everything = !command->name;

	if (everything)
		puts("Turns NFS and RPC trace events into one timeline for each request and connection.\n");
	puts("Usage:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (everything || commands[i] == command)
			print_usage(commands[i]);
	if (command->takes & TAKES_TRACE)
		puts("\nWith no FILE it traces this machine, which needs root. \"-\" is standard input.");
	options_print_help(everything ? ~0U : command->takes);
	puts("\n  -h, --help                  this text; after a command, that command's\n"
	     "  -V, --version\n\n"
	     "Exit status: 0 done; 1 failed, or the input was damaged; 2 wrong usage.");
}

/* Takes the command's name from the arguments. A file of that name is "./NAME". */
static const struct command *take_command(struct options *options)
{
	for (size_t i = 0; options->nr_args && i < ARRAY_SIZE(commands); i++) {
		if (commands[i]->name && !strcmp(commands[i]->name, options->args[0])) {
			options->args++;
			options->nr_args--;
			return commands[i];
		}
	}
	return &timelines_command;
}

int main(int argc, char **argv)
{
	const struct command *command;
	enum parse_result parsed;
	struct options options;
	int status = STATUS_DONE;

	/* A closed pipe then shows as a failed write, and the command can clean up. */
	signal(SIGPIPE, SIG_IGN);
	parsed = options_parse(&options, argc, argv);
	if (parsed == PARSE_ERROR)
		return STATUS_USAGE;
	command = take_command(&options);

	if (parsed == PARSE_HELP)
		print_help(command);
	else if (parsed == PARSE_VERSION)
		puts("trace-reader " VERSION);
	else
		status = options_suit(&options, command) ? command->run(&options) : STATUS_USAGE;
	intern_clear();
	return status;
}
