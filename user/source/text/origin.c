// SPDX-License-Identifier: GPL-2.0
#include "source/text/origin.h"

#include "source/source.h"
#include "source/text/scan.h"

#define MAX_FLAGS_LEN 8

/* NONE if @text does not end in a number of 31 bits. */
static s64 chop_number(struct span *text)
{
	size_t end = text->len;

	while (is_digit(last_char(*text)))
		text->len--;
	return span_number((struct span){ text->ptr + text->len, end - text->len });
}

/* Mail programs sometimes lose the blank before it. */
static bool chop_cpu(struct span *text, s32 *cpu)
{
	struct span rest = *text;
	bool is_unknown;
	s64 number;

	if (!chop_char(&rest, ']'))
		return false;
	number = chop_number(&rest);
	is_unknown = number == 1 && chop_char(&rest, '-');
	if (number == NONE || number >= SOURCE_MAX_CPUS || !chop_char(&rest, '['))
		return false;
	*cpu = is_unknown ? -1 : (s32)number;
	chop_blanks(&rest);
	*text = rest;
	return true;
}

/* Leaves @text as it is if there is no such column, as in perf's samples of one thread. */
static bool chop_cpu_and_flags(struct span *text, s32 *cpu)
{
	struct span rest = *text;
	struct span flags = chop_word(&rest);
	u64 number;

	chop_blanks(&rest);
	*cpu = -1;
	if (chop_cpu(text, cpu))
		return true;
	if (flags.len > MAX_FLAGS_LEN || !chop_cpu(&rest, cpu)) {
		/* The latency format has both in one word. */
		if (!scan_decimal(&flags, &number) || number >= SOURCE_MAX_CPUS || flags.len < 4 ||
		    flags.len > MAX_FLAGS_LEN || *flags.ptr == '/')
			return false;
		*cpu = (s32)number;
	}
	*text = rest;
	return true;
}

static void chop_tgid(struct span *text)
{
	struct span rest = *text;

	if (!chop_char(&rest, ')'))
		return;
	while (is_digit(last_char(rest)) || last_char(rest) == ' ' || last_char(rest) == '-')
		rest.len--;
	if (chop_char(&rest, '(') && chop_blanks(&rest))
		*text = rest;
}

static bool chop_pid(struct span *text, struct origin_columns *origin)
{
	s64 pid = chop_number(text);
	bool has_dash = chop_char(text, '-');

	if (pid == NONE)
		return false;

	/* perf prints -1 for a task that has gone. */
	origin->is_perf = !has_dash ||
			  (pid == 1 && (last_char(*text) == ' ' || last_char(*text) == '/'));
	origin->pid = origin->is_perf && has_dash ? -1 : (s32)pid;
	if (!origin->is_perf)
		return true;
	if (chop_char(text, '/')) {
		chop_number(text);
		chop_char(text, '-');
	}
	return chop_blanks(text);
}

/* A name such as "tmux: server" is told from an instance by its padding. */
u32 origin_take_instance(struct span *text)
{
	bool is_padded = scan_blanks(text);
	struct span rest = span_after(*text, ": ");
	struct span name = *text;
	u32 hash;

	if (!rest.len || (is_padded && text->len < ORIGIN_COMM_SIZE - 1 && *rest.ptr != ' '))
		return 0;
	name.len -= rest.len + strlen(": ");
	hash = (u32)span_hash(name);
	*text = rest;
	scan_blanks(text);

	/* grep -n puts a line's number there. */
	if (chop_number(&name) != NONE && (!name.len || last_char(name) == ':'))
		return 0;
	return hash | 1;
}

bool origin_parse(struct origin_columns *origin, struct span text)
{
	bool has_cpu;

	if (!chop_blanks(&text))
		return false;
	has_cpu = chop_cpu_and_flags(&text, &origin->cpu);
	chop_tgid(&text);
	if (!chop_pid(&text, origin) || (!has_cpu && !origin->is_perf))
		return false;
	origin->instance = origin_take_instance(&text);
	if (!text.len)
		return false;
	if (text.len >= ORIGIN_COMM_SIZE || span_is(text, "<...>") ||
	    (origin->is_perf && *text.ptr == ':'))
		text.len = 0;
	span_copy(origin->comm, sizeof(origin->comm), text);
	return true;
}

bool origin_parse_cut(struct origin_columns *origin, struct span text, struct span rest)
{
	*origin = (struct origin_columns){ .pid = -1 };
	chop_blanks(&text);
	if (!chop_cpu_and_flags(&text, &origin->cpu)) {
		struct span before = text;
		struct span flags = chop_word(&before);

		chop_blanks(&before);
		if (flags.len <= MAX_FLAGS_LEN && span_has(flags, ".") && !span_has(flags, "-"))
			text = before;
	}
	if (text.len) {
		s64 pid = chop_number(&text);

		if (pid == NONE || (text.len && !chop_char(&text, '-')))
			return false;
		scan_blanks(&text);
		if (text.len && text.len < ORIGIN_COMM_SIZE && !span_is(text, "<...>"))
			span_copy(origin->comm, sizeof(origin->comm), text);

		/* A number by itself may have lost its first digits. */
		origin->pid = text.len ? (s32)pid : -1;
	}

	/* Only perf prints SYSTEM:EVENT. */
	scan_blanks(&rest);
	rest = span_take(&rest, ' ');
	origin->is_perf = span_after(rest, ":").len;
	return true;
}
