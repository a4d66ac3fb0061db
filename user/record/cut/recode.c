// SPDX-License-Identifier: GPL-2.0
#include "record/cut/recode.h"

#include <ctype.h>
#include <inttypes.h>
#include <netinet/in.h>

#include "record/cut/anonymize.h"
#include "util/alloc.h"
#include "util/append.h"
#include "util/span.h"

/* Readers give the ids of the tracer's own events a meaning. */
#define FIRST_ID 100

#define COMMON_SIZE 8
#define TEXT_SLOT_SIZE 8
#define MAX_VALUE 4096

struct recoding {
	bool is_known;
	u16 id; /* 0 if the type is left out */
	u8 *treatments; /* for each field */
};

bool is_recorder_note(const struct event_type *type)
{
	return !strcmp(type->name, "xprt_record_note");
}

void recoder_start_reading(struct recoder *recoder)
{
	map_clear(&recoder->by_type, NULL);
}

void recoder_bind(struct recoder *recoder, const struct event_type *type)
{
	uintptr_t count = recoder->by_type.count + 1;

	if (count > recoder->nr_recodings)
		APPEND(recoder->recodings, recoder->nr_recodings)->id = 0;
	/* NOLINTNEXTLINE(performance-no-int-to-ptr): the map holds a number */
	map_put(&recoder->by_type, (uintptr_t)type, (void *)count);
}

static struct recoding *recoding_of(const struct recoder *recoder, const struct event_type *type)
{
	return &recoder->recodings[(uintptr_t)map_get(&recoder->by_type, (uintptr_t)type) - 1];
}

/* A line of text has no common fields. Each of its own gets a slot after them. */
static u32 offset_of(const struct event_type *type, const struct field *field)
{
	if (!type->is_printed || *type->format)
		return field->offset;
	return COMMON_SIZE + (field - type->fields) * TEXT_SLOT_SIZE;
}

static void write_text_field(FILE *to, const struct event_type *type, const struct field *field)
{
	const char *c_type = field->is_pointer ? "void *" : field->is_signed ? "s64" : "u64";

	if (field->kind != FIELD_NUMBER)
		c_type = field->kind == FIELD_STRING ? "__data_loc char[]" : "__data_loc u8[]";
	fprintf(to, "\tfield:%s %s", c_type, isdigit((u8)*field->name) ? "_" : "");
	for (const char *at = field->name; *at; at++)
		fputc(isalnum((u8)*at) ? *at : '_', to);
	fprintf(to, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", offset_of(type, field), field->size,
		field->is_signed);
}

/* The printed text stays the first field, which is how a reader knows such a type. */
static void write_text_format(FILE *to, const struct event_type *type)
{
	fputs("format:\n", to);
	for (size_t i = 0; i < type->nr_fields; i++) {
		write_text_field(to, type, &type->fields[i]);
		if (!i)
			fputs(FORMAT_COMMON_FIELDS, to);
	}
	fprintf(to, "\nprint fmt: \"%%s\", __get_str(%s)\n", type->fields[0].name);
}

/* Returns its id, or 0. */
static u16 add_format(struct recoder *recoder, const struct event_type *type)
{
	struct span body = { type->format, type->format_len }, text;
	u32 id = FIRST_ID + recoder->nr_formats;
	FILE *to;

	if (id > FORMAT_MAX_ID || is_recorder_note(type) ||
	    (recoder->pseudonyms && !can_anonymize(type->name)))
		return 0;
	to = xmemstream(&text);
	fprintf(to, "name: %s\nID: %u\n", type->name, id);
	span_take(&body, '\n');
	span_take(&body, '\n');
	if (type->format_len)
		fwrite(body.ptr, 1, body.len, to);
	else
		write_text_format(to, type);
	fclose(to);
	format_table_add(&recoder->formats, *type->system ? type->system : "printed", text);
	free((char *)text.ptr);
	recoder->nr_formats++;
	return id;
}

void recoder_use(struct recoder *recoder, const struct event_type *type)
{
	struct recoding *recoding = recoding_of(recoder, type);

	if (likely(recoding->is_known))
		return;
	recoding->is_known = true;
	recoding->id = add_format(recoder, type);
	recoder->formats.long_size = type->long_size;
	recoding->treatments = xcalloc(type->nr_fields, sizeof(u8));
	for (size_t i = 0; i < type->nr_fields; i++)
		recoding->treatments[i] = treatment_of(type, &type->fields[i]);
}

void recoder_add_enabled(struct recoder *recoder, const struct format_table *enabled)
{
	for (u32 id = 0; id < enabled->nr_ids; id++)
		if (enabled->stored[id] &&
		    !format_table_has(&recoder->formats, enabled->stored[id]->name))
			add_format(recoder, enabled->stored[id]);
}

static void reverse_each(char *bytes, size_t len, size_t size)
{
	for (char *start = bytes; start + size <= bytes + len; start += size) {
		for (size_t i = 0; i < size / 2; i++) {
			char kept = start[i];

			start[i] = start[size - 1 - i];
			start[size - 1 - i] = kept;
		}
	}
}

static void put_value(struct recoder *recoder, const struct field *field, u32 offset,
		      struct span value)
{
	bool is_string = field->kind == FIELD_STRING;
	size_t start = field->place == FIELD_TAIL ? offset : recoder->size;
	u32 word;

