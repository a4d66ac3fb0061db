// SPDX-License-Identifier: GPL-2.0
#include "analysis/join/clock.h"

#include <stdlib.h>

/* One part in this many: NTP can slew each of the two clocks by 500 ppm. */
#define MAX_DRIFT_DIVISOR 1000

/* The kernel's stamps for a request are cut to microseconds. */
#define STAMP_ERROR (2 * NS_PER_US)

/* A clock can be stepped, but XIDs that are equal by chance break all the time. */
#define POINTS_PER_BREAK 16

static struct bounds widen(struct bounds bounds, s64 by)
{
	return (struct bounds){ time_add(bounds.low, -by), time_add(bounds.high, by) };
}

static struct bounds bounds_at(const struct clock_point *point, s64 ts)
{
	return widen(point->bounds, llabs(time_add(ts, -point->ts)) / MAX_DRIFT_DIVISOR);
}

static struct bounds intersect(struct bounds a, struct bounds b)
{
	return (struct bounds){ MAX(a.low, b.low), MIN(a.high, b.high) };
}

/* Bounds that cross leave the gap between them. */
static struct bounds uncross(struct bounds bounds)
{
	return (struct bounds){ MIN(bounds.low, bounds.high), MAX(bounds.low, bounds.high) };
}

struct clock_point clock_point(s64 sent, s64 replied, struct bounds bounds)
{
	bounds.low = time_add(bounds.low, -time_add(replied, -sent) / MAX_DRIFT_DIVISOR);
	return (struct clock_point){ sent, widen(bounds, STAMP_ERROR) };
}

static bool points_agree(const struct clock_point *a, const struct clock_point *b)
{
	return bounds_agree(a->bounds, bounds_at(b, a->ts), CLOCK_TOLERANCE);
}

/* Those that agree with neither neighbour, or not even with themselves. */
static void drop_strays(struct clock_map *map)
{
	struct clock_point *points = map->points;
	size_t kept = 0;

	for (size_t i = 0; i < map->count; i++)
		if ((kept && points_agree(&points[i], &points[kept - 1])) ||
		    (i + 1 < map->count && points_agree(&points[i], &points[i + 1])) ||
		    (map->count == 1 && points_agree(&points[i], &points[i])))
			points[kept++] = points[i];
	map->breaks = map->count - kept;
	map->count = kept;
}

static bool narrow(struct clock_point *point, const struct clock_point *by)
{
	if (!points_agree(point, by))
		return false;
	point->bounds = intersect(point->bounds, bounds_at(by, point->ts));
	return true;
}

/* Afterwards each point has the bounds of all, so a time needs only its two neighbours. */
static size_t propagate(struct clock_point *points, size_t count)
{
	size_t breaks = 0;

	for (size_t i = 1; i < count; i++)
		breaks += !narrow(&points[i], &points[i - 1]);
	for (size_t i = count; i > 1; i--)
		narrow(&points[i - 2], &points[i - 1]);
	for (size_t i = 0; i < count; i++)
		points[i].bounds = uncross(points[i].bounds);
	return breaks;
}

static struct clock_point narrowest(const struct clock_point *points, size_t count)
{
	struct clock_point best = points[0];

	for (size_t i = 1; i < count; i++)
		if (bounds_radius(points[i].bounds) < bounds_radius(best.bounds))
			best = points[i];
	return best;
}

/* Only where no constant offset suits both the start and the end. */
static s64 measure_drift(const struct clock_map *map)
{
	size_t quarter = (map->count + 3) / 4;
	struct clock_point first = narrowest(map->points, quarter);
	struct clock_point last = narrowest(map->points + map->count - quarter, quarter);
	double change = (double)(bounds_middle(last.bounds) - bounds_middle(first.bounds));

	if (last.ts == first.ts || bounds_agree(first.bounds, last.bounds, CLOCK_TOLERANCE))
		return NONE;
	change /= (double)(last.ts - first.ts);
	return change > -1 && change < 1 ? (s64)(change * NS_PER_S) : NONE;
}

bool clock_map_build(struct clock_map *map, struct clock_point *points, size_t count)
{
	size_t steps;

	*map = (struct clock_map){ .points = points, .count = count };
	drop_strays(map);
	steps = propagate(points, map->count);
	map->breaks += steps;
	if (!map->count || map->breaks > count / POINTS_PER_BREAK)
		return false;
	map->best = narrowest(points, map->count);
	map->drift_ppb = steps ? NONE : measure_drift(map);
	return true;
}

void clock_map_free(struct clock_map *map)
{
	free(map->points);
	*map = (struct clock_map){ 0 };
}

struct bounds clock_bounds(const struct clock_map *map, s64 ts)
{
	size_t low = 0;
	size_t high = map->count;
	struct bounds before, after;

	if (!map->count)
		return (struct bounds){ 0, 0 };
	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (map->points[middle].ts <= ts)
			low = middle;
		else
			high = middle;
	}
	before = bounds_at(&map->points[low], ts);
	if (high == map->count || ts <= map->points[low].ts)
		return before;
	after = bounds_at(&map->points[high], ts);
	if (bounds_agree(before, after, CLOCK_TOLERANCE))
		return uncross(intersect(before, after));

	/* A clock was stepped somewhere between the two. */
	return (struct bounds){ MIN(before.low, after.low), MAX(before.high, after.high) };
}
