// SPDX-License-Identifier: GPL-2.0
#include "util/alloc.h"

#include <stdio.h>
#include <string.h>

void out_of_memory(void)
{
	fputs("trace-reader: out of memory\n", stderr);
	exit(EXIT_FAILURE);
}

static void *checked(void *ptr)
{
	if (!ptr)
		out_of_memory();
	return ptr;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *xrealloc(void *ptr, size_t count, size_t size)
{
	return checked(reallocarray(ptr, count ? count : 1, size));
}

char *xmemdup0(const void *data, size_t len)
{
	char *copy = xrealloc(NULL, len + 1, 1);

	if (len)
		memcpy(copy, data, len);
	copy[len] = '\0';
	return copy;
}

char *xstrdup(const char *text)
{
	return xmemdup0(text, strlen(text));
}

FILE *xmemstream(struct span *text)
{
	return checked(open_memstream((char **)&text->ptr, &text->len));
}

void *array_grow(void *array, size_t count, size_t size)
{
	/* The capacity is the count rounded up to a power of two. */
	if (!(count & (count - 1)))
		array = xrealloc(array, count ? count * 2 : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}
