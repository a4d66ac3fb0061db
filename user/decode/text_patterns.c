// SPDX-License-Identifier: GPL-2.0
#include "decode/decode.h"

const struct text_pattern *const text_patterns;
