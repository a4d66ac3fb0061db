// SPDX-License-Identifier: GPL-2.0
#include "analysis/window.h"

#include <time.h>

#define HALF_A_DAY (12 * 3600)

/* The first such time from 12 hours before @start on. */
static s64 next_time_of_day(s64 ns, time_t start)
{
	time_t found = 0;

	tzset();
	for (int day = -1; day <= 1 && found < start - HALF_A_DAY; day++) {
		struct tm parts = { 0 };

		localtime_r(&start, &parts);
		parts.tm_mday += day;
		parts.tm_hour = (int)(ns / NS_PER_S / 3600);
		parts.tm_min = (int)(ns / NS_PER_S / 60 % 60);
		parts.tm_sec = (int)(ns / NS_PER_S % 60);
		parts.tm_isdst = -1;
		found = mktime(&parts);
	}
	return found * NS_PER_S + ns % NS_PER_S;
}

s64 time_on_trace_clock(enum time_kind kind, s64 ns, const struct trace_info *info)
{
	if (kind == TIME_OF_DAY)
		ns = next_time_of_day(ns, (info->base_ns + info->wall_offset_ns) / NS_PER_S);
	return kind == TIME_OF_TRACE ? ns : ns - info->wall_offset_ns;
}
