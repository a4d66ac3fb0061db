/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers as people read them. Each result lives until the end of the caller's statement. */
#ifndef UTIL_UNITS_H
#define UTIL_UNITS_H

#include "util/base.h"

struct short_text {
	char text[40];
};

/* "12.3 us", "10.73 ms", "3.28 s". */
struct short_text format_duration(s64 ns);

/* Seconds, to the microsecond. */
struct short_text format_seconds(s64 ts);

/* The same, or the local time of day once show_time_of_day() has been called. */
struct short_text format_time(s64 ts);

/* @offset_ns takes timestamps to the time since the Unix epoch. NONE goes back to seconds. */
void show_time_of_day(s64 offset_ns);

/* "1,627". */
struct short_text format_count(u64 count);

/* "512 B", "1.5 MiB"; "-" for NONE. */
struct short_text format_bytes(s64 bytes);

#define DURATION(ns) (format_duration(ns).text)
#define TIMESTAMP(ts) (format_time(ts).text)
#define COUNT(count) (format_count(count).text)
#define BYTES(bytes) (format_bytes(bytes).text)
#define PLURAL(count) ((count) == 1 ? "" : "s")

#endif
