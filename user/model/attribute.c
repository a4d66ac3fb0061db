// SPDX-License-Identifier: GPL-2.0
#include "model/attribute.h"

#include <inttypes.h>
#include <stdio.h>

#include "decode/peer.h"
#include "util/intern.h"
#include "util/span.h"

/* clang-format off */
#define ROW(id, text, kind, value, bits, ...) \
	[ATTR_##id] = { .name = (text), .type = TYPE_##kind, .flags = (bits), __VA_ARGS__ },
#define SERVER_ROW(id, text, ...) ROW(id, "server_" text, __VA_ARGS__)

const struct attribute attributes[NR_ATTRIBUTES] = {
	REQUEST_ATTRIBUTES(ROW, ROW)
	SERVER_ATTRIBUTES(SERVER_ROW)
	CALL_ATTRIBUTES(ROW, NO_ROW)
};

#define FORGET(id, name, type, member, ...) \
	(member) = _Generic((member), const char *: NULL, s64: NONE);

void attributes_init(struct request *req)
{
	REQUEST_ATTRIBUTES(FORGET, NO_ROW)
}

#define GET(id, name, type, value, ...) \
	case ATTR_##id: return ATTRIBUTE_VALUE(value);
#define GET_FROM_VIEW(id, name, type, value, ...) \
	case ATTR_##id: return view ? ATTRIBUTE_VALUE(value) : text_value(NULL);

struct attribute_value attribute_get(const struct request *req, enum attribute_id id)
{
	const struct server_view *view = req->server;

	switch (id) {
	REQUEST_ATTRIBUTES(GET, GET)
	SERVER_ATTRIBUTES(GET_FROM_VIEW)
	default:
		return text_value(NULL);
	}
}

struct attribute_value operation_attribute(const struct operation *op, enum attribute_id id)
{
	const struct call *call = as_call(op);

	if (as_request(op))
		return attribute_get(as_request(op), id);
	if (!call && attributes[id].flags & OF_CONNECTIONS)
		return attribute_get(&(struct request){ .op = *op }, id);
	switch (call ? id : NR_ATTRIBUTES) {
	CALL_ATTRIBUTES(GET, GET)
	default:
		return text_value(NULL);
	}
}

#define FLAGS_OF(id, name, type, value, bits, ...) [ATTR_##id] = (bits),

unsigned int attribute_flags(enum attribute_id id, enum operation_kind kind)
{
	static const u8 of_calls[NR_ATTRIBUTES] = { CALL_ATTRIBUTES(FLAGS_OF, FLAGS_OF) };

	if (kind == OPERATION_CALL)
		return of_calls[id];
	if (kind == OPERATION_CONNECTION)
		return attributes[id].flags & OF_CONNECTIONS ? attributes[id].flags : 0;
	return id < NR_REQUEST_ATTRIBUTES ? attributes[id].flags : 0;
}
/* clang-format on */

const char *attribute_key_name(enum attribute_id id)
{
	return attributes[id].key_name ? attributes[id].key_name : attributes[id].name;
}

enum attribute_id attribute_by_name(struct span name)
{
	for (enum attribute_id id = 0; id < NR_ATTRIBUTES; id++)
		if (span_is(name, attributes[id].name) || span_is(name, attribute_key_name(id)))
			return id;
	return NR_ATTRIBUTES;
}

const char *attribute_format(enum attribute_id id, struct attribute_value value,
			     char buf[ATTRIBUTE_TEXT_SIZE])
{
	if (value.number == NONE)
		return value.text;
	if (attributes[id].type == TYPE_HEX)
		snprintf(buf, ATTRIBUTE_TEXT_SIZE, "0x%08" PRIx64, value.number);
	else if (attributes[id].type == TYPE_DEVICE)
		snprintf(buf, ATTRIBUTE_TEXT_SIZE, "%u:%u", (u32)value.number >> KERNEL_MINOR_BITS,
			 (u32)value.number & (BIT(KERNEL_MINOR_BITS) - 1));
	else if (attributes[id].type == TYPE_UNSIGNED)
		snprintf(buf, ATTRIBUTE_TEXT_SIZE, "%" PRIu64, (u64)value.number);
	else
		snprintf(buf, ATTRIBUTE_TEXT_SIZE, "%" PRId64, value.number);
	return buf;
}

const char *peer_host(const char *peer)
{
	const char *colon = peer && !peer_is_local(peer) ? strrchr(peer, ':') : NULL;

	/* Some events of a server give no port, and then IPv6 has no brackets. */
	if (!colon || (*peer != '[' && colon != strchr(peer, ':')))
		return peer;
	if (*peer == '[')
		return intern((struct span){ peer + 1, strcspn(peer + 1, "]") });
	return intern((struct span){ peer, colon - peer });
}
