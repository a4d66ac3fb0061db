/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Gives the events of any source the form of a trace.dat on this machine: a format
 * file for each type, and records in this machine's byte order.
 */
#ifndef RECORD_CUT_RECODE_H
#define RECORD_CUT_RECODE_H

#include "record/cut/pseudonyms.h"
#include "source/format.h"

#define RECODE_MAX_SIZE 0xffff

/* It starts zeroed, but for @pseudonyms. */
struct recoder {
	struct pseudonyms *pseudonyms; /* NULL to keep all values */
	struct format_table formats; /* of the output */
	u32 nr_formats;
	struct recoding *recodings; /* in the order in which a reading binds their types */
	size_t nr_recodings;
	struct map by_type; /* for the current reading */
	size_t size;
	u8 record[RECODE_MAX_SIZE + 1];
};

/* Each reading of one capture binds the same types in the same order. */
void recoder_start_reading(struct recoder *recoder);
void recoder_bind(struct recoder *recoder, const struct event_type *type);

/* In the first reading: give @type a format. And those that were enabled, but may have no record.
 */
void recoder_use(struct recoder *recoder, const struct event_type *type);
void recoder_add_enabled(struct recoder *recoder, const struct format_table *enabled);

/* Change @ev's record for the output. False if its type is left out. */
bool recode(struct recoder *recoder, struct event *ev);
void recoder_clear(struct recoder *recoder);

bool is_recorder_note(const struct event_type *type);

#endif
