// SPDX-License-Identifier: GPL-2.0
/*
 * Field layouts are parsed here rather than by libtraceevent, whose parser
 * trusts its input and also compiles the print format, which timelines never
 * need.
 */
#include "source/format.h"

#include <ctype.h>
#include <fnmatch.h>

#include "util/alloc.h"
#include "util/span.h"

/* Every record starts with its type id, flags, preempt count and pid. */
#define COMMON_SIZE 8

const struct field *event_type_field(const struct event_type *type, const char *name)
{
	for (size_t i = 0; i < type->nr_fields; i++)
		if (!strcmp(type->fields[i].name, name))
			return &type->fields[i];
	return NULL;
}

bool event_matches(const char *glob, const char *system, const char *name)
{
	struct span name_glob = span_of(glob);
	char system_glob[128];

	if (!strchr(glob, ':'))
		return !strcmp(glob, system) || !fnmatch(glob, name, 0);
	span_copy(system_glob, sizeof(system_glob), span_take(&name_glob, ':'));
	return !fnmatch(system_glob, system, 0) && !fnmatch(name_glob.ptr, name, 0);
}

static bool is_number_size(s64 size)
{
	return size == 1 || size == 2 || size == 4 || size == 8;
}

/* A dynamic array's format gives no element size: only its C type does. */
static u8 element_size_of(struct span c_type, u8 long_size)
{
	if (span_has(c_type, "64") || span_has(c_type, "long long"))
		return 8;
	if (span_has(c_type, "long") || span_has(c_type, "*"))
		return long_size;
	if (span_has(c_type, "16") || span_has(c_type, "short"))
		return 2;
	if (span_has(c_type, "8"))
		return 1;
	return span_has(c_type, "32") || span_has(c_type, "int") ? 4 : 1;
}

static void classify(struct field *field, struct span c_type, struct span bound, u8 long_size)
{
	bool is_text = span_has(c_type, "char") && !span_has(c_type, "unsigned") &&
		       !span_has(c_type, "*");
	s64 count = span_number(bound);

	if (span_starts(c_type, "__data_loc") && field->size == 4)
		field->place = FIELD_DATA_LOC;
	else if (span_starts(c_type, "__rel_loc") && field->size == 4)
		field->place = FIELD_REL_LOC;
	else if (!field->size)
		field->place = FIELD_TAIL;

	if (field->place == FIELD_FIXED && !bound.ptr && is_number_size(field->size)) {
		field->kind = FIELD_NUMBER;
		field->element_size = field->size;
		field->is_pointer = span_has(c_type, "*");
		return;
	}
	field->kind = is_text ? FIELD_STRING : FIELD_ARRAY;
	if (count > 0 && is_number_size(field->size / count))
		field->element_size = field->size / count;
	else
		field->element_size = element_size_of(c_type, long_size);
}

/* @line is like "char comm[16];	offset:8;	size:16;	signed:0;". */
static bool parse_field(struct event_type *type, struct span line)
{
	struct span declaration = span_take(&line, ';');
	s64 offset = span_number(span_after(line, "offset:"));
	s64 size = span_number(span_after(line, "size:"));
	struct span bound = { 0 };
	struct field *field;
	size_t start;

	if (offset < 0 || size < 0 || type->nr_fields == FORMAT_MAX_FIELDS)
		return false;
	if (declaration.len && declaration.ptr[declaration.len - 1] == ']') {
		bound = declaration;
		declaration = span_take(&bound, '[');
	}
	start = declaration.len;
	while (start &&
	       (isalnum((u8)declaration.ptr[start - 1]) || declaration.ptr[start - 1] == '_'))
		start--;

	field = APPEND(type->fields, type->nr_fields);
	field->name = xmemdup0(declaration.ptr + start, declaration.len - start);
	field->offset = offset;
	field->size = size;
	field->is_signed = span_number(span_after(line, "signed:")) == 1;
	field->is_common = !strncmp(field->name, "common_", strlen("common_"));
	classify(field, (struct span){ declaration.ptr, start }, bound, type->long_size);

	/* The tracer's own records, such as stack traces, cut their last array short. */
	if (field->kind == FIELD_ARRAY && field->place == FIELD_FIXED &&
	    !strcmp(type->system, "ftrace")) {
		field->place = FIELD_TAIL;
		field->size = 0;
	}
	type->min_size = MAX(type->min_size, field->offset + field->size);
	return true;
}

static bool parse_fields(struct event_type *type)
{
	struct span text = { type->format, type->format_len };

	type->min_size = COMMON_SIZE;
	while (text.len && !span_starts(text, "print fmt:")) {
		struct span field = span_after(span_take(&text, '\n'), "field:");

		if (field.ptr && !parse_field(type, field))
			return false;
	}

	/* cut writes such types for the lines of a text. */
	type->is_printed = type->nr_fields && !strcmp(type->fields[0].name, "common_text") &&
			   type->fields[0].kind == FIELD_STRING;
	return type->nr_fields;
}

static void type_free(struct event_type *type)
{
	if (!type)
		return;
	for (size_t i = 0; i < type->nr_fields; i++)
		free(type->fields[i].name);
	free(type->fields);
	free(type->format);
	free(type->name);
	free(type->system);
	free(type);
}

static void make_room(struct format_table *table, u32 id)
{
	u32 count = (id | 0x3ff) + 1;

	table->ready = xrealloc(table->ready, count, sizeof(struct event_type *));
	table->stored = xrealloc(table->stored, count, sizeof(struct event_type *));
	for (; table->nr_ids < count; table->nr_ids++) {
		table->ready[table->nr_ids] = NULL;
		table->stored[table->nr_ids] = NULL;
	}
}

bool format_table_add(struct format_table *table, const char *system, struct span format)
{
	struct span rest = format;
	struct span name = span_after(span_take(&rest, '\n'), "name: ");
	s64 id = span_number(span_after(span_take(&rest, '\n'), "ID:"));
	struct event_type *type;

	if (!name.len || id < 0 || id > FORMAT_MAX_ID)
		return false;
	if (id >= table->nr_ids)
		make_room(table, id);
	if (table->stored[id])
		return true;

	type = xcalloc(1, sizeof(*type));
	type->system = xstrdup(system);
	type->name = xmemdup0(name.ptr, name.len);
	type->id = id;
	type->format = xmemdup0(format.ptr, format.len);
	type->format_len = format.len;
	table->stored[id] = type;
	return true;
}

struct event_type *format_table_prepare(struct format_table *table, u32 id)
{
	struct event_type *type = id < table->nr_ids ? table->stored[id] : NULL;

	if (!type)
		return NULL;
	type->swap = table->swap;
	type->long_size = table->long_size;
	if (!parse_fields(type)) {
		type_free(type);
		table->stored[id] = NULL;
		return NULL;
	}
	type->binding = table->binder.bind(table->binder.context, type);
	table->ready[id] = type;
	return type;
}

bool format_table_has(const struct format_table *table, const char *name)
{
	for (u32 id = 0; id < table->nr_ids; id++)
		if (table->stored[id] && !strcmp(table->stored[id]->name, name))
			return true;
	return false;
}

void format_table_clear(struct format_table *table)
{
	for (u32 id = 0; id < table->nr_ids; id++)
		type_free(table->stored[id]);
	free(table->stored);
	free(table->ready);
	table->stored = NULL;
	table->ready = NULL;
	table->nr_ids = 0;
}
