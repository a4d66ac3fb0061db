// SPDX-License-Identifier: GPL-2.0
/* One table gives each option its parser, its help and the commands that take it. */
#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "cli/cli.h"
#include "cli/values.h"
#include "decode/decode.h"
#include "util/span.h"

#define FIRST_LONG_OPTION 256
#define MIN_MAX_DISK (128 << 10)

static const char *const format_names[NR_FORMATS] = {
	[FORMAT_TEXT] = "text",		[FORMAT_JSON] = "json", [FORMAT_CSV] = "csv",
	[FORMAT_PERFETTO] = "perfetto", [FORMAT_HTML] = "html", [FORMAT_PROMETHEUS] = "prometheus",
};

static const char *const source_names[NR_LIVE_SOURCES] = {
	[LIVE_FTRACE] = "ftrace",
	[LIVE_PERF] = "perf",
	[LIVE_BPF] = "bpf",
};

/* A parser returns false if its option cannot take @text. */
static bool parse_groups(struct options *options, const char *text)
{
	for (struct span rest = span_of(text); rest.len;) {
		unsigned int group = group_by_name(span_take(&rest, ','));

		if (!group)
			return false;
		options->groups |= group;
	}
	return *text;
}

static bool parse_source(struct options *options, const char *text)
{
	s64 choice = parse_choice(text, source_names, NR_LIVE_SOURCES);

	options->source = MAX(choice, 0);
	return choice != NONE;
}

static bool parse_format(struct options *options, const char *text)
{
	s64 choice = parse_choice(text, format_names, NR_FORMATS);

	options->format = MAX(choice, 0);
	return choice != NONE;
}

static bool parse_by(struct options *options, const char *text)
{
	struct stats_by *by = &options->stats.by;
	char name[16];

	for (struct span rest = span_of(text); rest.len;) {
		s64 field;

		span_copy(name, sizeof(name), span_take(&rest, ','));
		field = parse_choice(name, stats_field_names, NR_STATS_FIELDS);
		if (field == NONE)
			return false;
		for (unsigned int i = 0; i < by->count; i++)
			if (by->fields[i] == field)
				return false;
		by->fields[by->count++] = field;
	}
	return *text;
}

static bool parse_interval(struct options *options, const char *text)
{
	options->stats.interval_ns = parse_duration(text);
	return options->stats.interval_ns >= NS_PER_US;
}

static bool parse_buffer_size(struct options *options, const char *text)
{
	options->buffer_kb = MAX(parse_size(text), 0) >> 10;
	return options->buffer_kb;
}

static bool parse_unsigned(const char *text, int base, u64 max, s64 *value)
{
	char *end;
	u64 parsed;

	errno = 0;
	parsed = strtoull(text, &end, base);
	*value = (s64)parsed;
	return isxdigit((u8)*text) && !*end && !errno && parsed <= max;
}

static bool parse_xid(struct options *options, const char *text)
{
	return parse_unsigned(text, 16, UINT32_MAX, &options->filter.xid);
}

/* On an NFS mount, a file's inode number is its file id. */
static bool parse_file(struct options *options, const char *text)
{
	struct stat st;

	if (parse_unsigned(text, 10, UINT64_MAX, &options->filter.fileid))
		return true;
	if (stat(text, &st))
		return false;
	options->filter.fileid = (s64)st.st_ino;
	return true;
}

static bool parse_pid(struct options *options, const char *text)
{
	s64 pid;
	bool valid = parse_unsigned(text, 10, INT32_MAX, &pid);

	options->record.pid = (s32)pid;
	return valid && pid;
}

static bool parse_log(struct options *options, const char *text)
{
	struct record_options *record = &options->record;

	if (!*text || record->nr_logs == MAX_LOGS)
		return false;
	record->logs[record->nr_logs++] = text;
	return true;
}

static bool parse_ring(struct options *options, const char *text)
{
	options->record.ring_bytes = parse_size(text);
	return options->record.ring_bytes > 0;
}

/* Given twice, the shorter duration holds, since that one fires first. */
static bool parse_trigger(struct triggers *triggers, struct span text)
{
	bool has_value = span_has(text, "=");
	char name[16], value[32];
	s64 trigger, duration;
	s64 *limit;

	span_copy(name, sizeof(name), span_take(&text, '='));
	span_copy(value, sizeof(value), text);
	trigger = parse_choice(name, trigger_names, NR_TRIGGERS);
	if (trigger <= TRIGGER_NONE || text.len >= sizeof(value))
		return false;
	triggers->wanted |= BIT(trigger);
	if (trigger != TRIGGER_SLOW && trigger != TRIGGER_STALL)
		return !has_value;
	limit = trigger == TRIGGER_SLOW ? &triggers->slow_ns : &triggers->stall_ns;
	duration = parse_duration(value);
	*limit = *limit ? MIN(*limit, duration) : duration;
	return duration > 0;
}

static bool parse_triggers(struct options *options, const char *text)
{
	for (struct span rest = span_of(text); rest.len;)
		if (!parse_trigger(&options->record.triggers, span_take(&rest, ',')))
			return false;
	return *text;
}

