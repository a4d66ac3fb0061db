/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libtraceevent trusts print formats and records: a damaged one makes it
 * divide by zero, read wild memory or loop. These check what is safe to give it.
 */
#ifndef OUTPUT_TEXT_PRINT_CHECK_H
#define OUTPUT_TEXT_PRINT_CHECK_H

#include <event-parse.h>

#include "util/base.h"

/* A record is printed from a buffer of this size, so that any 16-bit offset stays inside. */
#define PRINT_BUFFER_SIZE (256 << 10)

/* Whether @trial comes back promptly from a run in a child process. */
bool survives_trial(void (*trial)(void *context), void *context);

/* Whether no record's values can make printing @event fault. */
bool print_is_bounded(const struct tep_event *event);

#endif
