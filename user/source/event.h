/* SPDX-License-Identifier: GPL-2.0 */
/* What every source yields: events in time order, each with the type that describes its bytes. */
#ifndef SOURCE_EVENT_H
#define SOURCE_EVENT_H

#include "source/bytes.h"
#include "source/counters.h"

enum field_kind {
	FIELD_NUMBER,
	FIELD_STRING,
	FIELD_ARRAY,
};

enum field_place {
	FIELD_FIXED,
	FIELD_DATA_LOC, /* a word with the length, and the offset from the record's start */
	FIELD_REL_LOC, /* the same, with the offset from the word's end */
	FIELD_TAIL, /* runs to the record's end */
};

struct field {
	char *name;
	u32 offset;
	u32 size;
	u8 kind;
	u8 place;
	u8 element_size; /* 1, 2, 4 or 8 */
	bool is_signed;
	bool is_pointer;
	bool is_common;
};

struct event_type {
	char *system;
	char *name;
	u32 id;
	char *format; /* the kernel's format file; empty in a text */
	size_t format_len;
	struct field *fields;
	size_t nr_fields;
	u32 min_size; /* sources pass on no shorter record */
	bool is_printed; /* it was read from text, which its first field holds */
	bool swap;
	u8 long_size;
	void *binding; /* what the consumer's bind function returned */
};

enum event_kind {
	EVENT_RECORD,
	EVENT_LOSS, /* events from @ts up to @until may be missing */
	EVENT_QUIET, /* the trace has no further event before @ts */
	EVENT_SLICE, /* counters were read; it precedes the record that they came with */
};

struct event {
	enum event_kind kind;
	s32 cpu; /* -1 if not known */
	s64 ts;
	/* EVENT_RECORD; @data is valid until the source is next asked */
	const struct event_type *type;
	const u8 *data;
	u32 size;
	s32 pid; /* -1 if not known */
	bool duplicate; /* another instance of the capture has just given the same record */
	/* EVENT_LOSS */
	s64 until; /* TIME_MAX if the events never resume */
	s64 lost; /* NONE if the count is not known */
	/* EVENT_SLICE */
	const struct slice *slice;
};

static inline struct event loss_event(s32 cpu, s64 from, s64 until, s64 lost)
{
	return (struct event){
		.kind = EVENT_LOSS, .cpu = cpu, .ts = from, .until = until, .lost = lost
	};
}

const struct field *event_type_field(const struct event_type *type, const char *name);

/* @glob is for the name, or "SYSTEM:NAME" with a glob for each, or a system's exact name. */
bool event_matches(const char *glob, const char *system, const char *name);

static inline s64 field_number(const struct field *field, const struct event *ev)
{
	return load_number(ev->data + field->offset, field->size, field->is_signed, ev->type->swap);
}

/* A field's bytes, wherever they lie. The ptr is NULL if they are outside the record. */
static inline struct span field_bytes(const struct field *field, const struct event *ev)
{
	u32 offset = field->offset;
	u32 len = field->size;

	if (field->place == FIELD_TAIL) {
		len = ev->size - offset;
	} else if (field->place != FIELD_FIXED) {
		u32 word = load32(ev->data + offset, ev->type->swap);

		len = word >> 16;
		offset = (word & 0xffff) + (field->place == FIELD_REL_LOC ? offset + 4 : 0);
		if (offset + len > ev->size)
			return (struct span){ 0 };
	}
	return (struct span){ (const char *)ev->data + offset, len };
}

static inline struct span field_string(const struct field *field, const struct event *ev)
{
	struct span text = field_bytes(field, ev);

	text.len = text.ptr ? strnlen(text.ptr, text.len) : 0;
	return text;
}

#endif
