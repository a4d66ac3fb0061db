// SPDX-License-Identifier: GPL-2.0
#include "source/text/value.h"

#include <arpa/inet.h>

bool value_number(struct span text, u64 *value)
{
	if (scan_literal(&text, "0x"))
		return scan_hex(&text, value) && !text.len;
	return (scan_decimal(&text, value) || scan_signed(&text, value)) && !text.len;
}

bool value_pointer(struct span text, u64 *value)
{
	*value = 0;
	if (span_starts(text, "("))
		return text.ptr[text.len - 1] == ')';
	scan_literal(&text, "0x");
	return scan_hex(&text, value) && !text.len;
}

static bool find_symbol(const struct text_symbol *symbol, struct span name, u64 *value)
{
	for (; symbol->name; symbol++) {
		if (span_is(name, symbol->name)) {
			*value = symbol->value;
			return true;
		}
	}
	return false;
}

static bool is_name(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!is_name_char(text.ptr[i]))
			return false;
	return text.len;
}

/* A name that a later kernel has added gives no bit. */
static bool value_flags(const struct text_symbol *symbols, struct span text, u64 *value)
{
	*value = 0;
	while (text.len) {
		struct span word = span_take(&text, '|');
		u64 bits = 0;

		if (!find_symbol(symbols, word, &bits) && !value_number(word, &bits) &&
		    !is_name(word))
			return false;
		*value |= bits;
	}
	return true;
}

bool value_symbol(const struct text_symbols *table, struct span text, u64 *value)
{
	if (!table->are_flags)
		return find_symbol(table->symbols, text, value) || value_number(text, value);
	return value_flags(table->symbols, text, value);
}

/* "ARRAY[02, 00, 08, 01, ...]" has the family in the traced machine's byte order. */
static bool raw_address(struct span text, struct record *record, struct span *bytes)
{
	u8 raw[RECORD_MAX_ARRAY] = { 0 };
	size_t len = 0;
	u16 family;
	u64 byte;

	while (len < sizeof(raw) && scan_hex(&text, &byte) == 2) {
		raw[len++] = byte;
		scan_literal(&text, ", ");
	}
	family = raw[0] | raw[1];
	memcpy(raw, &family, sizeof(family));
	*bytes = record_append(record, raw, len);
	return span_is(text, "]");
}

static bool split_address(struct span text, char *host, size_t size, in_port_t *port)
{
	const char *colon = memrchr(text.ptr, ':', text.len);
	struct span digits;
	u64 number;

	if (!colon)
		return false;
	digits = span_from(text, colon + 1 - text.ptr);
	text.len = colon - text.ptr;
	if (scan_literal(&text, "["))
		text = span_take(&text, ']');
	if (!scan_decimal(&digits, &number) || digits.len || number > UINT16_MAX ||
	    text.len >= size)
		return false;
	span_copy(host, size, text);
	*port = htons(number);
	return true;
}

bool value_address(struct span text, struct record *record, struct span *bytes)
{
	struct sockaddr_in6 v6 = { .sin6_family = AF_INET6 };
	struct sockaddr_in v4 = { .sin_family = AF_INET };
	char host[INET6_ADDRSTRLEN];

	if (scan_literal(&text, "ARRAY["))
		return raw_address(text, record, bytes);
	if (!text.len || *text.ptr == '(') {
		*bytes = record_append(record, "", 0);
		return true;
	}
	if (!split_address(text, host, sizeof(host), &v4.sin_port))
		return false;
	v6.sin6_port = v4.sin_port;
	if (inet_pton(AF_INET, host, &v4.sin_addr) == 1)
		*bytes = record_append(record, &v4, sizeof(v4));
	else if (inet_pton(AF_INET6, host, &v6.sin6_addr) == 1)
		*bytes = record_append(record, &v6, sizeof(v6));
	else
		return false;
	return true;
}
