// SPDX-License-Identifier: GPL-2.0
#include "analysis/finding.h"

#include "util/alloc.h"

const char *finding_kind_name(enum finding_kind kind)
{
	static const char *const names[NR_FINDING_KINDS] = {
		[FINDING_SLOW_RTT] = "slow_rtt",
		[FINDING_SLOW_WIRE] = "slow_wire",
		[FINDING_SLOW_SERVER] = "slow_server",
		[FINDING_SERVER_THREADS] = "server_threads",
		[FINDING_SESSION_SLOTS] = "session_slots",
		[FINDING_CREDITS] = "credits",
		[FINDING_BACKLOG] = "backlog",
		[FINDING_RECONNECT] = "reconnect",
		[FINDING_RECONNECT_STORM] = "reconnect_storm",
		[FINDING_CONNECT_FAILED] = "connect_failed",
		[FINDING_DEVICE_REMOVAL] = "device_removal",
		[FINDING_COMPLETION_ERROR] = "completion_error",
		[FINDING_STUCK] = "stuck",
		[FINDING_RETRY_LOOP] = "retry_loop",
		[FINDING_ERRORS] = "errors",
		[FINDING_CLIENT_CPU] = "client_cpu",
		[FINDING_LOST_EVENTS] = "lost_events",
	};

	return names[kind];
}

static char *copy_text(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

void finding_copy(struct finding *copy, const struct finding *f)
{
	*copy = *f;
	copy->summary = copy_text(f->summary);
	copy->next_step = copy_text(f->next_step);
	copy->command = copy_text(f->command);
	for (unsigned int i = 0; i < f->nr_evidence; i++)
		copy->evidence[i].text = copy_text(f->evidence[i].text);
}

void finding_clear(struct finding *f)
{
	while (f->nr_evidence)
		free(f->evidence[--f->nr_evidence].text);
	free(f->summary);
	free(f->next_step);
	free(f->command);
}
