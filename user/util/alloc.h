/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program when it fails. Callers bound sizes that come from input. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stdio.h>
#include <stdlib.h>

#include "util/base.h"

void out_of_memory(void) __attribute__((noreturn));
void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *ptr, size_t count, size_t size) __attribute__((returns_nonnull));

/* A NUL-terminated copy of exactly @len bytes. */
char *xmemdup0(const void *data, size_t len) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));

/* After fclose(), @text has what was written, and the caller frees it. */
FILE *xmemstream(struct span *text) __attribute__((returns_nonnull));

/* Add a zeroed element to an array that grows only this way, and yield its address. */
#define APPEND(array, count) \
	((array) = array_grow((array), (count), sizeof(*(array))), &(array)[(count)++])
void *array_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

#endif
