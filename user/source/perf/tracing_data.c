// SPDX-License-Identifier: GPL-2.0
/* perf keeps the event formats in the layout with which a version 6 trace.dat begins. */
#include "source/format_files.h"
#include "source/perf/header.h"
#include "source/ring.h"
#include "util/alloc.h"
#include "util/span.h"

#define MAGIC "\x17\x08\x44tracing"

static struct span take_file(struct cursor *cur, size_t size_size)
{
	return cursor_bytes(cur, cursor_number(cur, size_size));
}

static bool parse_machine(struct format_table *formats, struct cursor *cur)
{
	u8 recorder_long;
	u8 kernel_long;

	if (!span_is(cursor_bytes(cur, strlen(MAGIC)), MAGIC))
		return false;
	cursor_string(cur); /* version */
	cursor_number(cur, 1); /* byte order, which is the file's */
	recorder_long = cursor_number(cur, 1);
	cursor_number(cur, 4); /* page size */
	cursor_string(cur);
	kernel_long = ring_commit_size(take_file(cur, 8));
	if (kernel_long || recorder_long == 4 || recorder_long == 8)
		formats->long_size = kernel_long ? kernel_long : recorder_long;
	if (strcmp(cursor_string(cur), "header_event") != 0)
		return false;
	take_file(cur, 8);
	return !cur->overrun;
}

static bool parse_system(struct format_table *formats, struct cursor *cur, const char *system)
{
	for (u32 count = cursor_number(cur, 4); count; count--) {
		struct span format = take_file(cur, 8);

		if (memchr(format.ptr, '\0', format.len) ||
		    !format_table_add(formats, system, format))
			return false;
	}
	return !cur->overrun && *system;
}

static bool parse_formats(struct format_table *formats, struct cursor *cur)
{
	if (!parse_machine(formats, cur) || !parse_system(formats, cur, "ftrace"))
		return false;
	for (u32 count = cursor_number(cur, 4); count; count--)
		if (!parse_system(formats, cur, cursor_string(cur)))
			return false;
	return !cur->overrun;
}

bool perf_read_tracing_data(struct perf_file *file, struct span data)
{
	struct cursor cur = { (const u8 *)data.ptr, data.len, file->attrs.swap, false };
	struct span printk;

	if (!parse_formats(&file->queue.formats, &cur)) {
		/* Those beyond the damage can be told by their text. */
		format_table_scan(&file->queue.formats, data);
		return false;
	}
	take_file(&cur, 4); /* kallsyms, which perf leaves empty */
	printk = take_file(&cur, 4);
	if (printk.len && !file->printk_formats)
		file->printk_formats = xmemdup0(printk.ptr, printk.len);
	return !cur.overrun;
}
