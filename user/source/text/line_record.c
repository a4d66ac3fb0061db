// SPDX-License-Identifier: GPL-2.0
#include "source/text/line_record.h"

#include "util/alloc.h"
#include "util/span.h"

u32 record_type_add(struct event_type *type, struct span name, enum field_kind kind, bool is_signed)
{
	u32 offset = type->nr_fields * RECORD_SLOT_SIZE;
	bool is_number = kind == FIELD_NUMBER;

	*APPEND(type->fields, type->nr_fields) = (struct field){
		.name = xmemdup0(name.ptr, name.len),
		.offset = offset,
		.size = is_number ? sizeof(u64) : sizeof(u32),
		.kind = kind,
		.place = is_number ? FIELD_FIXED : FIELD_DATA_LOC,
		.element_size = is_number ? sizeof(u64) : 1,
		.is_signed = is_signed,
	};
	return offset;
}

void record_type_init(struct event_type *type, char *system, char *name)
{
	*type = (struct event_type){
		.system = system,
		.name = name,
		.format = "",
		.min_size = RECORD_TEXT_OFFSET,
		.long_size = sizeof(u64),
		.is_printed = true,
	};
	record_type_add(type, span_of("common_text"), FIELD_STRING, false);
	type->fields[0].is_common = true;
}

void record_type_clear(struct event_type *type)
{
	for (size_t i = 0; i < type->nr_fields; i++)
		free(type->fields[i].name);
	free(type->fields);
}
