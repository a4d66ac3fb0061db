// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "util/intern.h"

/* Takes the command's name from the arguments. A file of that name is "./NAME". */
static const struct command *take_command(struct options *options)
{
	for (size_t i = 1; options->nr_args && commands[i]; i++) {
		if (!strcmp(commands[i]->name, options->args[0])) {
			options->args++;
			options->nr_args--;
			return commands[i];
		}
	}
	return &timelines_command;
}

/* A mistyped command stops everything. Otherwise the output of the files would hide the error. */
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
	else if (parsed == PARSE_CHECK)
		status = options_suit(&options, command) ? STATUS_DONE : STATUS_USAGE;
	else
		status = run(command, &options);
	intern_clear();
	return status;
}
