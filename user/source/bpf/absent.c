// SPDX-License-Identifier: GPL-2.0
/* Takes the place of this folder's other files in a build without BPF. */
#include "source/bpf/bpf.h"

const bool source_has_bpf;

int source_check_bpf(struct error *notice UNUSED, struct error *err)
{
	return fail(err, "this trace-reader was built without BPF; "
			 "install clang and libbpf-dev, and build it with: make user BPF=1");
}

struct source *source_open_bpf(const struct source_config *config UNUSED, struct error *err)
{
	source_check_bpf(NULL, err);
	return NULL;
}

struct source *source_open_bpf_light(const struct source_config *config, struct error *err)
{
	return source_open_bpf(config, err);
}

bool source_bpf_has_event(const struct event_name *event UNUSED)
{
	return false;
}
