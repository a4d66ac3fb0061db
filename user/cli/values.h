/* SPDX-License-Identifier: GPL-2.0 */
/* The values that options take. Each parser returns NONE for text that is not one. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "util/base.h"

/* "5ms", "1.5s", "2h": nanoseconds. */
s64 parse_duration(const char *text);

/* Seconds, as a trace prints them: nanoseconds. */
s64 parse_time(const char *text);

/* "512K", "8M", "1G": bytes. */
s64 parse_size(const char *text);

/* The i for which choice(i) is @text. The choices end with NULL. */
s64 parse_choice(struct span text, const char *(*choice)(size_t i));

#endif