static bool parse_count(struct options *options, const char *text)
{
	return parse_unsigned(text, 10, INT32_MAX, &options->record.count) && options->record.count;
}

static bool parse_max_disk(struct options *options, const char *text)
{
	options->record.max_disk = parse_size(text);
	return options->record.max_disk >= MIN_MAX_DISK;
}

enum value_kind {
	VALUE_NONE,
	VALUE_TEXT,
	VALUE_DURATION,
	VALUE_TIME,
	VALUE_OTHER,
};

struct option_row {
	const char *name;
	char letter;
	unsigned int set;
	bool live_only;
	const char *value_name;
	enum value_kind kind;
	size_t slot;
	bool (*parse)(struct options *options, const char *text);
	const char *help;
};

/* clang-format off */
#define FLAG(member)		NULL, VALUE_NONE, offsetof(struct options, member), NULL
#define VALUE(name, kind, member) name, VALUE_##kind, offsetof(struct options, member), NULL
#define PARSED(name, parser)	name, VALUE_OTHER, 0, parser

static const struct option_row rows[] = {
	{ "group", 'g', TAKES_LIVE | TAKES_EVENT_GLOB, false, PARSED("LIST", parse_groups),
	  "any of op, conn, rpc, rdma, nfs, server" },
	{ "source", 0, TAKES_LIVE, true, PARSED("KIND", parse_source),
	  "where live events come from: ftrace, perf or bpf" },
	{ "duration", 'd', TAKES_LIVE, true, VALUE("DURATION", DURATION, duration_ns),
	  "how long to trace, such as 10s" },
	{ "buffer-size", 0, TAKES_LIVE, true, PARSED("SIZE", parse_buffer_size),
	  "the kernel's buffer for each CPU, such as 16M" },
	{ "formats", 0, TAKES_FILES, false, VALUE("PATH", TEXT, formats_path),
	  "event formats, for a capture that has lost its own" },
	{ "event", 'e', TAKES_EVENT_GLOB, false, VALUE("GLOB", TEXT, event_glob),
	  "a name, a system or SYSTEM:NAME, such as 'xprt_op_*'" },

	{ "format", 'f', TAKES_FORMAT, false, PARSED("FORMAT", parse_format),
	  "text or json; stats: csv, prometheus; timelines: csv, perfetto, html" },
	{ "output", 'o', TAKES_OUTPUT_FILE, false, VALUE("FILE", TEXT, output_path),
	  "write to this file" },
	{ "force", 0, TAKES_OUTPUT_FILE, false, FLAG(force),
	  "let the output overwrite a capture" },
	{ "verbose", 'v', TAKES_VERBOSE, false, FLAG(verbose),
	  "every phase and every event under its operation" },

	{ "by", 0, TAKES_STATS, false, PARSED("LIST", parse_by),
	  "any of proc, xprt, peer, comm, file, status, each once" },
	{ "interval", 'i', TAKES_STATS, false, PARSED("DURATION", parse_interval),
	  "a table for each interval, such as 1s" },
	{ "histogram", 0, TAKES_STATS, false, FLAG(histograms),
	  "a histogram under every row" },

	{ "pid", 'p', TAKES_RECORD, false, PARSED("PID", parse_pid),
	  "record until this process ends" },
	{ "log", 0, TAKES_RECORD, false, PARSED("FILE", parse_log),
	  "append operations and findings as JSON lines; up to 16" },
	{ "ring", 0, TAKES_RECORD, false, PARSED("SIZE", parse_ring),
	  "keep only the last 64M, say, until a trigger or SIGUSR2" },
	{ "trigger", 0, TAKES_RECORD, false, PARSED("LIST", parse_triggers),
	  "any of slow=DURATION, stall=DURATION, disconnect, error" },
	{ "count", 0, TAKES_RECORD, false, PARSED("N", parse_count),
	  "end after this many snapshots, 1 or more" },
	{ "max-disk", 0, TAKES_RECORD, false, PARSED("SIZE", parse_max_disk),
	  "end before writing more, from 128K; with --ring, 1G" },

	{ "slower-than", 0, TAKES_REQUEST_FILTERS, false,
	  VALUE("DURATION", DURATION, filter.slower_than),
	  "requests that took longer, such as 5ms" },
	{ "errors", 0, TAKES_REQUEST_FILTERS, false, FLAG(filter.errors),
	  "requests that failed" },
	{ "xid", 0, TAKES_REQUEST_FILTERS, false, PARSED("XID", parse_xid),
	  "in hexadecimal, such as 0x28df9b16" },
	{ "proc", 0, TAKES_REQUEST_FILTERS, false, VALUE("LIST", TEXT, filter.proc),
	  "procedures, such as READ,WRITE" },
	{ "peer", 0, TAKES_REQUEST_FILTERS, false, VALUE("LIST", TEXT, filter.peer),
	  "addresses, with or without a port" },
	{ "file", 0, TAKES_REQUEST_FILTERS, false, PARSED("FILE", parse_file),
	  "a file id, or a path on the mount; needs the nfs group" },
	{ "comm", 0, TAKES_EVENT_FILTERS, false, VALUE("LIST", TEXT, filter.comm),
	  "names of the tasks that began them; globs work" },
	{ "since", 0, TAKES_EVENT_FILTERS, false, VALUE("TIME", TIME, filter.since),
	  "seconds on the trace's clock, such as 120.5" },
	{ "until", 0, TAKES_EVENT_FILTERS, false, VALUE("TIME", TIME, filter.until),
	  "seconds on the trace's clock, such as 123" },
};
/* clang-format on */

