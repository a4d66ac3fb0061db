// SPDX-License-Identifier: GPL-2.0
#include "cli/option_table.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "cli/values.h"
#include "decode/decode.h"
#include "util/intern.h"
#include "util/span.h"

#define MIN_MAX_DISK (128 << 10)

_Static_assert(NR_FORMATS <= 32 && NR_TRIGGERS <= 32, "too many for a mask");

const char *format_name(size_t format)
{
	static const char *const names[NR_FORMATS + 1] = {
		[FORMAT_TEXT] = "text", [FORMAT_JSON] = "json",
		[FORMAT_CSV] = "csv",	[FORMAT_PERFETTO] = "perfetto",
		[FORMAT_HTML] = "html", [FORMAT_PROMETHEUS] = "prometheus",
	};

	return names[format];
}

static const char *source_choice(size_t i)
{
	static const char *const names[NR_LIVE_SOURCES + 1] = {
		[LIVE_FTRACE] = "ftrace",
		[LIVE_PERF] = "perf",
		[LIVE_BPF] = "bpf",
	};

	return names[i];
}

static const char *group_choice(size_t i)
{
	if (BIT(i) & GROUP_ALL)
		return group_name(BIT(i));
	return BIT(i - 1) & GROUP_ALL ? "all" : NULL;
}

static const char *of_choice(size_t i)
{
	static const char *const names[] = { "requests", "calls", NULL };

	return names[i];
}

static const char *key_choice(size_t i)
{
	if (i == NR_ATTRIBUTES)
		return NULL;
	return attributes[i].flags & IS_KEY ? attribute_key_name(i) : "";
}

/* A word that ends in "=" takes a duration. */
static const char *trigger_choice(size_t i)
{
	static const char *const names[NR_TRIGGERS + 1] = {
		[TRIGGER_NONE] = "",	    [TRIGGER_SLOW] = "slow=",
		[TRIGGER_STALL] = "stall=", [TRIGGER_DISCONNECT] = "disconnect",
		[TRIGGER_ERROR] = "error",
	};

	return names[i];
}

static bool set_flag(void *member, const char *text UNUSED)
{
	*(bool *)member = true;
	return true;
}

static bool set_text(void *member, const char *text)
{
	*(const char **)member = text;
	return *text;
}

static bool set_duration(void *member, const char *text)
{
	*(s64 *)member = parse_duration(text);
	return *(s64 *)member != NONE;
}

static bool parse_since(struct options *options, const char *text)
{
	options->filter.since = parse_time(text, &options->filter.since_kind);
	return options->filter.since != NONE;
}

static bool parse_until(struct options *options, const char *text)
{
	options->filter.until = parse_time(text, &options->filter.until_kind);
	return options->filter.until != NONE;
}

static bool parse_groups(struct options *options, const char *text)
{
	for (struct span rest = span_of(text); rest.len;) {
		struct span name = span_take(&rest, ',');
		unsigned int group = group_by_name(name);

		if (span_is(name, "all"))
			options->all_groups = true;
		else if (!group)
			return false;
		options->groups |= group;
	}
	return *text;
}

static bool parse_events(struct options *options, const char *text)
{
	for (struct span rest = span_of(text); rest.len;) {
		const char *glob = intern(span_take(&rest, ','));

		if (!glob || options->nr_event_globs == MAX_EVENT_GLOBS)
			return false;
		options->event_globs[options->nr_event_globs++] = glob;
	}
	return *text;
}

static bool parse_source(struct options *options, const char *text)
{
	s64 choice = parse_choice(span_of(text), source_choice);

	options->source = MAX(choice, 0);
	return choice != NONE;
}

static bool parse_format(struct options *options, const char *text)
{
	s64 choice = parse_choice(span_of(text), format_name);

	options->format = MAX(choice, 0);
	return choice != NONE;
}

static bool parse_of(struct options *options, const char *text)
{
	options->stats.of_calls = !strcmp(text, "calls");
	return parse_choice(span_of(text), of_choice) != NONE;
}

static bool is_key(enum attribute_id id)
{
	return id != NR_ATTRIBUTES && attributes[id].flags & IS_KEY;
}

