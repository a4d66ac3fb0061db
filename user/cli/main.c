// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "cli/cli.h"
#include "util/intern.h"

#define USAGE_WIDTH 28

static const struct command *const commands[] = {
	&timelines_command, &events_command, &stats_command,   &explain_command, &record_command,
	&list_command,	    &enable_command, &disable_command, &doctor_command,
};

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

static void print_help(const struct command *command)
{
	bool everything = !command->name;

	if (everything)
		puts("Turns NFS and RPC trace events into one timeline for each request and connection.\n");
	puts("Usage:");
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (everything || commands[i] == command)
			print_usage(commands[i]);
	if (command->takes & TAKES_FILES)
		puts("\nWith no FILE it traces this machine, which needs root. \"-\" is standard input.");
	options_print_help(everything ? ~0U : command->takes);
	puts("\n  -h, --help                  this text; after a command, that command's\n"
	     "  -V, --version\n\n"
	     "Exit status: 0 done; 1 failed, or the input was damaged; 2 wrong usage;\n"
	     "3 a trigger of record fired. Otherwise record gives its COMMAND's status.");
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

/* Going on with the files after a mistyped command would bury the message. */
static int run(const struct command *command, const struct options *options)
{
	const char *word = !command->name && options->nr_args ? options->args[0] : NULL;

	if (!options_suit(options, command))
		return STATUS_USAGE;
	if (word && !strpbrk(word, "./") && strcmp(word, "-") != 0 && access(word, F_OK)) {
		message("%s: no such command or file; see trace-reader --help", word);
		return STATUS_FAILED;
	}
	return command->run(options);
}

static void do_nothing(int number UNUSED)
{
}

/* A closed pipe then shows as a failed write. Unlike SIG_IGN, a handler is not inherited. */
static void survive_closed_pipes(void)
{
	if (signal(SIGPIPE, do_nothing) == SIG_IGN)
		signal(SIGPIPE, SIG_IGN);
}

int main(int argc, char **argv)
{
	const struct command *command;
	enum parse_result parsed;
	struct options options;
	int status = STATUS_DONE;

	survive_closed_pipes();
	parsed = options_parse(&options, argc, argv);
	if (parsed == PARSE_ERROR)
		return STATUS_USAGE;
	command = take_command(&options);

	if (parsed == PARSE_HELP)
		print_help(command);
	else if (parsed == PARSE_VERSION)
		puts("trace-reader " VERSION);
	else
		status = run(command, &options);
	intern_clear();
	return status;
}
