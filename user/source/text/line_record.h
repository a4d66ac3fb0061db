/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The binary record that a line becomes: an eight-byte slot for each field,
 * the printed text, which the strings point into, and then any addresses.
 */
#ifndef SOURCE_TEXT_LINE_RECORD_H
#define SOURCE_TEXT_LINE_RECORD_H

#include "source/event.h"
#include "source/text/lines.h"

#define RECORD_MAX_FIELDS 32
#define RECORD_MAX_ARRAY 128
#define RECORD_SLOT_SIZE 8

/* The first slot is for the printed text as a whole. */
#define RECORD_TEXT_OFFSET ((RECORD_MAX_FIELDS + 1) * RECORD_SLOT_SIZE)

struct record {
	u32 size;
	u8 data[RECORD_TEXT_OFFSET + 2 * LINE_MAX_LEN + RECORD_MAX_FIELDS * RECORD_MAX_ARRAY +
		LINE_SLACK];
};

static inline void record_set_number(struct record *record, u32 offset, u64 value)
{
	memcpy(record->data + offset, &value, sizeof(value));
}

/* @bytes lie in the record. */
static inline void record_set_bytes(struct record *record, u32 offset, struct span bytes)
{
	u32 word = bytes.len << 16 | (u32)((const u8 *)bytes.ptr - record->data);

	memcpy(record->data + offset, &word, sizeof(word));
}

static inline struct span record_append(struct record *record, const void *bytes, size_t len)
{
	struct span copy = { (const char *)record->data + record->size, len };

	memcpy(record->data + record->size, bytes, len);
	record->size += len;
	return copy;
}

/* Start afresh, and return the record's own copy of @text. */
static inline struct span record_start(struct record *record, struct span text)
{
	record->size = RECORD_TEXT_OFFSET;
	text = record_append(record, text.ptr, text.len);
	record_set_bytes(record, 0, text);
	return text;
}

/* A type whose only field is the printed text. */
void record_type_init(struct event_type *type, char *system, char *name);
void record_type_clear(struct event_type *type);

/* Returns the field's offset. The caller keeps to RECORD_MAX_FIELDS. */
u32 record_type_add(struct event_type *type, struct span name, enum field_kind kind,
		    bool is_signed);

#endif
