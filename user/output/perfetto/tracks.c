// SPDX-License-Identifier: GPL-2.0
#include "output/perfetto/tracks.h"

#include "output/perfetto/proto.h"
#include "util/alloc.h"
#include "util/span.h"

/* These bound time and memory. Past them, a lane is used only once; the picture is the same. */
#define MAX_TRACK_LANES 1024
#define MAX_LANES 16384

struct lane {
	u64 uuid;
	s64 busy_until;
};

struct track {
	char *name;
	struct lane *lanes;
	size_t nr_lanes;
};

static void track_destroy(void *value)
{
	struct track *track = value;

	free(track->name);
	free(track->lanes);
	free(track);
}

void tracks_clear(struct tracks *tracks)
{
	map_clear(&tracks->by_name, track_destroy);
	tracks->nr_lanes = 0;
}

static struct track *track_named(struct tracks *tracks, const char *name)
{
	u64 key = span_hash(span_of(name));
	struct track *track;

	for (; (track = map_get(&tracks->by_name, key)); key++)
		if (!strcmp(track->name, name))
			return track;
	track = xcalloc(1, sizeof(*track));
	track->name = xstrdup(name);
	map_put(&tracks->by_name, key, track);
	return track;
}

/*
 * Operations come in order of their ends. Reuse the lane freed last, to keep older ones for
 * operations that began long ago.
 */
static struct lane *free_lane(const struct track *track, s64 start)
{
	struct lane *best = NULL;

	for (size_t i = 0; i < track->nr_lanes; i++) {
		struct lane *lane = &track->lanes[i];

		if (lane->busy_until < start && (!best || lane->busy_until > best->busy_until))
			best = lane;
	}
	return best;
}

u64 tracks_take_lane(struct tracks *tracks, const char *name, s64 start, s64 end)
{
	struct track *track;
	struct lane *lane;

	if (tracks->nr_lanes == MAX_LANES)
		tracks_clear(tracks);
	track = track_named(tracks, name);
	lane = free_lane(track, start);
	if (lane) {
		lane->busy_until = end;
		return lane->uuid;
	}
	perfetto_write_track(tracks->out, ++tracks->last_uuid, name);
	if (track->nr_lanes < MAX_TRACK_LANES) {
		*APPEND(track->lanes, track->nr_lanes) = (struct lane){ tracks->last_uuid, end };
		tracks->nr_lanes++;
	}
	return tracks->last_uuid;
}
