// SPDX-License-Identifier: GPL-2.0
#include "output/fields.h"

#include <inttypes.h>

#include "output/escape.h"
#include "util/span.h"

static void write_number(struct out *out, const struct field *field, const char *at, bool swap)
{
	s64 value = load_number(at, field->element_size, field->is_signed, swap);
	char *to = out_reserve(out, OUT_NUMBER_SIZE);

	out->pos = field->is_signed ? put_signed(to, value) : put_unsigned(to, value);
}

static void write_value(struct out *out, const struct field *field, const struct event *ev,
			bool as_json)
{
	struct span bytes = field_bytes(field, ev);

	if (!bytes.ptr) {
		out_string(out, "null");
	} else if (field->is_pointer) {
		/* As a number, an address would lose its last digits in most JSON readers. */
		out_printf(out, as_json ? "\"0x%" PRIx64 "\"" : "0x%" PRIx64,
			   load_unsigned(bytes.ptr, field->size, ev->type->swap));
	} else if (field->kind == FIELD_NUMBER) {
		write_number(out, field, bytes.ptr, ev->type->swap);
	} else if (field->kind == FIELD_STRING) {
		(as_json ? out_json_span : out_text)(out, field_string(field, ev));
	} else {
		out_char(out, '[');
		for (size_t i = 0; i + field->element_size <= bytes.len; i += field->element_size) {
			if (i)
				out_char(out, ',');
			write_number(out, field, bytes.ptr + i, ev->type->swap);
		}
		out_char(out, ']');
	}
}

static void write_fields(struct out *out, const struct event *ev, bool as_json)
{
	bool first = true;

	for (size_t i = 0; i < ev->type->nr_fields; i++) {
		const struct field *field = &ev->type->fields[i];

		if (field->is_common)
			continue;
		if (!first)
			out_char(out, as_json ? ',' : ' ');
		first = false;
		(as_json ? out_json_span : out_text)(out, span_of(field->name));
		out_char(out, as_json ? ':' : '=');
		write_value(out, field, ev, as_json);
	}
}

void fields_as_json(struct out *out, const struct event *ev)
{
	out_char(out, '{');
	write_fields(out, ev, true);
	out_char(out, '}');
}

void fields_as_text(struct out *out, const struct event *ev)
{
	write_fields(out, ev, false);
}
