/* SPDX-License-Identifier: GPL-2.0 */
/* Sums and products of times that stop at TIME_MAX: a damaged trace can hold any time. */
#ifndef UTIL_TIMES_H
#define UTIL_TIMES_H

#include "util/base.h"

static inline s64 time_add(s64 a, s64 b)
{
	s64 sum = a + b;

	return MAX(MIN(sum, TIME_MAX), -TIME_MAX);
}

static inline s64 time_times(s64 ns, s64 factor)
{
	s64 product;

	return __builtin_mul_overflow(ns, factor, &product) ? TIME_MAX : MIN(product, TIME_MAX);
}

#endif
