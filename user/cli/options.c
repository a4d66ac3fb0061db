// SPDX-License-Identifier: GPL-2.0
/* Parses the command line, and checks that the options suit the command. */
#include <getopt.h>
#include <string.h>

#include "cli/option_table.h"

#define CHECK_OPTIONS 256
#define FIRST_LONG_OPTION 257

static bool is_given(const struct options *options, const struct option_row *row)
{
	return options->given & 1ULL << (row - option_rows);
}

static bool apply(struct options *options, const struct option_row *row, const char *text)
{
	options->given |= 1ULL << (row - option_rows);
	return row->parse ? row->parse(options, text) :
			    row->set_member((char *)options + row->offset, text);
}

static const struct option_row *row_for(int key)
{
	for (const struct option_row *row = option_rows; row->name; row++)
		if (key == row->letter || key == FIRST_LONG_OPTION + (row - option_rows))
			return row;
	return NULL;
}

static void describe_rows(struct option *longs, char *letters)
{
	letters = stpcpy(letters, ":hV");
	*longs++ = (struct option){ "help", no_argument, NULL, 'h' };
	*longs++ = (struct option){ "version", no_argument, NULL, 'V' };
	*longs++ = (struct option){ "check-options", no_argument, NULL, CHECK_OPTIONS };
	for (const struct option_row *row = option_rows; row->name; row++) {
		*longs++ = (struct option){ row->name, !!row->value_name, NULL,
					    FIRST_LONG_OPTION + (int)(row - option_rows) };
		if (row->letter) {
			*letters++ = row->letter;
			letters = stpcpy(letters, row->value_name ? ":" : "");
		}
	}
}

static void report_bad_option(int key, const char *word)
{
	if (key == ':')
		usage_error("%s needs a value", word);
	else if (optopt > 0 && optopt < CHECK_OPTIONS)
		usage_error("-%c is not an option", optopt);
	else
		usage_error("%s is not an option", word);
}

/* Two exports can have files with the same id. */
static void imply_device(struct stats_by *by)
{
	by->dev_implied = stats_by_find(by, ATTR_FILEID) >= 0 && stats_by_find(by, ATTR_DEV) < 0;
	if (by->dev_implied)
		by->fields[by->count++] = ATTR_DEV;
}

enum parse_result options_parse(struct options *options, int argc, char **argv)
{
	struct option longs[MAX_OPTIONS + 4] = { 0 };
	char letters[MAX_OPTIONS * 2 + 4];
	enum parse_result result = PARSE_OK;
	int key;

	*options = (struct options){ .duration_ns = NONE, .filter = NO_FILTER };
	options->stats.interval_ns = NONE;
	options->record.max_disk = NONE;
	describe_rows(longs, letters);
	while ((key = getopt_long(argc, argv, letters, longs, NULL)) != -1) {
		const struct option_row *row = row_for(key);

		if (key == 'h' || key == 'V') {
			result = key == 'h' ? PARSE_HELP : PARSE_VERSION;
		} else if (key == CHECK_OPTIONS) {
			result = PARSE_CHECK;
		} else if (!row) {
			report_bad_option(key, argv[optind - 1]);
			return PARSE_ERROR;
		} else if (!apply(options, row, optarg)) {
			usage_error("--%s cannot be '%s' (%s: %s)", row->name, optarg,
				    row->value_name, option_help(row, NULL));
			return PARSE_ERROR;
		}
	}
	imply_device(&options->stats.by);
	options->args = argv + optind;
	options->nr_args = argc - optind;
	return result;
}

bool options_given(const struct options *options, unsigned int sets)
{
	for (const struct option_row *row = option_rows; row->name; row++)
		if (is_given(options, row) && row->set & sets)
			return true;
	return false;
}

unsigned int options_needed_groups(const struct options *options)
{
	const struct filter *filter = &options->filter;
	unsigned int groups = filter->nr_files ? attributes[ATTR_FILEID].groups : 0;

	for (size_t i = 0; i < filter->nr_conditions; i++)
		groups |= attributes[filter->conditions[i].attribute].groups;
	groups |= options->stats.of_calls ? GROUP_APP : 0;
	for (size_t i = 0; i < options->stats.by.count; i++)
		groups |= attributes[options->stats.by.fields[i]].groups;
	return groups;
}

bool command_has_format(const struct command *command, enum format format)
{
	unsigned int formats = command->name ? command->formats : ~BIT(FORMAT_PROMETHEUS);

	return format == FORMAT_TEXT || formats & BIT(format);
}

bool options_suit(const struct options *options, const struct command *command)
{
	const char *name = command->name ? command->name : "timelines";
	const struct filter *filter = &options->filter;

	for (const struct option_row *row = option_rows; row->name; row++) {
		if (!is_given(options, row))
			continue;
		if (!(row->set & command->takes))
			return !usage_error("--%s does not apply to %s", row->name, name);
		if (row->live_only && options->nr_args && command->takes & TAKES_FILES)
			return !usage_error("--%s applies to live tracing, not to files",
					    row->name);
	}
	if (!command_has_format(command, options->format))
		return !usage_error("--format %s does not apply to %s",
				    format_name(options->format), name);
	if (options->stats.of_calls && !command->name && options->format != FORMAT_CSV)
		return !usage_error("--of applies to stats and to --format csv");
	/* Two times of day can lie on either side of midnight. */
	if (filter->until != NONE && filter->since > filter->until &&
	    filter->since_kind == filter->until_kind && filter->since_kind != TIME_OF_DAY)
		return !usage_error("--since is later than --until");
	return true;
}
