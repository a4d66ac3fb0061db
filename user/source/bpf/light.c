// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/light.h"

/* The slices are numbered from 1. */
static s64 slices_over(const struct programs *programs, s64 ts)
{
	return (ts - programs->shared->started_at + 1) / XPRT_BPF_SLICE_NS;
}

s64 light_slices_end(const struct programs *programs, s64 ts)
{
	return programs->shared->started_at + slices_over(programs, ts) * XPRT_BPF_SLICE_NS - 1;
}

void light_take_sums(struct programs *programs, s64 limit)
{
	size_t count = (size_t)programs->config.nr_cpus * XPRT_BPF_NR_SUMS;
	s64 last = slices_over(programs, limit);

	for (struct xprt_bpf_sum *sum = programs->sums; sum < programs->sums + count; sum++) {
		s64 slice = __atomic_load_n(&sum->slice, __ATOMIC_ACQUIRE);
		struct xprt_bpf_sum copy;

		if (!slice || slice > last)
			continue;

		/* If the exchange fails, a program has put the entry into its ring. */
		copy = *sum;
		if (__atomic_compare_exchange_n(&sum->slice, &slice, 0, false, __ATOMIC_SEQ_CST,
						__ATOMIC_SEQ_CST))
			rings_insert(&programs->rings, &copy.head, sizeof(copy));
	}
}
