// SPDX-License-Identifier: GPL-2.0
#include "source/source.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "util/span.h"

void source_damaged(struct source *src, u64 offset, const char *format, ...)
{
	char cause[256];
	va_list args;

	if (error_is_set(&src->damage))
		return;
	va_start(args, format);
	vsnprintf(cause, sizeof(cause), format, args);
	va_end(args);
	error_set(&src->damage, "%s: offset %" PRIu64 ": %s", src->name, offset, cause);
}

void trace_info_set_clock(struct trace_info *info, struct span name)
{
	static const char *const timed[] = {
		"local", "global", "perf",     "mono",	   "mono_raw",
		"boot",	 "tai",	   "realtime", "tsc2nsec",
	};

	span_copy(info->clock, sizeof(info->clock), name);
	info->has_wall |= span_is(name, "realtime");
	info->timed = !name.len;
	for (size_t i = 0; i < ARRAY_SIZE(timed); i++)
		info->timed |= span_is(name, timed[i]);
}
