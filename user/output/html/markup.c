// SPDX-License-Identifier: GPL-2.0
#include "output/html/markup.h"

#include "output/escape.h"
#include "util/units.h"

void html_text(struct out *out, const char *text)
{
	while (*text) {
		size_t len = strcspn(text, "<>&\"'");

		out_text(out, (struct span){ text, len });
		text += len;
		if (*text)
			out_printf(out, "&#%d;", *text++);
	}
}

void html_wrap(struct out *out, const char *before, const char *text, const char *after)
{
	out_string(out, before);
	html_text(out, text);
	out_string(out, after);
}

void html_phase(struct out *out, enum phase phase)
{
	out_printf(out, "<span title=\"%s\"><i class=\"swatch p-%s\"></i>%s</span>",
		   phase_meaning(phase), phase_name(phase), phase_name(phase));
}

void html_segment(struct out *out, enum phase phase, s64 ns, s64 total)
{
	out_printf(out, "<i class=\"p-%s\" style=\"width:%.3f%%\" title=\"%s: %s, %.1f%%\"></i>",
		   phase_name(phase), percent_of(ns, total), phase_name(phase), DURATION(ns),
		   percent_of(ns, total));
}

const char *phase_meaning(enum phase phase)
{
	static const char *const meanings[NR_PHASES] = {
		[PHASE_SESSION] = "waiting for an NFSv4 session slot",
		[PHASE_BACKLOG] = "waiting for an RPC slot",
		[PHASE_CONNECT] = "waiting for a connection",
		[PHASE_CREDIT] = "waiting for credits or socket space",
		[PHASE_SEND] = "being marshalled and sent",
		[PHASE_RTT] = "on the network or at the server",
		[PHASE_WIRE] = "on the network",
		[PHASE_SERVER_QUEUE] = "at the server, waiting for a thread",
		[PHASE_SERVER] = "running at the server",
		[PHASE_REPLY] = "having its reply handled",
		[PHASE_RETRY] = "backing off, or sent in vain",
		[PHASE_SCHED] = "waiting for a worker or a CPU",
		[PHASE_CLIENT] = "running on the client",
		[PHASE_QUEUE] = "not yet sent; the events say no more",
		[PHASE_UNKNOWN] = "in a gap of lost events",
		[PHASE_RPC] = "waiting for its requests",
		[PHASE_BACKOFF] = "sleeping between tries",
		[PHASE_LOCK] = "waiting for a lock",
		[PHASE_RECOVERY] = "waiting for state recovery or a delegation",
		[PHASE_THROTTLE] = "held back for dirtying too many pages",
		[PHASE_WRITEBACK] = "waiting for its file's I/O",
		[PHASE_UPCALL] = "waiting for gssd or the id mapper",
	};

	return meanings[phase] ? meanings[phase] : "";
}
