// SPDX-License-Identifier: GPL-2.0
#include "record/tracedat/pages.h"

#include "source/ring.h"
#include "util/alloc.h"

static u8 *put_number(u8 *to, u64 value, size_t size)
{
	u32 word = value;

	memcpy(to, size == sizeof(word) ? (void *)&word : &value, size);
	return to + size;
}

static u8 *put_entry(u8 *to, u32 kind, u32 delta)
{
	return put_number(to,
			  HOST_IS_BIG_ENDIAN ? kind << RING_DELTA_BITS | delta : delta << 5 | kind,
			  sizeof(u32));
}

static size_t header_size(const struct pages *pages)
{
	return sizeof(u64) + pages->long_size;
}

static u8 *open_page(const struct pages *pages)
{
	return pages->data + pages->len - PAGE_BYTES;
}

static void close_page(struct pages *pages)
{
	u8 *end = open_page(pages) + header_size(pages) + pages->used;
	u64 commit = pages->used;

	memset(end, 0, pages->data + pages->len - end);
	if (pages->lost)
		commit |= RING_COMMIT_LOST;
	if (pages->lost > 0) {
		commit |= RING_COMMIT_LOST_COUNTED;
		put_number(end, pages->lost, pages->long_size);
	}
	put_number(open_page(pages) + sizeof(u64), commit, pages->long_size);
}

static void begin_page(struct pages *pages, s64 ts)
{
	if (!pages->data)
		pages->data = xrealloc(NULL, PAGES_CAPACITY, 1);
	if (pages->len)
		close_page(pages);
	pages->len += PAGE_BYTES;
	pages->used = 0;
	pages->lost = 0;
	pages->clock = MAX(pages->clock, ts);
	put_number(open_page(pages), pages->clock, sizeof(u64));
}

void pages_add_record(struct pages *pages, s64 ts, const void *record, size_t size)
{
	size_t padded = (size + 3) & ~(size_t)3;
	u8 *start, *to;
	u64 delta;

	if (!pages->len || pages->used + padded > PAGES_MAX_RECORD)
		begin_page(pages, ts);
	start = open_page(pages) + header_size(pages);
	to = start + pages->used;
	delta = MAX(ts - pages->clock, 0);
	pages->clock += (s64)delta;

	if (delta >> RING_DELTA_BITS) {
		to = put_entry(to, ENTRY_TIME_EXTEND, delta & (BIT(RING_DELTA_BITS) - 1));
		to = put_number(to, delta >> RING_DELTA_BITS, sizeof(u32));
		delta = 0;
	}
	if (padded / 4 < ENTRY_PADDING) {
		to = put_entry(to, padded / 4, delta);
	} else {
		to = put_entry(to, ENTRY_LONG, delta);
		to = put_number(to, padded + sizeof(u32), sizeof(u32));
	}
	put_number(to + padded - sizeof(u32), 0, sizeof(u32));
	memcpy(to, record, size);
	pages->used = to + padded - start;
}

void pages_add_loss(struct pages *pages, s64 until, s64 count)
{
	begin_page(pages, until);
	pages->lost = count > 0 ? count : NONE;
}

struct span pages_take(struct pages *pages)
{
	struct span taken = { (const char *)pages->data, pages->len };

	if (pages->len)
		close_page(pages);
	pages->len = 0;
	return taken;
}