/* A list cannot name an attribute twice, but it can repeat one of an earlier --by. */
static bool parse_by(struct options *options, const char *text)
{
	struct stats_by *by = &options->stats.by;
	int earlier = (int)by->count;

	for (struct span rest = span_of(text); rest.len;) {
		enum attribute_id id = attribute_by_name(span_take(&rest, ','));

		if (!is_key(id) || stats_by_find(by, id) >= earlier)
			return false;
		if (stats_by_find(by, id) < 0)
			by->fields[by->count++] = id;
	}
	return *text;
}

static bool add_condition(struct options *options, enum attribute_id id, const char *globs)
{
	struct filter *filter = &options->filter;

	if (!*globs || filter->nr_conditions == FILTER_MAX_CONDITIONS)
		return false;
	filter->conditions[filter->nr_conditions++] = (struct condition){ id, globs };
	return true;
}

static bool parse_where(struct options *options, const char *text)
{
	struct span rest = span_of(text);
	enum attribute_id id = attribute_by_name(span_take(&rest, '='));

	return is_key(id) && add_condition(options, id, rest.ptr);
}

static bool parse_proc(struct options *options, const char *text)
{
	return add_condition(options, ATTR_PROC, text);
}

static bool parse_peer(struct options *options, const char *text)
{
	return add_condition(options, ATTR_PEER, text);
}

static bool parse_comm(struct options *options, const char *text)
{
	return add_condition(options, ATTR_COMM, text);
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
	char buf[ATTRIBUTE_TEXT_SIZE];
	s64 xid;

	return parse_unsigned(text, 16, UINT32_MAX, &xid) &&
	       add_condition(options, ATTR_XID,
			     intern_string(attribute_format(ATTR_XID, number_value(xid), buf)));
}

