// SPDX-License-Identifier: GPL-2.0
/*
 *   tracefs     [INSTANCE:] COMM-PID [(TGID)] [CPU] [FLAGS] TIME: EVENT: FIELDS
 *   latency     [INSTANCE:] COMM-PID CPUFLAGS TIME: EVENT: FIELDS
 *   perf script COMM [PID/]TID [[CPU]] TIME: [PERIOD] SYSTEM:EVENT: FIELDS
 *
 * A task's name can hold anything, so the time is found first. People often cut
 * off the columns before it.
 */
#include "source/text/columns.h"

#include "source/source.h"
#include "source/text/kernel_log.h"
#include "source/text/scan.h"

/* No line has its time further right; this keeps the search for it short. */
#define MAX_TIME_COLUMN 256
#define MAX_NAME_LEN 128

typedef char bytes16 __attribute__((vector_size(16)));

static inline bool scan_fraction(struct span *text, u64 *ns)
{
	u64 rest = 0;
	size_t digits;

	if (!scan_six_decimal(text, ns))
		return false;
	digits = scan_decimal(text, &rest);
	*ns = *ns * NS_PER_US + rest;
	return !digits || digits == 3;
}

/* "12.345678:", "12.345678901:", a counter's "12345:", or the latency format's "123us+:". */
static ALWAYS_INLINE bool scan_time(struct span *text, struct columns *columns)
{
	u64 whole, part = 0;
	u64 unit = 1;

	if (!scan_decimal(text, &whole))
		return false;
	if (likely(scan_literal(text, "."))) {
		if (!scan_fraction(text, &part))
			return false;
		unit = NS_PER_S;
	} else if (text->len > strlen("us") && scan_literal(text, "us")) {
		*text = span_from(*text, *text->ptr != ':');
		unit = NS_PER_US;
	}
	if (__builtin_mul_overflow(whole, unit, &whole) || whole > TIME_MAX - NS_PER_S)
		return false;
	columns->ts = (s64)(whole + part);
	columns->is_counter = unit == 1;
	return scan_literal(text, ": ");
}

static inline bool repeats_origin(struct columns *columns, struct span *text)
{
	struct span rest;

	if (!columns->prefix_len || text->len <= columns->prefix_len ||
	    memcmp(text->ptr, columns->prefix, columns->prefix_len) != 0)
		return false;
	rest = span_from(*text, columns->prefix_len);
	if (!scan_time(&rest, columns))
		return false;
	*text = rest;
	return true;
}

/* What precedes the time that ends at @colon. */
static struct span before_time(const char *line, const char *colon)
{
	struct span text = { line, colon - line };

	chop_char(&text, ' ');
	chop_word(&text);
	return text;
}

static bool find_origin(struct columns *columns, struct span *text)
{
	const char *end = text->ptr + MIN(text->len, MAX_TIME_COLUMN);
	const char *colon = text->ptr;

	columns->prefix_len = 0;
	for (; (colon = memchr(colon, ':', end - colon)); colon++) {
		struct span prefix, rest;

		if (colon[1] != ' ')
			continue;
		prefix = before_time(text->ptr, colon);
		rest = span_from(*text, prefix.len);
		if (!scan_time(&rest, columns))
			continue;
		if (!origin_parse(&columns->origin, prefix) &&
		    (columns->is_counter || !origin_parse_cut(&columns->origin, prefix, rest)))
			continue;
		if (columns->loss_instance && !columns->origin.instance) {
			columns->origin.instance = columns->loss_instance;
		} else if (prefix.len <= sizeof(columns->prefix)) {
			memcpy(columns->prefix, prefix.ptr, prefix.len);
			columns->prefix_len = prefix.len;
		}
		columns->loss_instance = 0;
		*text = rest;
		return true;
	}
	return false;
}

static inline bool scan_name(struct span *text, struct span *name)
{
	const char *colon = memchr(text->ptr, ':', MIN(text->len, MAX_NAME_LEN));

	if (!colon || colon == text->ptr)
		return false;
	*name = (struct span){ text->ptr, colon - text->ptr };
	*text = span_from(*text, name->len + 1);
	return true;
}

static s64 scan_count(struct span *text)
{
	u64 count;

	return scan_decimal(text, &count) && count <= TIME_MAX ? (s64)count : NONE;
}

static enum line_kind parse_perf_event(struct columns *columns, struct span text)
{
	struct span rest = text;
	u64 period;

	if (scan_literal(&text, "PERF_RECORD_LOST lost ")) {
		columns->lost = scan_count(&text);
		return LINE_LOSS;
	}
	if (span_starts(text, "PERF_RECORD_"))
		return LINE_IGNORED;
	if (scan_decimal(&rest, &period) && scan_blanks(&rest)) {
		if (period != 1)
			return LINE_IGNORED;
		text = rest;
	}
	if (!scan_name(&text, &columns->system))
		return LINE_UNKNOWN;

	/* Only a tracepoint has two names. */
	if (!text.len || *text.ptr == ' ')
		return LINE_IGNORED;
	if (!scan_name(&text, &columns->name))
		return LINE_UNKNOWN;
	scan_blanks(&text);
	columns->payload = text;
	return LINE_EVENT;
}

/* The function tracer, stack traces and system calls print no event name. */
static bool is_nameless(struct span text)
{
	struct span word = span_take(&text, ' ');

	return span_starts(text, "<-") || span_is(word, "<stack") || span_is(word, "<user") ||
	       (span_starts(word, "sys_") && (last_char(word) != ':' || span_has(word, "(")));
}

