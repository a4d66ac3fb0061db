/* SPDX-License-Identifier: GPL-2.0 */
/* What becomes of each event and field in an anonymized capture. */
#ifndef RECORD_CUT_ANONYMIZE_H
#define RECORD_CUT_ANONYMIZE_H

#include "record/cut/pseudonyms.h"
#include "source/source.h"

enum treatment {
	TREAT_KEEP,
	TREAT_NUMBER, /* keep it, unless it looks like a kernel address */
	TREAT_POINTER,
	TREAT_USER,
	TREAT_HOST,
	TREAT_PROCESS,
	TREAT_PATH,
	TREAT_ADDRESS_BYTES,
	TREAT_ERASE,
};

/* Only the events that the timelines use are known well enough. */
bool can_anonymize(const char *event_name);
enum treatment treatment_of(const struct event_type *type, const struct field *field);

/* Change the @len bytes at @value, which has room for @size. Returns their new length. */
size_t anonymize(struct pseudonyms *all, enum treatment treatment, char *value, size_t len,
		 size_t size);

/* The host's name and its mounts. */
void anonymize_info(struct pseudonyms *all, struct trace_info *info);

#endif
