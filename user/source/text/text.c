// SPDX-License-Identifier: GPL-2.0
#include "source/containers.h"

static bool text_matches(const struct input *in UNUSED)
{
	return false;
}

const struct container text_container = { .matches = text_matches };
