/* SPDX-License-Identifier: GPL-2.0 */
/* Reads single values back from the ways in which they are printed. */
#ifndef SOURCE_TEXT_VALUE_H
#define SOURCE_TEXT_VALUE_H

#include "source/text/line_record.h"
#include "source/text/pattern.h"
#include "source/text/scan.h"

static ALWAYS_INLINE bool scan_signed(struct span *text, u64 *value)
{
	struct span rest = *text;
	bool is_negative = scan_literal(&rest, "-");

	if (!scan_decimal(&rest, value) || *value > (u64)INT64_MAX + is_negative)
		return false;
	*value = is_negative ? -*value : *value;
	*text = rest;
	return true;
}

/*
 * A vendor's sunrpc prints a 64-bit task id in hexadecimal, without leading zeros:
 * "task:1f2e@3 xprt=1". A letter gives that away, and so does the " xprt=".
 */
static ALWAYS_INLINE bool scan_vendor_id(struct span *text, u64 *value)
{
	struct span rest = *text, digits = *text;
	size_t len = scan_hex(&rest, value);
	u64 unused;

	if (!len || !scan_literal(&rest, "@"))
		return false;
	if (scan_decimal(&digits, &unused) == len &&
	    (!scan_signed(&rest, &unused) || !span_starts(rest, " xprt=")))
		return false;
	*text = span_from(*text, len);
	return true;
}

/* Ids are small or -1, so that a decimal one never has eight digits. */
static ALWAYS_INLINE bool scan_id(struct span *text, u64 *value)
{
	struct span rest = *text;

	if (scan_eight_hex(&rest, value) && !(rest.len && is_name_char(*rest.ptr)))
		*text = rest;
	else if (scan_vendor_id(text, value))
		return true;
	else if (!scan_signed(text, value))
		return false;
	*value = (u32)*value;
	return true;
}

/* These take the whole of @text. A number is decimal, or hexadecimal after 0x. */
bool value_number(struct span text, u64 *value);
bool value_pointer(struct span text, u64 *value);
bool value_symbol(const struct text_symbols *table, struct span text, u64 *value);

/* Append the struct sockaddr to @record. One that the kernel could not print is empty. */
bool value_address(struct span text, struct record *record, struct span *bytes);

#endif