/* On an NFS mount, a file's inode number is its file id. */
static bool parse_file(struct options *options, const char *text)
{
	struct filter *filter = &options->filter;
	struct file_id file = { .dev = NONE };
	struct stat st;

	if (!parse_unsigned(text, 10, UINT64_MAX, &file.fileid)) {
		if (stat(text, &st))
			return false;
		file.dev = (s64)major(st.st_dev) << KERNEL_MINOR_BITS | minor(st.st_dev);
		file.fileid = (s64)st.st_ino;
	}
	if (filter->nr_files == ARRAY_SIZE(filter->files))
		return false;
	filter->files[filter->nr_files++] = file;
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
	size_t len = span_has(text, "=") ? strcspn(text.ptr, "=") + 1 : text.len;
	s64 trigger = parse_choice((struct span){ text.ptr, len }, trigger_choice);
	char value[32];
	s64 duration;
	s64 *limit;

	if (trigger <= TRIGGER_NONE || text.len - len >= sizeof(value))
		return false;
	triggers->wanted |= BIT(trigger);
	if (trigger != TRIGGER_SLOW && trigger != TRIGGER_STALL)
		return true;
	span_copy(value, sizeof(value), span_from(text, len));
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

/* clang-format off */
#define FLAG(member)		NULL, set_flag, offsetof(struct options, member), NULL
#define VALUE(name, kind, member) name, set_##kind, offsetof(struct options, member), NULL
#define PARSED(name, parser)	name, NULL, 0, parser

const struct option_row option_rows[] = {
	{ "group", 'g', TAKES_LIVE | TAKES_EVENT_GLOB, PARSED("LIST", parse_groups),
	  .help = "groups of events", .choice = group_choice },
	{ "source", 0, TAKES_LIVE, PARSED("KIND", parse_source),
	  .help = "where live events come from", .choice = source_choice, .live_only = true },
	{ "duration", 'd', TAKES_LIVE, VALUE("DURATION", duration, duration_ns),
	  .help = "how long to trace, such as 10s", .live_only = true },
	{ "buffer-size", 0, TAKES_LIVE, PARSED("SIZE", parse_buffer_size),
	  .help = "the kernel's buffer for each CPU, such as 16M", .live_only = true },
	{ "formats", 0, TAKES_FILES, VALUE("PATH", text, formats_path),
	  .help = "event formats, for a capture that has lost its own" },
	{ "event", 'e', TAKES_EVENT_GLOB, PARSED("GLOB", parse_events),
	  .help = "a name, a system or SYSTEM:NAME, such as 'xprt_op_*'" },

	{ "format", 'f', TAKES_FORMAT, PARSED("FORMAT", parse_format),
	  .help = "the kind of output", .choice = format_name },
	{ "output", 'o', TAKES_OUTPUT_FILE, VALUE("FILE", text, output_path),
	  .help = "write to this file" },
	{ "force", 0, TAKES_OUTPUT_FILE, FLAG(force),
	  .help = "let the output overwrite a capture" },
	{ "anonymize", 0, TAKES_CUT, FLAG(anonymize),
	  .help = "replace addresses and names, and drop events that may hold others" },
	{ "verbose", 'v', TAKES_VERBOSE, FLAG(verbose),
	  .help = "every phase and every event under its operation" },

	{ "of", 0, TAKES_STATS | TAKES_OF, PARSED("WHAT", parse_of),
	  .help = "what statistics and CSV count", .choice = of_choice },
	{ "by", 0, TAKES_STATS | TAKES_DIFF, PARSED("LIST", parse_by),
	  .help = "the keys of a row", .choice = key_choice },
	{ "interval", 'i', TAKES_STATS | TAKES_TOP, PARSED("DURATION", parse_interval),
	  .help = "a table for each interval, such as 1s" },
	{ "histogram", 0, TAKES_STATS, FLAG(histograms),
	  .help = "a histogram under every row" },
	{ "light", 0, TAKES_STATS | TAKES_TOP, FLAG(light),
	  .help = "count in the kernel, from each request's end alone", .live_only = true },
	{ "once", 0, TAKES_TOP, FLAG(once),
	  .help = "print one screen and end" },

	{ "pid", 'p', TAKES_RECORD, PARSED("PID", parse_pid),
	  .help = "record until this process ends" },
	{ "user", 0, TAKES_RECORD, VALUE("NAME", text, record.user),
	  .help = "run the command as this user" },
	{ "log", 0, TAKES_RECORD, PARSED("FILE", parse_log),
	  .help = "append operations and findings as JSON lines; up to 16" },
	{ "ring", 0, TAKES_RECORD, PARSED("SIZE", parse_ring),
	  .help = "keep only the newest events, such as 64M, until a trigger or SIGUSR2" },
	{ "trigger", 0, TAKES_RECORD, PARSED("LIST", parse_triggers),
	  .help = "when to take a snapshot", .choice = trigger_choice },
	{ "count", 0, TAKES_RECORD, PARSED("N", parse_count),
	  .help = "end after this many snapshots, 1 or more" },
	{ "max-disk", 0, TAKES_RECORD, PARSED("SIZE", parse_max_disk),
	  .help = "end before writing more than this; at least 128K, and 1G by default with --ring" },
	{ "rotate", 0, TAKES_RECORD, FLAG(record.rotate),
	  .help = "at --max-disk, delete the oldest snapshots and go on" },

	{ "slower-than", 0, TAKES_REQUEST_FILTERS, VALUE("DURATION", duration, filter.slower_than),
	  .help = "requests that took longer, such as 5ms" },
	{ "errors", 0, TAKES_REQUEST_FILTERS, FLAG(filter.errors),
	  .help = "requests that failed" },
	{ "xid", 0, TAKES_REQUEST_FILTERS, PARSED("XID", parse_xid),
	  .help = "in hexadecimal, such as 0x28df9b16" },
	{ "proc", 0, TAKES_REQUEST_FILTERS, PARSED("LIST", parse_proc),
	  .help = "procedures, such as READ,WRITE" },
	{ "peer", 0, TAKES_REQUEST_FILTERS, PARSED("LIST", parse_peer),
	  .help = "addresses, with or without a port" },
	{ "file", 0, TAKES_REQUEST_FILTERS, PARSED("FILE", parse_file),
	  .help = "a file id, or a path on the mount; needs the nfs group" },
	{ "where", 0, TAKES_REQUEST_FILTERS, PARSED("NAME=GLOB", parse_where),
	  .help = "requests whose attribute matches, such as pid=4711", .choice = key_choice },
	{ "comm", 0, TAKES_EVENT_FILTERS, PARSED("LIST", parse_comm),
	  .help = "names of the tasks that began them; globs work" },
	{ "since", 0, TAKES_EVENT_FILTERS | TAKES_WINDOW, PARSED("TIME", parse_since),
	  .help = "a time of day such as 14:02:11, or seconds on the trace's clock" },
	{ "until", 0, TAKES_EVENT_FILTERS | TAKES_WINDOW, PARSED("TIME", parse_until),
	  .help = "the same, for the end" },
	{ 0 },
};
/* clang-format on */

_Static_assert(ARRAY_SIZE(option_rows) <= MAX_OPTIONS, "too many options for a mask");
