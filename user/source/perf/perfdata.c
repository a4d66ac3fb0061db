// SPDX-License-Identifier: GPL-2.0
#include "source/containers.h"

static bool perfdata_matches(const struct input *in UNUSED)
{
	return false;
}

const struct container perfdata_container = { .matches = perfdata_matches };
