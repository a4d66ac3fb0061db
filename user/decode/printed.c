// SPDX-License-Identifier: GPL-2.0
#include "decode/printed.h"

#include <stdlib.h>

#include "util/span.h"

#define MINOR_BITS 20

static s64 leading_number(struct span text, int base)
{
	char digits[24];
	char *end;
	u64 value;

	span_copy(digits, sizeof(digits), text);
	value = strtoull(digits, &end, base);
	return end == digits ? NONE : (s64)value;
}

s64 printed_number(struct span text)
{
	return leading_number(text, span_starts(text, "0x") ? 16 : 10);
}

s64 printed_fileid(struct span text)
{
	return leading_number(span_after(span_after(text, ":"), ":"), 10);
}

s64 printed_bdi(struct span name)
{
	s64 major = span_number(span_take(&name, ':'));
	s64 minor = span_number(name);

	return major == NONE || minor == NONE ? NONE : major << MINOR_BITS | minor;
}

s64 printed_device(struct span line)
{
	struct span text = span_after(line, span_has(line, "name=") ? "name=" : "fileid=");
	u64 major = leading_number(span_take(&text, ':'), 16);
	u64 minor = leading_number(span_take(&text, ':'), 16);

	if (!text.len || major >> (32 - MINOR_BITS) || minor >> MINOR_BITS)
		return printed_number(span_after(line, "dev="));
	return (s64)(major << MINOR_BITS | minor);
}

s64 printed_hex_task(struct span line)
{
	return leading_number(span_after(line, "task:"), 16);
}
