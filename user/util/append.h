/* SPDX-License-Identifier: GPL-2.0 */
#ifndef UTIL_APPEND_H
#define UTIL_APPEND_H

#include "util/base.h"

/* Add to the string in a buffer of @size bytes, as much as fits. */
void append_text(char *text, size_t size, const char *format, ...) PRINTF(3, 4);

#define APPEND_TEXT(array, ...) append_text(array, sizeof(array), __VA_ARGS__)

#endif
