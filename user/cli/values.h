/* SPDX-License-Identifier: GPL-2.0 */
/* The values that options take. Each parser returns NONE for text that is not one. */
#ifndef CLI_VALUES_H
#define CLI_VALUES_H

#include "analysis/window.h"

/* "5ms", "1.5s", "2h": nanoseconds. */
s64 parse_duration(const char *text);

/* "120.5", "14:02:11.5", "2026-12-25 14:02" or "2026-12-25T13:02:11Z": nanoseconds. */
s64 parse_time(const char *text, enum time_kind *kind);

/* "512K", "8M", "1G": bytes. */
s64 parse_size(const char *text);

/* The i for which choice(i) is @text. The choices end with NULL. */
s64 parse_choice(struct span text, const char *(*choice)(size_t i));

#endif
