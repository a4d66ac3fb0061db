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

static bool is_cpu_column(struct span word, s32 *cpu)
{
	u64 number;

	if (span_is(word, "[-01]"))
		return true;
	if (!scan_literal(&word, "[") || !scan_decimal(&word, &number) || !span_is(word, "]") ||
	    number >= SOURCE_MAX_CPUS)
		return false;
	*cpu = (s32)number;
	return true;
}

/* Leaves @text as it is if there is no such column, as in perf's samples of one thread. */
static bool chop_cpu_and_flags(struct span *text, s32 *cpu)
{
	struct span rest = *text;
	struct span word = chop_word(&rest);
	u64 number;

	chop_blanks(&rest);
	*cpu = -1;
	if (is_cpu_column(word, cpu)) {
		*text = rest;
		return true;
	}
	*text = rest;
	if (word.len <= MAX_FLAGS_LEN && is_cpu_column(chop_word(text), cpu)) {
		chop_blanks(text);
		return true;
	}
	if (scan_decimal(&word, &number) && number < SOURCE_MAX_CPUS && word.len >= 4 &&
	    word.len <= MAX_FLAGS_LEN && *word.ptr != '/') {
		*cpu = (s32)number;
		*text = rest;
		return true;
	}
	text->len = word.ptr + word.len - text->ptr;
	return false;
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

	if (!rest.len || (is_padded && text->len < ORIGIN_COMM_SIZE - 1 && *rest.ptr != ' '))
		return 0;
	name.len -= rest.len + strlen(": ");
	*text = rest;
	scan_blanks(text);
	return (u32)span_hash(name) | 1;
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
