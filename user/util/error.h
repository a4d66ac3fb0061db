/* SPDX-License-Identifier: GPL-2.0 */
/* One-line errors, written where the cause is known and printed by the command. */
#ifndef UTIL_ERROR_H
#define UTIL_ERROR_H

#include "util/base.h"

struct error {
	char text[1024];
};

static inline bool error_is_set(const struct error *err)
{
	return err->text[0];
}

/* The first cause is kept: later ones are usually its effects. */
void error_set(struct error *err, const char *format, ...) PRINTF(2, 3);

#define fail(err, ...) (error_set(err, __VA_ARGS__), -1)

#endif
