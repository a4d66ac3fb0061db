/* SPDX-License-Identifier: GPL-2.0 */
/* Sorting the frames of a kernel stack into classes, by their functions' names. */
#ifndef SOURCE_BPF_SYMBOLS_H
#define SOURCE_BPF_SYMBOLS_H

#include "util/base.h"

#define NO_CLASS (-1)

/* A function belongs to the class of the first rule whose prefix its name has. */
struct symbol_rule {
	const char *prefix; /* NULL after the last rule */
	int class;
};

/* Set @rules, and zero the rest. */
struct symbols {
	const struct symbol_rule *rules;
	struct symbol_range *ranges; /* by address */
	size_t count;
	u64 nr_modules; /* when the ranges were read */
	bool are_hidden; /* the kernel does not show their addresses */
};

/* Read the kernel's symbols, unless no module has come or gone since the last time. */
void symbols_update(struct symbols *symbols);
void symbols_clear(struct symbols *symbols);

/* The class of the first frame that has one, or NO_CLASS. A frame of 0 ends the stack. */
int symbols_classify(const struct symbols *symbols, const u64 *frames, size_t count);

#endif
