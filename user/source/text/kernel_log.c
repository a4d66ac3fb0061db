// SPDX-License-Identifier: GPL-2.0
/*
 *   dmesg     [ 5100.250050][ T2101] EVENT: FIELDS
 *   syslog    Jan  5 10:00:00 HOST kernel: [ 5100.250050] EVENT: FIELDS
 *   journal   [ 5100.250050] HOST kernel: EVENT: FIELDS
 *
 * Only the time in brackets is the kernel's. A time of day says when a daemon
 * received the line, or is rounded to seconds, so it is never used.
 */
#include "source/text/kernel_log.h"

#include "source/source.h"
#include "source/text/scan.h"

#define MAX_PREFIX_LEN 128

/* dprintk()'s messages also start with a name, but go on with words, or a list with commas. */
static bool starts_with_values(struct span text)
{
	struct span word = span_take(&text, ' ');

	return span_starts(word, "task:") ||
	       (word.len && is_name_char(*word.ptr) && last_char(word) != ',' &&
		(span_has(word, "=") || span_after(word, ":").len));
}

/* Other messages also start with "NAME: ", so only the events of NFS and RPC are taken. */
static bool is_event(struct span word, struct span fields)
{
	static const char *const families[] = { "rpc",	"xprt", "xs_", "svc",  "nfs",
						"pnfs", "nlm",	"cm_", "pmap_" };

	if (!chop_char(&word, ':') || !span_has(word, "_") || span_has(word, ":") ||
	    (fields.len && !starts_with_values(fields)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(families); i++)
		if (span_starts(word, families[i]))
			return true;
	return false;
}

/* The time in the first "[ 5100.250050]" of @text; NONE if there is none. */
static s64 find_stamp(struct span text)
{
	u64 seconds, us;

	while ((text = span_after(text, "[")).ptr) {
		scan_blanks(&text);
		if (scan_decimal(&text, &seconds) && scan_literal(&text, ".") &&
		    scan_decimal(&text, &us) == 6 && span_starts(text, "]") &&
		    seconds < TIME_MAX / NS_PER_S)
			return (s64)(seconds * NS_PER_S + us * NS_PER_US);
	}
	return NONE;
}

/* CONFIG_PRINTK_CALLER adds the thread, or in an interrupt the CPU. */
static void find_caller(struct origin_columns *origin, struct span prefix)
{
	struct span caller = span_after(prefix, "][");
	s64 number;

	scan_blanks(&caller);
	number = caller.len ? span_number(span_from(caller, 1)) : NONE;
	if (number != NONE && *caller.ptr == 'T')
		origin->pid = (s32)number;
	else if (number != NONE && *caller.ptr == 'C' && number < SOURCE_MAX_CPUS)
		origin->cpu = (s32)number;
}

static bool has_time_of_day(struct span text)
{
	for (size_t i = 1; i + 4 < MIN(text.len, 32); i++)
		if (text.ptr[i] == ':' && text.ptr[i + 3] == ':' && is_digit(text.ptr[i - 1]) &&
		    is_digit(text.ptr[i + 2]) && is_digit(text.ptr[i + 4]))
			return true;
	return false;
}

static enum line_kind parse_message(struct span text, struct span start)
{
	if (span_has(text, "printk messages dropped"))
		return LINE_ELISION;
	if (find_stamp(start) == NONE &&
	    !(has_time_of_day(start) &&
	      (*start.ptr == '[' || span_has(start, "]: ") || span_has(start, "kernel: "))))
		return LINE_UNKNOWN;

	/* These are how journald and rsyslog report that they could not keep up. */
	return span_has(text, "messages lost") || span_has(text, "kernel messages") ? LINE_ELISION :
										      LINE_IGNORED;
}

enum line_kind kernel_log_parse(struct columns *columns, struct span text)
{
	struct span start = { text.ptr, MIN(text.len, MAX_PREFIX_LEN) };
	struct span rest = text;

	while (columns->log_events && rest.len && rest.ptr < start.ptr + start.len) {
		struct span word = span_take(&rest, ' ');
		struct span prefix = { text.ptr, word.ptr - text.ptr };

		scan_blanks(&rest);
		chop_blanks(&prefix);
		if (!strchr("]:", last_char(prefix)) || !is_event(word, rest))
			continue;
		columns->ts = find_stamp(prefix);
		if (columns->ts == NONE && (columns->log_events != LOG_ALL_EVENTS || !rest.len))
			break;
		columns->is_counter = columns->ts == NONE;
		columns->origin = (struct origin_columns){ .pid = -1, .cpu = -1 };
		find_caller(&columns->origin, prefix);
		columns->system.len = 0;
		columns->name = (struct span){ word.ptr, word.len - 1 };
		columns->payload = rest;
		return LINE_EVENT;
	}
	return parse_message(text, start);
}