static bool apply(struct options *options, const struct option_row *row, const char *text)
{
	void *slot = (char *)options + row->slot;

	options->given |= 1ULL << (row - rows);
	switch (row->kind) {
	case VALUE_NONE:
		*(bool *)slot = true;
		return true;
	case VALUE_TEXT:
		*(const char **)slot = text;
		return *text;
	case VALUE_DURATION:
		*(s64 *)slot = parse_duration(text);
		return *(s64 *)slot != NONE;
	case VALUE_TIME:
		*(s64 *)slot = parse_time(text);
		return *(s64 *)slot != NONE;
	default:
		return row->parse(options, text);
	}
}

static const struct option_row *row_for(int key)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (key == rows[i].letter || key == FIRST_LONG_OPTION + (int)i)
			return &rows[i];
	return NULL;
}

static void describe_rows(struct option *longs, char *letters)
{
	letters = stpcpy(letters, ":hV");
	*longs++ = (struct option){ "help", no_argument, NULL, 'h' };
	*longs++ = (struct option){ "version", no_argument, NULL, 'V' };
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		bool has_value = rows[i].kind != VALUE_NONE;

		longs[i] = (struct option){ rows[i].name, has_value, NULL, FIRST_LONG_OPTION + i };
		if (rows[i].letter) {
			*letters++ = rows[i].letter;
			letters = stpcpy(letters, has_value ? ":" : "");
		}
	}
}

static void report_bad_option(int key, const char *word)
{
	if (key == ':')
		usage_error("%s needs a value", word);
	else if (optopt > 0 && optopt < FIRST_LONG_OPTION)
		usage_error("-%c is not an option", optopt);
	else
		usage_error("%s is not an option", word);
}

enum parse_result options_parse(struct options *options, int argc, char **argv)
{
	struct option longs[ARRAY_SIZE(rows) + 3] = { 0 };
	char letters[ARRAY_SIZE(rows) * 2 + 4];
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
		} else if (!row) {
			report_bad_option(key, argv[optind - 1]);
			return PARSE_ERROR;
		} else if (!apply(options, row, optarg)) {
			usage_error("--%s cannot be '%s' (%s: %s)", row->name, optarg,
				    row->value_name, row->help);
			return PARSE_ERROR;
		}
	}
	options->args = argv + optind;
	options->nr_args = argc - optind;
	return result;
}

bool options_given(const struct options *options, unsigned int sets)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++)
		if (options->given & 1ULL << i && rows[i].set & sets)
			return true;
	return false;
}

bool options_suit(const struct options *options, const struct command *command)
{
	const char *name = command->name ? command->name : "timelines";
	unsigned int formats = command->name ? command->formats : ~BIT(FORMAT_PROMETHEUS);

	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		if (!(options->given & 1ULL << i))
			continue;
		if (!(rows[i].set & command->takes))
			return !usage_error("--%s does not apply to %s", rows[i].name, name);
		if (rows[i].live_only && options->nr_args && command->takes & TAKES_FILES)
			return !usage_error("--%s applies to live tracing, not to files",
					    rows[i].name);
	}
	if (options->format != FORMAT_TEXT && !(formats & BIT(options->format)))
		return !usage_error("--format %s does not apply to %s",
				    format_names[options->format], name);
	if (options->filter.until != NONE && options->filter.since > options->filter.until)
		return !usage_error("--since is later than --until");
	return true;
}

static void print_rows(const char *title, unsigned int sets)
{
	for (size_t i = 0; i < ARRAY_SIZE(rows); i++) {
		const struct option_row *row = &rows[i];
		char usage[64];

		if (!(row->set & sets))
			continue;
		if (title)
			printf("\n%s:\n", title);
		title = NULL;
		snprintf(usage, sizeof(usage), "--%s %s", row->name,
			 row->value_name ? row->value_name : "");
		if (row->letter)
			printf("  -%c, %-23s %s\n", row->letter, usage, row->help);
		else
			printf("      %-23s %s\n", usage, row->help);
	}
}

void options_print_help(unsigned int takes)
{
	print_rows("What to read", takes & (TAKES_TRACE | TAKES_EVENT_GLOB));
	print_rows("Output", takes & (TAKES_OUTPUT | TAKES_VERBOSE));
	print_rows("Statistics", takes & TAKES_STATS);
	print_rows("Recording", takes & TAKES_RECORD);
	print_rows("Filters (none hides a loss)",
		   takes & (TAKES_REQUEST_FILTERS | TAKES_EVENT_FILTERS));
}
