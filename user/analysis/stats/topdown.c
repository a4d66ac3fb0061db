// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/topdown.h"

#include <math.h>

#define TOPDOWN_COUNTERS (BIT(COUNTER_BACK_END + 1) - BIT(COUNTER_SLOTS))

/* The CPU keeps each share in 8 bits, so the four parts never add up exactly. */
#define TOLERANCE 0.1

bool topdown_is_recorded(u32 recorded)
{
	return (recorded & TOPDOWN_COUNTERS) == TOPDOWN_COUNTERS;
}

/*
 * These are raw events, whose numbers mean something else on other vendors' CPUs.
 * Counts are believed only if the parts add up to the slots.
 */
bool topdown_shares(const struct counts *counts, double shares[NR_TOPDOWN_SHARES])
{
	const s64 *parts = &counts->values[COUNTER_RETIRING];
	double slots = (double)counts->values[COUNTER_SLOTS];
	double sum = 0;

	if (!topdown_is_recorded(counts->present))
		return false;
	for (int i = 0; i < NR_TOPDOWN_SHARES; i++)
		sum += (double)parts[i];
	if (fabs(sum - slots) >= TOLERANCE * slots)
		return false;
	for (int i = 0; i < NR_TOPDOWN_SHARES; i++)
		shares[i] = (double)parts[i] / sum;
	return true;
}
