// SPDX-License-Identifier: GPL-2.0
#include "source/counters.h"

void counts_add(struct counts *sum, const struct counts *counts)
{
	sum->present |= counts->present;
	for (enum counter counter = 0; counter < NR_COUNTERS; counter++)
		sum->values[counter] = MIN(sum->values[counter] + counts->values[counter],
					   TIME_MAX);
}
