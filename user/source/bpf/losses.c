// SPDX-License-Identifier: GPL-2.0
#include "source/bpf/losses.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define OTHER_SOURCE "a larger buffer does not help, but the module or --source ftrace does"

static void add_cause(struct error *why, u64 count, const char *cause)
{
	size_t len = strlen(why->text);

	if (count)
		snprintf(why->text + len, sizeof(why->text) - len, "%s%" PRIu64 " lost because %s",
			 len ? "; " : "bpf: ", count, cause);
}

void losses_explain(const struct loss_counts *lost, struct error *why)
{
	*why->text = '\0';
	add_cause(why, lost->no_room[XPRT_BPF_REQUEST_RING],
		  "a CPU's ring was full: raise --buffer-size, or use --slower-than");
	add_cause(why, lost->no_room[XPRT_BPF_REPORT_RING],
		  "the ring of connection events was full, and its size is fixed: "
		  "let trace-reader run without pauses, for example with its output in a file");
	add_cause(why, lost->no_room[XPRT_BPF_TABLES],
		  "a table of the programs was full: " OTHER_SOURCE);
	add_cause(
		why, lost->skipped + lost->no_room[XPRT_BPF_UNSEEN_ENDS],
		"the kernel skipped a program while other BPF work was running on its CPU: " OTHER_SOURCE);
}
