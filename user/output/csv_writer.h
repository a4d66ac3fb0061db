/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Cells of RFC 4180 CSV that a spreadsheet will neither run nor round. A row
 * starts with its type, and each cell writes the comma before it. NONE and NULL
 * make an empty cell.
 */
#ifndef OUTPUT_CSV_WRITER_H
#define OUTPUT_CSV_WRITER_H

#include "model/attribute.h"
#include "output/out.h"

static inline void csv_number(struct out *out, s64 value)
{
	char *to = put_literal(out_reserve(out, 1 + OUT_NUMBER_SIZE), ",");

	out->pos = value == NONE ? to : put_signed(to, value);
}

static inline void csv_end_row(struct out *out)
{
	out_string(out, "\r\n");
}

void csv_text(struct out *out, const char *text);
void csv_attribute(struct out *out, enum attribute_id id, struct attribute_value value);

/* Seconds on the trace's clock. */
void csv_time(struct out *out, s64 ts);
void csv_skip(struct out *out, size_t cells);

/* How many cells a part of a heading, such as ",a,b", names. */
size_t csv_count_columns(const char *columns);

#endif
