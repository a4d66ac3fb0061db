// SPDX-License-Identifier: GPL-2.0
/* The stock events that show an application's calls, and the lists of what is already open. */
#include "decode/layer.h"

static const struct rule rules[] = { { 0 } };
static const struct text_pattern patterns[] = { { 0 } };

const struct layer calls_layer = { rules, patterns };
