// SPDX-License-Identifier: GPL-2.0
#include "model/summary.h"

void summary_add_loss(struct summary *summary, s64 count)
{
	summary->losses++;
	if (count == NONE || summary->lost == NONE)
		summary->lost = NONE;
	else
		summary->lost = MIN(summary->lost + count, TIME_MAX);
}

struct loss loss_from_event(const struct event *ev)
{
	return (struct loss){
		.cpu = ev->cpu,
		.from = ev->ts ? ev->ts : NONE,
		.until = ev->until == TIME_MAX ? NONE : ev->until,
		.count = ev->lost,
	};
}
