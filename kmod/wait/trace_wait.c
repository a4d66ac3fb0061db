// SPDX-License-Identifier: GPL-2.0
/*
 * Instantiate the xprt_wait events.
 */
#include "enable.h"
#include "fields.h"

#define trace_event_reg xprt_trace_event_reg
#define CREATE_TRACE_POINTS
#include <trace/events/xprt_wait.h>
