// SPDX-License-Identifier: GPL-2.0
#include "util/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static s64 wall_offset_ns = NONE;

/* Like "%.*f %s" of @ns / @unit. printf() is slow, so it decides only how a tie is rounded. */
static struct short_text format_fixed(s64 ns, s64 unit, int decimals, const char *name)
{
	s64 step = unit / (decimals == 1 ? 10 : 100);
	struct short_text result;
	char digits[24], *to = result.text;
	int count = 0;

	if (ns % step == step / 2 || ns > 1LL << 52) {
		snprintf(to, sizeof(result.text), "%.*f%s", decimals, (double)ns / (double)unit,
			 name);
		return result;
	}
	for (s64 steps = (ns + step / 2) / step; steps || count <= decimals; steps /= 10)
		digits[count++] = (char)('0' + steps % 10);
	while (count--) {
		*to++ = digits[count];
		if (count == decimals)
			*to++ = '.';
	}
	memcpy(to, name, strlen(name) + 1);
	return result;
}

struct short_text format_duration(s64 ns)
{
	struct short_text result = { "0" };

	if (ns >= NS_PER_S)
		return format_fixed(ns, NS_PER_S, 2, " s");
	if (ns >= 100 * NS_PER_US)
		return format_fixed(ns, NS_PER_MS, 2, " ms");
	if (ns >= NS_PER_US)
		return format_fixed(ns, NS_PER_US, 1, " us");
	if (ns)
		snprintf(result.text, sizeof(result.text), "%" PRId64 " ns", ns);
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
