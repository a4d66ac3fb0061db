/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A binary min-heap in an array that the caller owns and sizes. items[0] is the top.
 *
 * DEFINE_HEAP(name, type, before) defines three inline functions, where
 * before(type a, type b) is true if a must come out before b:
 *
 *   void name_push(type *items, size_t *count, type item)
 *   type name_pop(type *items, size_t *count)
 *   void name_replace_top(type *items, size_t count, type item)
 */
#ifndef UTIL_HEAP_H
#define UTIL_HEAP_H

#include "util/base.h"

#define DEFINE_HEAP(name, type, before)                                                  \
	static inline UNUSED void name##_push(type items[], size_t *count, type item)    \
	{                                                                                \
		size_t i = (*count)++;                                                   \
                                                                                         \
		for (; i && before(item, items[(i - 1) / 2]); i = (i - 1) / 2)           \
			items[i] = items[(i - 1) / 2];                                   \
		items[i] = item;                                                         \
	}                                                                                \
                                                                                         \
	static inline void name##_replace_top(type items[], size_t count, type item)     \
	{                                                                                \
		size_t i = 0;                                                            \
                                                                                         \
		for (size_t child = 1; child < count; i = child, child = 2 * i + 1) {    \
			if (child + 1 < count && before(items[child + 1], items[child])) \
				child++;                                                 \
			if (!before(items[child], item))                                 \
				break;                                                   \
			items[i] = items[child];                                         \
		}                                                                        \
		items[i] = item;                                                         \
	}                                                                                \
                                                                                         \
	static inline UNUSED type name##_pop(type items[], size_t *count)                \
	{                                                                                \
		type top = items[0];                                                     \
                                                                                         \
		--*count;                                                                \
		name##_replace_top(items, *count, items[*count]);                        \
		return top;                                                              \
	}

#endif
