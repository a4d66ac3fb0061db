// SPDX-License-Identifier: GPL-2.0
/*
 * Instantiate the xprt_probe events. They need no probe of their own.
 */
#include "fields.h"

#define CREATE_TRACE_POINTS
#include <trace/events/xprt_probe.h>
