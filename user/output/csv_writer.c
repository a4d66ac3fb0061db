// SPDX-License-Identifier: GPL-2.0
#include "output/csv_writer.h"

#include <stdlib.h>

#include "output/escape.h"
#include "util/span.h"
#include "util/units.h"

/* Spreadsheets keep 15 digits of a number. */
#define FIRST_ROUNDED 1000000000000000ULL

/* An unsigned number whose every digit matters. */
static void csv_id(struct out *out, s64 id)
{
	char *to = put_literal(out_reserve(out, 2 + OUT_NUMBER_SIZE), ",");

	if (id != NONE && (u64)id >= FIRST_ROUNDED)
		*to++ = '\'';
	out->pos = id == NONE ? to : put_unsigned(to, id);
}

/* Blanks and quotes may be stripped on import, and some locales take full-width signs. */
static bool starts_formula(const char *text)
{
	struct span rest = span_of(text + strspn(text, " \""));

	switch (rest.len ? utf8_take(&rest) : 0) {
	case '=':
	case '+':
	case '-':
	case '@':
	case 0xff1d:
	case 0xff0b:
	case 0xff0d:
	case 0xff20:
		return true;
	default:
		return false;
	}
}

static bool looks_like_number(const char *text)
{
	char *end;

	if (*text > '9' || !strchr("0123456789. ", *text))
		return false;
	(void)strtod(text, &end);
	return !*end;
}

/* Where the list separator is a semicolon, a spreadsheet starts a cell after each one. */
static void write_quoted(struct out *out, const char *text)
{
	while (*text) {
		size_t len = strcspn(text, "\";");

		out_text(out, (struct span){ text, len });
		text += len;
		if (*text == '"')
			out_string(out, "\"\"");
		else if (*text == ';')
			out_string(out, starts_formula(text + 1) ? ";'" : ";");
		text += !!*text;
	}
}

static void write_guarded(struct out *out, const char *text)
{
	bool quoted = strpbrk(text, "\",; ");

	out_string(out, quoted ? ",\"" : ",");
	if (*text == '\'' || starts_formula(text) || looks_like_number(text))
		out_char(out, '\'');
	write_quoted(out, text);
	if (quoted)
		out_char(out, '"');
}

void csv_text(struct out *out, const char *text)
{
	char *to = put_literal(out_reserve(out, SHORT_NAME + 1), ",");
	size_t i = 0;

	for (; text && i < SHORT_NAME && is_name_char(text[i]); i++)
		to[i] = text[i];
	if (text && *text && (text[i] || looks_like_number(text)))
		write_guarded(out, text);
	else
		out->pos = to + i;
}

void csv_attribute(struct out *out, enum attribute_id id, struct attribute_value value)
{
	enum attribute_type type = attributes[id].type;
	char buf[ATTRIBUTE_TEXT_SIZE];

	if (value.text)
		csv_text(out, value.text);
	else if (type == TYPE_HEX && value.number != NONE)
		out->pos = put_xid(put_literal(out_reserve(out, OUT_NUMBER_SIZE), ","),
				   value.number);
	else if (type == TYPE_DEVICE)
		csv_text(out, attribute_format(id, value, buf));
	else if (type == TYPE_UNSIGNED || id == ATTR_OFFSET)
		csv_id(out, value.number);
	else
		csv_number(out, value.number);
}

void csv_time(struct out *out, s64 ts)
{
	out_char(out, ',');
	if (ts != NONE)
		out_string(out, format_seconds(ts).text);
}

void csv_skip(struct out *out, size_t cells)
{
	while (cells--)
		out_char(out, ',');
}

size_t csv_count_columns(const char *columns)
{
	size_t count = 0;

	for (; *columns; columns++)
		count += *columns == ',';
	return count;
}