static inline enum line_kind parse_event(struct columns *columns, struct span text)
{
	struct span rest;

	scan_blanks(&text);
	if (columns->origin.is_perf)
		return parse_perf_event(columns, text);

	/* The column of trace-cmd report --ts-diff. */
	if (unlikely(span_starts(text, "(+"))) {
		span_take(&text, ' ');
		scan_blanks(&text);
	}
	rest = text;
	if (unlikely(span_starts(text, "sys_")) && is_nameless(text))
		return LINE_IGNORED;
	if (!scan_name(&rest, &columns->name) || (!scan_blanks(&rest) && rest.len))
		return is_nameless(text) ? LINE_IGNORED : LINE_UNKNOWN;
	columns->system.len = 0;
	columns->payload = rest;
	return LINE_EVENT;
}

/*
 *   tracefs     CPU:1 [LOST 12 EVENTS], or, where the oldest events were
 *               overwritten, ##### CPU 1 buffer started ####
 *   trace-cmd   [INSTANCE:] CPU:1 [12 EVENTS DROPPED]
 */
static bool parse_loss(struct columns *columns, struct span text)
{
	u32 instance = origin_take_instance(&text);
	u64 cpu;

	if ((!scan_literal(&text, "CPU:") && !scan_literal(&text, "##### CPU ")) ||
	    !scan_decimal(&text, &cpu) || cpu >= SOURCE_MAX_CPUS)
		return false;
	columns->origin = (struct origin_columns){ .instance = instance, .cpu = (s32)cpu };
	columns->loss_instance = instance;
	columns->ts = NONE;
	columns->lost = NONE;
	if (span_is(text, " buffer started ####"))
		return true;
	if (!scan_literal(&text, " [LOST ") && !scan_literal(&text, " ["))
		return false;
	columns->lost = scan_count(&text);
	scan_blanks(&text);
	return span_is(text, "EVENTS]") || span_is(text, "EVENTS DROPPED]");
}

/* "...", "[...]", "[snip]", "<snip>", "--- 8< ---", and the "--" between grep's contexts. */
static bool is_elision(struct span text)
{
	static const char *const words[] = {
		"snip", "SNIP", "8<", ">8", "cut", "omitted", "skipp"
	};
	size_t marks = 0;

	while (marks < text.len && strchr(".[]<>()-*: ", text.ptr[marks]))
		marks++;
	if (marks == text.len)
		return span_has(text, "..") || span_has(text, ". .") || span_is(text, "--");
	if (text.len <= 5 && span_has(text, "\u2026"))
		return true;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (marks && !span_has(text, "=") && span_has(text, words[i]))
			return true;
	return false;
}

/* The function_graph tracer: " 1)   0.125 us    |  name();". */
static bool is_call_graph(struct span text)
{
	char last = last_char(text);

	return (last == '{' || last == '}' || last == ';') && span_has(text, " | ");
}

static enum line_kind parse_remark(struct columns *columns, struct span text)
{
	bool is_indented = scan_blanks(&text);
	enum line_kind kind;
	u64 number;

	if (span_starts(text, "# tracer: ") || span_starts(text, "cpus="))
		return LINE_HEADING;
	if (!text.len || *text.ptr == '#' || span_starts(text, "=> ") ||
	    span_starts(text, "version = ") || is_call_graph(text))
		return LINE_IGNORED;
	if (is_elision(text))
		return LINE_ELISION;
	kind = kernel_log_parse(columns, text);
	if (kind != LINE_UNKNOWN)
		return kind;
	if (scan_literal(&text, "CPU "))
		return scan_decimal(&text, &number) && span_is(text, " is empty") ? LINE_IGNORED :
										    LINE_UNKNOWN;

	/* A frame of perf's call chains: ADDRESS SYMBOL (OBJECT). */
	if (is_indented && scan_hex(&text, &number) && scan_blanks(&text) && last_char(text) == ')')
		return LINE_IGNORED;
	return LINE_UNKNOWN;
}

enum line_kind columns_parse(struct columns *columns, struct span text)
{
	const char *start = text.ptr;
	bool has_time = repeats_origin(columns, &text) || find_origin(columns, &text);

	columns->time_end = text.ptr - start;
	if (likely(has_time))
		return parse_event(columns, text);
	return parse_loss(columns, text) ? LINE_LOSS : parse_remark(columns, text);
}

bool columns_may_start(struct span text)
{
	size_t digits = 0;

	for (size_t i = 0; i < MIN(text.len, MAX_TIME_COLUMN); i++) {
		if ((digits == 3 && i > 4 && text.ptr[i] == ']' &&
		     !memcmp(text.ptr + i - 5, " [", 2)) ||
		    ((digits == 6 || digits == 9) && i > digits && text.ptr[i] == ':' &&
		     text.ptr[i - digits - 1] == '.'))
			return true;
		digits = is_digit(text.ptr[i]) ? digits + 1 : 0;
	}
	return false;
}

bool columns_may_have_loss(struct span text)
{
	bytes16 found = { 0 };
	u64 halves[2];

	/* Every spelling has "CPU" or "_LOST" in it, and little else has "PU" or "_L". */
#pragma GCC unroll 4
	for (size_t i = 0; i < text.len; i += sizeof(bytes16)) {
		bytes16 first, second;

		memcpy(&first, text.ptr + i, sizeof(first));
		memcpy(&second, text.ptr + i + 1, sizeof(second));
		found |= ((first == 'P') & (second == 'U')) | ((first == '_') & (second == 'L'));
	}
	memcpy(halves, &found, sizeof(halves));
	return (halves[0] | halves[1]) && (span_has(text, "CPU:") || span_has(text, "started") ||
					   span_has(text, "PERF_RECORD_LOST"));
}
