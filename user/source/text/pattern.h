/* SPDX-License-Identifier: GPL-2.0 */
/* How a caller describes the printed form of an event to the text source. */
#ifndef SOURCE_TEXT_PATTERN_H
#define SOURCE_TEXT_PATTERN_H

#include "util/base.h"

struct text_symbol {
	const char *name;
	u64 value;
};

/* The names that a field prints in place of its value, or of its bits. */
struct text_symbols {
	const char *name;
	const struct text_symbol *symbols; /* ends with a NULL name */
	bool are_flags;
};

/*
 * @form is the text that follows the event's name, with "{FIELD:HOW}" for each
 * value. A value without FIELD is skipped. HOW is one of:
 *
 *   d, u     decimal, signed or not
 *   x        hexadecimal, with or without 0x
 *   id       eight hexadecimal digits, or any other number of decimal ones;
 *            or a vendor's task id of up to 16 hexadecimal ones (see value.h)
 *   pointer  hexadecimal, or a word in parentheses for 0
 *   word     text without blanks; the default
 *   name     a word that is not a number
 *   text     any text, up to the literal that follows
 *   address  ADDRESS:PORT, for a struct sockaddr
 *   ?TEXT    1 if TEXT is there, and 0 if not
 *   +TEXT    TEXT and a decimal number, or else nothing, which gives 0
 *   the name of an entry in @symbols
 *
 * A line can go on after the form with further NAME=VALUE pairs. It can also
 * have the form's fields as pairs in any order, which is how the tools print
 * raw events. The first of an event's patterns that fits a line is used.
 *
 * A pattern with the name "" is tried on the start of every event that has none
 * of its own. A table of patterns ends with a NULL name.
 */
struct text_pattern {
	const char *system;
	const char *name;
	const char *form;
	const struct text_symbols *symbols; /* ends with a NULL name */
};

#endif
