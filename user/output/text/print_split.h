/* SPDX-License-Identifier: GPL-2.0 */
/* Splits an event's print format into its conversions, each with the text of its argument. */
#ifndef OUTPUT_TEXT_PRINT_SPLIT_H
#define OUTPUT_TEXT_PRINT_SPLIT_H

#include "util/base.h"

struct print_split {
	struct span fields; /* the format file's lines that describe the record */
	struct span format; /* what is left of the string */
	struct span args; /* and of its arguments */
};

struct conversion_text {
	struct span literal; /* that comes before it */
	struct span conversion; /* such as "%08x"; empty after the last */
	struct span arg;
};

/* @file is the whole format file, and @format its string. False if it is too unusual to split. */
bool print_split_start(struct print_split *split, const char *file, const char *format);

/* False if the format turns out to be too unusual. */
bool print_split_next(struct print_split *split, struct conversion_text *next);

#endif
