/* SPDX-License-Identifier: GPL-2.0 */
/* Level 1 of top-down analysis: what became of a CPU's pipeline slots. */
#ifndef ANALYSIS_STATS_TOPDOWN_H
#define ANALYSIS_STATS_TOPDOWN_H

#include "source/counters.h"

/* Retiring, bad speculation, front end and back end, as their counters are ordered. */
#define NR_TOPDOWN_SHARES 4

/* Whether a capture with these counters asked for the shares. */
bool topdown_is_recorded(u32 recorded);

/* Set @shares to fractions that sum to 1, or return false if @counts do not give them. */
bool topdown_shares(const struct counts *counts, double shares[NR_TOPDOWN_SHARES]);

#endif
