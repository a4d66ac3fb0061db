// SPDX-License-Identifier: GPL-2.0
#include "util/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>

static s64 wall_offset_ns = NONE;

struct short_text format_duration(s64 ns)
{
	struct short_text result;
	size_t size = sizeof(result.text);

	if (ns < NS_PER_US)
		snprintf(result.text, size, ns ? "%" PRId64 " ns" : "%" PRId64, ns);
	else if (ns < 100 * NS_PER_US)
		snprintf(result.text, size, "%.1f us", (double)ns / NS_PER_US);
	else if (ns < NS_PER_S)
		snprintf(result.text, size, "%.2f ms", (double)ns / NS_PER_MS);
	else
		snprintf(result.text, size, "%.2f s", (double)ns / NS_PER_S);
	return result;
}

struct short_text format_seconds(s64 ts)
{
	struct short_text result;
	u64 us = (ts < 0 ? -(u64)ts : (u64)ts) / NS_PER_US;

	snprintf(result.text, sizeof(result.text), "%s%" PRIu64 ".%06" PRIu64, ts < 0 ? "-" : "",
		 us / 1000000, us % 1000000);
	return result;
}

void show_time_of_day(s64 offset_ns)
{
	tzset();
	wall_offset_ns = offset_ns;
}

struct short_text format_time(s64 ts)
{
	struct short_text result;
	struct tm parts;
	s64 wall;

	if (wall_offset_ns == NONE || __builtin_add_overflow(ts, wall_offset_ns, &wall) ||
	    wall < 0 || !localtime_r(&(time_t){ wall / NS_PER_S }, &parts))
		return format_seconds(ts);
	snprintf(result.text, sizeof(result.text), "%02d:%02d:%02d.%06d", parts.tm_hour,
		 parts.tm_min, parts.tm_sec, (int)(wall % NS_PER_S / NS_PER_US));
	return result;
}

struct short_text format_count(u64 count)
{
	struct short_text result = { 0 };
	char digits[24];
	size_t len = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	char *to = result.text;

	for (size_t i = 0; i < len; i++) {
		if (i && (len - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return result;
}

struct short_text format_bytes(s64 bytes)
{
	struct short_text result = { "-" };
	double scaled = (double)bytes / 1024;
	const char *prefix = "KMGTPE";

	for (; scaled >= 1000; prefix++)
		scaled /= 1024;
	if (bytes >= 1024)
		snprintf(result.text, sizeof(result.text), "%.1f %ciB", scaled, *prefix);
	else if (bytes != NONE)
		snprintf(result.text, sizeof(result.text), "%" PRId64 " B", bytes);
	return result;
}
