/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Slices on one of Perfetto's tracks must nest, and concurrent requests do not.
 * So what the user sees as a track is several here, its lanes: each holds one
 * operation at a time, and Perfetto merges them because they share a name.
 */
#ifndef OUTPUT_PERFETTO_TRACKS_H
#define OUTPUT_PERFETTO_TRACKS_H

#include "output/out.h"
#include "util/map.h"

struct tracks {
	struct out *out;
	struct map by_name;
	size_t nr_lanes;
	u64 last_uuid;
};

/* The uuid of a lane of @name that is free from @start, and is now taken until @end. */
u64 tracks_take_lane(struct tracks *tracks, const char *name, s64 start, s64 end);
void tracks_clear(struct tracks *tracks);

#endif
