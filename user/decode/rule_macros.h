/* SPDX-License-Identifier: GPL-2.0 */
/* Shorthand for the mappings in a table of rules. */
#ifndef DECODE_RULE_MACROS_H
#define DECODE_RULE_MACROS_H

#include "decode/rules.h"

/* clang-format off */
#define NUMBER_SLOT(member)		offsetof(struct step, n.member)
#define MAP(how, member, name)		{ name, NUMBER_SLOT(member), AS_##how, false, 0 }
#define NEED(how, member, name)		{ name, NUMBER_SLOT(member), AS_##how, true, 0 }
#define NUM(member, name)		MAP(NUMBER, member, name)
#define SAME(member)			NUM(member, #member)
#define SET(member, value)		{ NULL, NUMBER_SLOT(member), AS_CONSTANT, false, value }
#define TEXT(member, name)		{ name, offsetof(struct step, member), AS_TEXT, false, 0 }
#define PEER(how, name)			{ name, 0, AS_##how, false, 0 }
/* clang-format on */

#endif
