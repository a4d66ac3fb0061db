/* SPDX-License-Identifier: GPL-2.0 */
/* Event formats from outside a capture, for one that has lost its own. */
#ifndef SOURCE_FORMAT_FILES_H
#define SOURCE_FORMAT_FILES_H

#include "source/format.h"
#include "util/error.h"

/*
 * Add the formats that @table lacks from @path: a tracefs, its events
 * directory or a copy of either; a perf.data or trace.dat; or a file of format
 * files one after another. Also sets the size of a long, where @path tells it.
 */
int format_table_load(struct format_table *table, const char *path, struct error *err);

/*
 * Add each whole format file that @text contains, and count them. Its system
 * is empty, unless a heading like those of head(1) and tail(1) gives its path.
 */
size_t format_table_scan(struct format_table *table, struct span text);

#endif
