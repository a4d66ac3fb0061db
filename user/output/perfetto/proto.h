/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The little of Perfetto's trace format that slices need. Message and field
 * numbers are those of protos/perfetto/trace/perfetto_trace.proto.
 */
#ifndef OUTPUT_PERFETTO_PROTO_H
#define OUTPUT_PERFETTO_PROTO_H

#include "output/out.h"

enum track_event_type {
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	INSTANT = 3,
};

/* A TracePacket that is being written. Nothing else may write to @out meanwhile. */
struct packet {
	struct out *out;
	char *start;
	char *body;
	char *pos;
};

void perfetto_write_start(struct out *out);
void perfetto_write_track(struct out *out, u64 uuid, const char *name);

/* A TrackEvent. Arguments can be added until it is closed. @name may be NULL. */
struct packet packet_open(struct out *out, enum track_event_type type, u64 track, s64 ts,
			  const char *name);
void packet_close(struct packet *packet);

/* NONE and NULL are left out. */
void packet_number(struct packet *packet, const char *name, s64 value);
void packet_id(struct packet *packet, const char *name, s64 id);
void packet_text(struct packet *packet, const char *name, const char *text);

#endif
