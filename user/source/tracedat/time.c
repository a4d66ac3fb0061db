// SPDX-License-Identifier: GPL-2.0
/* The corrections that a file asks for: guest to host, TSC to nanoseconds, and a fixed offset. */
#include <math.h>

#include "source/tracedat/dat.h"
#include "util/alloc.h"

#define SHIFT_INTERPOLATE 1

static int by_time(const void *a, const void *b)
{
	s64 left = ((const struct dat_shift *)a)->time;
	s64 right = ((const struct dat_shift *)b)->time;

	return (left > right) - (left < right);
}

static void read_cpu_shifts(struct dat_cpu_shifts *shifts, struct cursor *data)
{
	u64 count = cursor_number(data, 4);
	struct cursor times = cursor_part(data, count * 8);
	struct cursor offsets = cursor_part(data, count * 8);
	struct cursor scales = cursor_part(data, count * 8);

	while (scales.left) {
		struct dat_shift *shift = APPEND(shifts->at, shifts->count);

		shift->time = (s64)cursor_number(&times, 8);
		shift->offset = (s64)cursor_number(&offsets, 8);
		shift->scale = cursor_number(&scales, 8);
	}
}

void dat_time_read_shifts(struct dat_time *time, struct cursor data)
{
	if (time->shifts)
		return;
	cursor_number(&data, 8); /* the host's trace id */
	time->interpolate = cursor_number(&data, 4) & SHIFT_INTERPOLATE;
	time->nr_shift_cpus = 0;
	for (u32 cpus = cursor_number(&data, 4); cpus && !data.overrun; cpus--)
		read_cpu_shifts(APPEND(time->shifts, time->nr_shift_cpus), &data);

	/* Newer recorders append each scale's binary point. */
	for (size_t cpu = 0; cpu < time->nr_shift_cpus; cpu++) {
		struct dat_cpu_shifts *shifts = &time->shifts[cpu];

		for (size_t i = 0; i < shifts->count; i++)
			shifts->at[i].scale_bits = cursor_number(&data, 8) & 63;
		if (shifts->count)
			qsort(shifts->at, shifts->count, sizeof(*shifts->at), by_time);
	}
}

static u64 to_host(const struct dat_cpu_shifts *shifts, bool interpolate, u64 raw)
{
	const struct dat_shift *from = shifts->at;
	double drift = 0;

	if (shifts->count < 2)
		return shifts->count ? raw + from->offset : raw;

	/* The last pair of samples that starts at or before @raw, or else the first. */
	for (size_t pairs = shifts->count - 1; pairs > 1; pairs -= pairs / 2)
		if (from[pairs / 2].time <= (s64)raw)
			from += pairs / 2;
	if (interpolate && from[1].time != from->time)
		drift = (double)(s64)(raw - from->time) *
			(double)(s64)((u64)from[1].offset - from->offset) /
			(double)((u64)from[1].time - from->time);
	if (drift > (double)TIME_MAX || drift < (double)-TIME_MAX)
		return UINT64_MAX;
	return (raw * from->scale >> from->scale_bits) + from->offset + llround(drift);
}

/* @value * @multiplier >> @shift, without losing the product's top bits. */
static u64 scale(u64 value, u32 multiplier, u32 shift)
{
	u64 low = (value & UINT32_MAX) * multiplier;
	u64 high = (value >> 32) * multiplier;

	if (shift > 32)
		return (high + (low >> 32)) >> (shift - 32);
	return (high << (32 - shift)) + (low >> shift);
}

bool dat_time_is_raw(const struct dat_time *time)
{
	return !time->offset && !time->tsc_multiplier && !time->shifts;
}

u64 dat_time_convert(const struct dat_time *time, s32 cpu, u64 raw)
{
	if (cpu >= 0 && (size_t)cpu < time->nr_shift_cpus)
		raw = to_host(&time->shifts[cpu], time->interpolate, raw);
	if (time->tsc_multiplier)
		raw = scale(raw, time->tsc_multiplier, time->tsc_shift);
	return raw + time->offset;
}

void dat_time_clear(struct dat_time *time)
{
	for (size_t cpu = 0; cpu < time->nr_shift_cpus; cpu++)
		free(time->shifts[cpu].at);
	free(time->shifts);
}
