/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Loads a library when a file first needs it. libarchive and GMime bring thirty
 * others with them. If they were linked, every run would use 6 MiB more memory.
 *
 *   #define FUNCTIONS(F) F(one) F(two)
 *   static struct { FUNCTIONS(LIBRARY_POINTER) } lib;
 *   static const char *const names[] = { FUNCTIONS(LIBRARY_NAME) NULL };
 */
#ifndef SOURCE_PACKED_LIBRARY_H
#define SOURCE_PACKED_LIBRARY_H

/* NOLINTNEXTLINE(bugprone-macro-parentheses): it is a member's name */
#define LIBRARY_POINTER(name) typeof(name) *name;
#define LIBRARY_NAME(name) #name,

/* Fill in @pointers, one for each of @names. Returns NULL, or what is wrong. */
const char *library_load(const char *soname, const char *const *names, void *pointers);

#endif
