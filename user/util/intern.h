/* SPDX-License-Identifier: GPL-2.0 */
/* Names that recur in a trace: programs, procedures and peers. */
#ifndef UTIL_INTERN_H
#define UTIL_INTERN_H

#include "util/base.h"

#define INTERN_MAX_LEN 255
#define INTERN_MAX_COUNT (1U << 18)

/*
 * The one NUL-terminated copy of @text, valid until intern_clear(), so that
 * names compare by address. NULL, which means "not known", for an empty name
 * or one past the limits.
 */
const char *intern(struct span text);
const char *intern_string(const char *text);

/* The same for paths: any length, but they cannot take the last quarter of the table. */
const char *intern_long(struct span text);
void intern_clear(void);

#endif
