// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/rules/common/slow_wait.h"

void find_slow_waits(const struct peer_batch *batch, enum kind kind, s64 variant,
		     enum measure measure, add_wait_fn *add)
{
	struct incident inc;
	s64 until = 0;

	incident_init(&inc, batch->peer, kind, variant);
	for (size_t i = 0; i < batch->by_start.count; i++) {
		const struct sample *s = batch->by_start.at[i];

		if (!(s->slow & BIT(measure)))
			continue;
		if (inc.requests.count && s->start > until) {
			incident_file(&inc, inc.covered / 2);
			incident_init(&inc, batch->peer, kind, variant);
		}
		until = MAX(until, s->run_end);
		add(&inc, s);
	}
	if (inc.requests.count)
		incident_file(&inc, inc.covered / 2);
}
