/* SPDX-License-Identifier: GPL-2.0 */
/* Packs one CPU's records into ftrace ring-buffer pages, as source/ring.c reads them. */
#ifndef RECORD_TRACEDAT_PAGES_H
#define RECORD_TRACEDAT_PAGES_H

#include "util/base.h"

#define PAGE_BYTES 4096
#define PAGES_CAPACITY ((size_t)64 * PAGE_BYTES)

/* Less the page's header, an entry's longest, and a count of lost events. */
#define PAGES_MAX_RECORD (PAGE_BYTES - 16 - 16 - 8)

struct pages {
	u8 *data; /* NULL until the first record */
	size_t len; /* of whole pages; the last one is open */
	size_t used; /* of the last one, after its header */
	s64 clock;
	s64 lost; /* before the last page: 0, a count, or NONE */
	u8 long_size; /* the kernel's; the owner sets it */
};

/* The next @count pages fit, without a pages_take(). */
static inline bool pages_have_room(const struct pages *pages, size_t count)
{
	return pages->len + count * PAGE_BYTES <= PAGES_CAPACITY;
}

/* Each may begin one page. A time before the last one counts as that. */
void pages_add_record(struct pages *pages, s64 ts, const void *record, size_t size);
void pages_add_loss(struct pages *pages, s64 until, s64 count);

/* The pages so far, valid until the next is added to. */
struct span pages_take(struct pages *pages);

#endif
