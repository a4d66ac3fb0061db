/* SPDX-License-Identifier: GPL-2.0 */
/* The commands, and the options that they share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include "analysis/filter.h"
#include "analysis/stats/stats.h"
#include "analysis/trigger.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_TRIGGERED = 3,
};

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_PERFETTO,
	FORMAT_HTML,
	FORMAT_PROMETHEUS,
	NR_FORMATS,
};

enum live_source {
	LIVE_FTRACE,
	LIVE_PERF,
	LIVE_BPF,
	NR_LIVE_SOURCES,
};

/* The sets of options that a command can take. */
#define TAKES_LIVE BIT(0)
#define TAKES_FILES BIT(1)
#define TAKES_EVENT_FILTERS BIT(2)
#define TAKES_REQUEST_FILTERS BIT(3)
#define TAKES_VERBOSE BIT(4)
#define TAKES_EVENT_GLOB BIT(5)
#define TAKES_STATS BIT(6)
#define TAKES_FORMAT BIT(7)
#define TAKES_OUTPUT_FILE BIT(8)
#define TAKES_RECORD BIT(9)
#define TAKES_TOP BIT(10)
#define TAKES_CUT BIT(11)
#define TAKES_WINDOW BIT(12) /* --since and --until, without the other filters */
#define TAKES_OF BIT(13)
#define TAKES_DIFF BIT(14)
#define TAKES_TRACE (TAKES_LIVE | TAKES_FILES)
#define TAKES_OUTPUT (TAKES_FORMAT | TAKES_OUTPUT_FILE)

#define MAX_LOGS 16
#define MAX_EVENT_GLOBS 64

struct record_options {
	s32 pid; /* 0 if not given, as are the next two */
	s64 ring_bytes;
	s64 count;
	s64 max_disk; /* NONE if not given */
	bool rotate;
	const char *user;
	struct triggers triggers;
	const char *logs[MAX_LOGS];
	size_t nr_logs;
};

struct options {
	u64 given; /* a bit for each row of the option table */
	char **args; /* what follows the options */
	int nr_args;
	unsigned int groups; /* 0 if not given */
	bool all_groups;
	enum live_source source;
	s64 duration_ns;
	size_t buffer_kb;
	const char *formats_path;
	const char *event_globs[MAX_EVENT_GLOBS];
	size_t nr_event_globs;
	enum format format;
	const char *output_path;
	bool force;
	bool verbose;
	struct filter filter;
	struct stats_config stats;
	bool histograms;
	bool light;
	bool once;
	bool anonymize;
	struct record_options record;
};

struct command {
	const char *name;
	const char *args;
	const char *purpose;
	unsigned int takes;
	unsigned int formats; /* a bit for each enum format; timelines have them all */
	int (*run)(const struct options *options);
};

extern const struct command timelines_command;
extern const struct command events_command;
extern const struct command stats_command;
extern const struct command explain_command;
extern const struct command record_command;
extern const struct command list_command;
extern const struct command enable_command;
extern const struct command disable_command;
extern const struct command doctor_command;
extern const struct command top_command;
extern const struct command diff_command;
extern const struct command cut_command;
extern const struct command completion_command;

/* All of them, with timelines_command first and NULL last. */
extern const struct command *const commands[];

enum parse_result {
	PARSE_OK,
	PARSE_HELP,
	PARSE_VERSION,
	PARSE_CHECK, /* only check that the options suit the command */
	PARSE_ERROR, /* and reported */
};

/* options.c */
enum parse_result options_parse(struct options *options, int argc, char **argv);
bool options_suit(const struct options *options, const struct command *command);
bool options_given(const struct options *options, unsigned int sets);

/* The groups of events that give the attributes in --by, --where and --file. */
unsigned int options_needed_groups(const struct options *options);

/* option_help.c */
void print_help(const struct command *command);

/* message.c: one line on standard error, in which text from a trace is inert. */
void message(const char *format, ...) PRINTF(1, 2);
int usage_error(const char *format, ...) PRINTF(1, 2);

/* A bar on standard error, which message() clears. A @total of 0 removes it. */
void progress_show(const char *name, u64 done, u64 total);

#endif