	if (field->place == FIELD_FIXED) {
		memcpy(recoder->record + offset, value.ptr, MIN(value.len, field->size));
		return;
	}
	if (start + value.len + is_string > RECODE_MAX_SIZE)
		return;
	*(u8 *)mempcpy(recoder->record + start, value.ptr, value.len) = 0;
	recoder->size = MAX(recoder->size, start + value.len + is_string);
	word = (value.len + is_string) << 16 |
	       (u16)(start - (field->place == FIELD_REL_LOC ? offset + sizeof(word) : 0));
	if (field->place != FIELD_TAIL)
		memcpy(recoder->record + offset, &word, sizeof(word));
}

/* Its family is a number, in the traced machine's byte order. */
static bool is_sockaddr(const struct field *field, struct span value)
{
	return value.len > sizeof(struct sockaddr_in) ||
	       (value.len == sizeof(struct sockaddr_in) && field->place != FIELD_FIXED);
}

/* The field's bytes for the output, in @room. */
static struct span new_value(struct recoder *recoder, const struct event *ev, size_t index,
			     char *room)
{
	const struct field *field = &ev->type->fields[index];
	struct span old = (field->kind == FIELD_STRING ? field_string : field_bytes)(field, ev);
	enum treatment treatment = recoding_of(recoder, ev->type)->treatments[index];
	struct span value = { room, old.ptr ? MIN(old.len, MAX_VALUE - 1) : 0 };

	span_copy(room, MAX_VALUE, (struct span){ old.ptr, value.len });
	if (ev->type->swap && field->kind != FIELD_STRING)
		reverse_each(room, value.len, field->element_size);
	if (ev->type->swap && treatment == TREAT_ADDRESS_BYTES && is_sockaddr(field, value))
		reverse_each(room, sizeof(sa_family_t), sizeof(sa_family_t));
	if (recoder->pseudonyms)
		value.len = anonymize(recoder->pseudonyms, treatment, room, value.len, MAX_VALUE);
	return value;
}

static void append_pair(char *text, size_t size, const struct field *field, struct span value)
{
	if (field->kind == FIELD_ARRAY || field->is_common)
		return;
	append_text(text, size, "%s%s=", *text ? " " : "", field->name);
	if (field->kind == FIELD_STRING)
		append_text(text, size, "%.*s", (int)value.len, value.ptr);
	else
		append_text(text, size, field->is_pointer ? "0x%" PRIx64 : "%" PRId64,
			    load_number(value.ptr, value.len, field->is_signed, false));
}

/* The decoder reads a device, and a vendor's task id, from these words of the printed text. */
static void copy_ids(char *text, size_t size, struct span printed)
{
	static const char *const keys[] = { "task:", "fileid=" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		struct span value = span_after(printed, keys[i]);
		size_t len = 0;

		while (len < value.len &&
		       (isxdigit((u8)value.ptr[len]) || strchr(":@", value.ptr[len])))
			len++;
		if (len && (len == value.len || value.ptr[len] == ' '))
			append_text(text, size, "%s%s%.*s", *text ? " " : "", keys[i], (int)len,
				    value.ptr);
	}
}

/* Built from its fields alone, a record loses whatever lay in its padding. */
static void rebuild(struct recoder *recoder, const struct event *ev)
{
	const struct event_type *type = ev->type;
	bool rewrites_text = type->is_printed && recoder->pseudonyms;
	char room[MAX_VALUE], text[MAX_VALUE / 2];

	recoder->size = *type->format ? type->min_size :
					offset_of(type, type->fields + type->nr_fields);
	memset(recoder->record, 0, recoder->size);
	*text = '\0';
	if (rewrites_text)
		copy_ids(text, sizeof(text), field_string(type->fields, ev));
	for (size_t i = rewrites_text; i < type->nr_fields; i++) {
		const struct field *field = &type->fields[i];
		struct span value = new_value(recoder, ev, i, room);

		put_value(recoder, field, offset_of(type, field), value);
		if (rewrites_text)
			append_pair(text, sizeof(text), field, value);
	}
	if (rewrites_text)
		put_value(recoder, type->fields, offset_of(type, type->fields), span_of(text));
}

bool recode(struct recoder *recoder, struct event *ev)
{
	const struct event_type *type = ev->type;
	u16 id = recoding_of(recoder, type)->id;

	if (!id || ev->size >= RECODE_MAX_SIZE)
		return false;
	if (type->swap || !*type->format || recoder->pseudonyms) {
		rebuild(recoder, ev);
	} else {
		memcpy(recoder->record, ev->data, ev->size);
		recoder->size = ev->size;
	}
	memcpy(recoder->record, &id, sizeof(id));
	memcpy(recoder->record + COMMON_SIZE - sizeof(ev->pid), &ev->pid, sizeof(ev->pid));
	ev->data = recoder->record;
	ev->size = recoder->size;
	return true;
}

void recoder_clear(struct recoder *recoder)
{
	for (size_t i = 0; i < recoder->nr_recodings; i++)
		free(recoder->recodings[i].treatments);
	free(recoder->recodings);
	map_clear(&recoder->by_type, NULL);
	format_table_clear(&recoder->formats);
}
