// SPDX-License-Identifier: GPL-2.0
#include "decode/codes.h"
#include "output/stats/stats.h"
#include "util/span.h"
#include "util/units.h"

static struct stats_label name_label(const char *name)
{
	struct stats_label label;

	span_copy(label.text, sizeof(label.text), span_of(name && *name ? name : "-"));
	return label;
}

struct stats_label stats_number(s64 number, enum stats_field field)
{
	struct stats_label label;

	if (field == BY_FILE)
		*put_unsigned(label.text, number) = '\0';
	else
		*put_signed(label.text, number) = '\0';
	return label;
}

struct stats_label stats_label(const struct stats_key *key, enum stats_field field)
{
	struct stats_value value = stats_key_value(key, field);

	if (value.number == NONE)
		return name_label(value.name);
	if (field == BY_STATUS)
		return name_label(format_status(value.number).text);
	return stats_number(value.number, field);
}
