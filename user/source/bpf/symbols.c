// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/symbols.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "util/alloc.h"

/* It lasts until the next one's start. */
struct symbol_range {
	u64 start;
	int class;
};

static int class_of(const struct symbol_rule *rule, const char *name)
{
	for (; rule->prefix; rule++)
		if (*name == *rule->prefix && !strncmp(name, rule->prefix, strlen(rule->prefix)))
			return rule->class;
	return NO_CLASS;
}

static int by_start(const void *first, const void *second)
{
	const struct symbol_range *a = first, *b = second;

	/* Of two names for one address, the one with a class comes last, and so counts. */
	if (a->start == b->start)
		return a->class - b->class;
	return a->start < b->start ? -1 : 1;
}

/* A line is "ADDRESS TYPE NAME". */
static void read_ranges(struct symbols *symbols, FILE *file)
{
	char line[1024], *end;

	while (fgets(line, sizeof(line), file)) {
		u64 start = strtoull(line, &end, 16);

		if (start && strlen(end) > 3 && strchr("tTwW", end[1]))
			*APPEND(symbols->ranges, symbols->count) =
				(struct symbol_range){ start, class_of(symbols->rules, end + 3) };
	}
}

static void join_neighbours(struct symbols *symbols)
{
	size_t count = 0;

	for (size_t i = 0; i < symbols->count; i++)
		if (!count || symbols->ranges[i].class != symbols->ranges[count - 1].class)
			symbols->ranges[count++] = symbols->ranges[i];
	symbols->count = count;
	symbols->ranges = xrealloc(symbols->ranges, count, sizeof(*symbols->ranges));
}

void symbols_update(struct symbols *symbols)
{
	struct stat modules;
	FILE *file;

	/* A directory's link count follows the number of its subdirectories. */
	if (stat("/sys/module", &modules) || modules.st_nlink == symbols->nr_modules)
		return;
	symbols_clear(symbols);
	symbols->nr_modules = modules.st_nlink;
	file = fopen("/proc/kallsyms", "re");
	if (file) {
		read_ranges(symbols, file);
		fclose(file);
	}
	symbols->are_hidden = !symbols->count;
	if (!symbols->count)
		return;
	qsort(symbols->ranges, symbols->count, sizeof(*symbols->ranges), by_start);
	join_neighbours(symbols);
}

void symbols_clear(struct symbols *symbols)
{
	free(symbols->ranges);
	symbols->ranges = NULL;
	symbols->count = 0;
	symbols->nr_modules = 0;
}

static int class_at(const struct symbols *symbols, u64 address)
{
	size_t low = 0, high = symbols->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (symbols->ranges[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? symbols->ranges[low - 1].class : NO_CLASS;
}

int symbols_classify(const struct symbols *symbols, const u64 *frames, size_t count)
{
	int class = NO_CLASS;

	/* A frame is a return address, which can be the first byte after its function. */
	for (size_t i = 0; i < count && frames[i] && class == NO_CLASS; i++)
		class = class_at(symbols, frames[i] - 1);
	return class;
}
