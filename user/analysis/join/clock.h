/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The offset between two clocks, through time. A call arrives after it was sent
 * and is answered before the reply comes, so each matched request bounds the
 * offset. The bound holds at other times too, wider by what the clocks can
 * drift meanwhile. Nothing is fitted, so the drift need not be steady.
 */
#ifndef ANALYSIS_JOIN_CLOCK_H
#define ANALYSIS_JOIN_CLOCK_H

#include "analysis/join/round_trip.h"

/* Bounds that miss each other by less still agree: stamps are rounded, and CPUs' clocks differ. */
#define CLOCK_TOLERANCE (100 * NS_PER_US)

struct clock_point {
	s64 ts; /* on the client's clock */
	struct bounds bounds;
};

/* With no points, the two clocks are the same one. */
struct clock_map {
	struct clock_point *points;
	size_t count;
	size_t breaks; /* how often the requests contradicted each other */
	struct clock_point best; /* the narrowest */
	s64 drift_ppb; /* NONE if too small to measure */
};

/* What a request that was sent at @sent and answered at @replied says. */
struct clock_point clock_point(s64 sent, s64 replied, struct bounds bounds);

/* Takes over @points, which are in time order. False if they do not describe one clock. */
bool clock_map_build(struct clock_map *map, struct clock_point *points, size_t count);
void clock_map_free(struct clock_map *map);

struct bounds clock_bounds(const struct clock_map *map, s64 ts);

static inline bool bounds_agree(struct bounds a, struct bounds b, s64 tolerance)
{
	return MAX(a.low, b.low) - MIN(a.high, b.high) <= tolerance;
}

static inline s64 bounds_middle(struct bounds bounds)
{
	return bounds.low + (bounds.high - bounds.low) / 2;
}

static inline s64 bounds_radius(struct bounds bounds)
{
	return bounds.high - bounds_middle(bounds);
}

static inline s64 clock_offset(const struct clock_map *map, s64 ts)
{
	return bounds_middle(clock_bounds(map, ts));
}

#endif
