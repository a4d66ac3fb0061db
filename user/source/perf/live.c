// SPDX-License-Identifier: GPL-2.0
#include "source/source.h"

struct source *source_open_perf(const struct source_config *config UNUSED, struct error *err)
{
	error_set(err, "--source perf is not implemented");
	return NULL;
}
