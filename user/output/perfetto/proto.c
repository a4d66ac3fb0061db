// SPDX-License-Identifier: GPL-2.0
#include "output/perfetto/proto.h"

#include "output/escape.h"

enum {
	TRACE_PACKET = 1,

	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,

	TRACK_UUID = 1,
	TRACK_NAME = 2,

	EVENT_ANNOTATION = 4,
	EVENT_TYPE = 9,
	EVENT_TRACK_UUID = 11,
	EVENT_NAME = 23,

	ANNOTATION_UINT = 3,
	ANNOTATION_INT = 4,
	ANNOTATION_STRING = 6,
	ANNOTATION_NAME = 10,
};

#define WIRE_VARINT 0
#define WIRE_BYTES 2

#define SEQUENCE_ID 1
#define SEQUENCE_STATE_CLEARED 1

/* A length is filled in afterwards, so it always takes two bytes: a varint of 14 bits. */
#define LENGTH_SIZE 2
#define MAX_PACKET_SIZE (1 << 14)

/* Texts are cut so as to leave this much of a packet, which holds any event's other fields. */
#define ROOM_FOR_NUMBERS 4096

static char *put_varint(char *to, u64 value)
{
	for (; value >= 0x80; value >>= 7)
		*to++ = (char)(value | 0x80);
	*to = (char)value;
	return to + 1;
}

static void add_varint(struct packet *packet, u32 field, u64 value)
{
	packet->pos = put_varint(put_varint(packet->pos, field << 3 | WIRE_VARINT), value);
}

/* Returns where the field's content starts, for close_field(). */
static char *open_field(struct packet *packet, u32 field)
{
	packet->pos = put_varint(packet->pos, field << 3 | WIRE_BYTES) + LENGTH_SIZE;
	return packet->pos;
}

static void close_field(struct packet *packet, char *content)
{
	size_t len = packet->pos - content;

	content[-2] = (char)(len | 0x80);
	content[-1] = (char)(len >> 7);
}

static void add_text(struct packet *packet, u32 field, const char *text)
{
	char *content = open_field(packet, field);
	ptrdiff_t room = packet->start + MAX_PACKET_SIZE - ROOM_FOR_NUMBERS - content;
	size_t len = strnlen(text, MAX(room, 0) / ESCAPED_BYTE_SIZE);

	packet->pos = put_text(content, (struct span){ text, len });
	close_field(packet, content);
}

static struct packet start_packet(struct out *out)
{
	struct packet packet = { .out = out, .pos = out_reserve(out, MAX_PACKET_SIZE) };

	packet.start = open_field(&packet, TRACE_PACKET);
	add_varint(&packet, PACKET_SEQUENCE_ID, SEQUENCE_ID);
	return packet;
}

void packet_close(struct packet *packet)
{
	if (packet->body)
		close_field(packet, packet->body);
	close_field(packet, packet->start);
	packet->out->pos = packet->pos;
}

void perfetto_write_start(struct out *out)
{
	struct packet packet = start_packet(out);

	add_varint(&packet, PACKET_SEQUENCE_FLAGS, SEQUENCE_STATE_CLEARED);
	packet_close(&packet);
}

void perfetto_write_track(struct out *out, u64 uuid, const char *name)
{
	struct packet packet = start_packet(out);

	packet.body = open_field(&packet, PACKET_TRACK_DESCRIPTOR);
	add_varint(&packet, TRACK_UUID, uuid);
	add_text(&packet, TRACK_NAME, name);
	packet_close(&packet);
}

struct packet packet_open(struct out *out, enum track_event_type type, u64 track, s64 ts,
			  const char *name)
{
	struct packet packet = start_packet(out);

	add_varint(&packet, PACKET_TIMESTAMP, MAX(ts, 0));
	packet.body = open_field(&packet, PACKET_TRACK_EVENT);
	add_varint(&packet, EVENT_TYPE, type);
	add_varint(&packet, EVENT_TRACK_UUID, track);
	if (name)
		add_text(&packet, EVENT_NAME, name);
	return packet;
}

static char *open_annotation(struct packet *packet, const char *name)
{
	char *annotation = open_field(packet, EVENT_ANNOTATION);
	char *content = open_field(packet, ANNOTATION_NAME);

	packet->pos = put_bytes(content, name, strlen(name));
	close_field(packet, content);
	return annotation;
}

static void annotate_number(struct packet *packet, const char *name, u32 field, s64 value)
{
	char *annotation;

	if (value == NONE)
		return;
	annotation = open_annotation(packet, name);
	add_varint(packet, field, value);
	close_field(packet, annotation);
}

void packet_number(struct packet *packet, const char *name, s64 value)
{
	annotate_number(packet, name, ANNOTATION_INT, value);
}

void packet_id(struct packet *packet, const char *name, s64 id)
{
	annotate_number(packet, name, ANNOTATION_UINT, id);
}

void packet_text(struct packet *packet, const char *name, const char *text)
{
	char *annotation;

	if (!text || !*text)
		return;
	annotation = open_annotation(packet, name);
	add_text(packet, ANNOTATION_STRING, text);
	close_field(packet, annotation);
}
