/* SPDX-License-Identifier: GPL-2.0 */
/* The table of options, from which the parser, the help and the shell completions work. */
#ifndef CLI_OPTION_TABLE_H
#define CLI_OPTION_TABLE_H

#include "cli/cli.h"

#define MAX_OPTIONS 64 /* the bits of options->given */

struct option_row {
	const char *name;
	char letter;
	unsigned int set; /* TAKES_* */
	/* NULL for a flag. The shells complete FILE, PATH and PID, and each item of a LIST. */
	const char *value_name;
	/* One of these two takes the value. It returns false if @text is not valid. */
	bool (*set_member)(void *member, const char *text);
	size_t offset; /* of that member in struct options */
	bool (*parse)(struct options *options, const char *text);
	const char *help;
	/* The words that it takes: NULL after the last, and "" for a number to skip. */
	const char *(*choice)(size_t i);
	bool live_only;
};

/* The row after the last has no name. */
extern const struct option_row option_rows[];

const char *format_name(size_t format);
bool command_has_format(const struct command *command, enum format format);

/* Whether choice @i of @row is one for @command; for any command if that is NULL. */
static inline bool option_offers(const struct option_row *row, const struct command *command,
				 size_t i)
{
	return *row->choice(i) &&
	       (!command || row->choice != format_name || command_has_format(command, i));
}

/* @row's help with its choices, in a buffer that the next call overwrites. */
const char *option_help(const struct option_row *row, const struct command *command);

#endif
