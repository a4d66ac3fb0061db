// SPDX-License-Identifier: GPL-2.0
#include "cli/values.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

#include "util/span.h"

struct unit {
	const char *name;
	s64 scale;
};

/* In integers, because a double would lose a timestamp's last digits. */
static s64 parse_scaled(const char *text, const struct unit *units)
{
	const char *suffix = text + strspn(text, "0123456789.");
	s64 value = 0;
	s64 scale;

	while (units->name && strcasecmp(units->name, suffix) != 0)
		units++;
	if (!units->name || !isdigit((u8)text[*text == '.']))
		return NONE;
	for (; isdigit((u8)*text); text++) {
		if (value > TIME_MAX / 10 - units->scale)
			return NONE;
		value = value * 10 + (*text - '0') * units->scale;
	}
	text += *text == '.';
	for (scale = units->scale / 10; isdigit((u8)*text); text++, scale /= 10)
		value += (*text - '0') * scale;
	return text == suffix ? value : NONE;
}

s64 parse_duration(const char *text)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", NS_PER_US },
		{ "µs", NS_PER_US },
		{ "ms", NS_PER_MS },
		{ "s", NS_PER_S },
		{ "m", 60 * NS_PER_S },
		{ "min", 60 * NS_PER_S },
		{ "h", 3600 * NS_PER_S },
		{ "d", 86400 * NS_PER_S },
		{ 0 },
	};

	return strcmp(text, "0") ? parse_scaled(text, units) : 0;
}

static s64 parse_seconds(const char *text)
{
	static const struct unit units[] = { { "", NS_PER_S }, { "s", NS_PER_S }, { 0 } };

	return parse_scaled(text, units);
}

/* "HH:MM" or "HH:MM:SS.FRACTION". Returns the rest of @text, or NULL. */
static const char *parse_clock(const char *text, struct tm *parts, s64 *ns)
{
	const char *rest = strptime(text, "%H:%M", parts);
	char seconds[32];
	size_t len;

	*ns = 0;
	if (!rest || *rest != ':')
		return rest;
	len = strspn(++rest, "0123456789.");
	span_copy(seconds, sizeof(seconds), (struct span){ rest, len });
	*ns = parse_seconds(seconds);
	return *ns == NONE || *ns >= 61 * NS_PER_S ? NULL : rest + len;
}

/* Without a zone, the date is in local time. */
static s64 parse_date(const char *text)
{
	struct tm parts = { .tm_isdst = -1 }, zone = { 0 };
	const char *rest = strptime(text, "%Y-%m-%d", &parts);
	s64 ns;

	if (!rest || (*rest != 'T' && *rest != ' ') || parts.tm_year < 70 || parts.tm_year > 200)
		return NONE;
	rest = parse_clock(rest + 1, &parts, &ns);
	if (rest && !*rest)
		return mktime(&parts) * NS_PER_S + ns;
	rest = rest ? strptime(rest, "%z", &zone) : NULL;
	return rest && !*rest ? (timegm(&parts) - zone.tm_gmtoff) * NS_PER_S + ns : NONE;
}

s64 parse_time(const char *text, enum time_kind *kind)
{
	struct tm parts = { 0 };
	const char *rest;
	s64 ns;

	*kind = TIME_OF_TRACE;
	if (!strchr(text, ':'))
		return parse_seconds(text);
	rest = parse_clock(text, &parts, &ns);
	*kind = rest ? TIME_OF_DAY : TIME_OF_EPOCH;
	if (!rest)
		return parse_date(text);
	return *rest ? NONE : NS_PER_S * 60 * (parts.tm_hour * 60 + parts.tm_min) + ns;
}

s64 parse_size(const char *text)
{
	static const struct unit units[] = {
		{ "K", 1 << 10 },   { "KB", 1 << 10 },
		{ "KiB", 1 << 10 }, { "M", 1 << 20 },
		{ "MB", 1 << 20 },  { "MiB", 1 << 20 },
		{ "G", 1 << 30 },   { "GB", 1 << 30 },
		{ "GiB", 1 << 30 }, { 0 },
	};

	return parse_scaled(text, units);
}

s64 parse_choice(struct span text, const char *(*choice)(size_t i))
{
	for (size_t i = 0; choice(i); i++)
		if (span_is(text, choice(i)))
			return (s64)i;
	return NONE;
}
