// SPDX-License-Identifier: GPL-2.0
#include "source/ring.h"

#include "source/traced_host.h"
#include "util/heap.h"
#include "util/span.h"

/* Some kernels sign-extend bit 31, so the upper word means nothing. */
#define COMMIT_LENGTH (BIT(30) - 1)

#define CLOCK_SLACK (10 * NS_PER_MS)

#define STAMP_BITS 59

u8 ring_commit_size(struct span header_page)
{
	s64 size = span_number(span_after(span_after(header_page, " commit;"), "size:"));

	return size == 4 || size == 8 ? size : 0;
}

static inline u64 time_of(const struct ring *ring, u64 raw)
{
	return unlikely(ring->convert) ? ring->convert(ring, raw) : raw;
}

/* Report damage, and skip the rest of the page. */
static __attribute__((cold, noinline)) void damaged(struct ring *ring, const char *cause)
{
	source_damaged(ring->source, ring->page_offset, "CPU %d: %s", ring->cpu, cause);
	ring->pos = ring->end;
	ring->broken = true;
}

static void set_loss(struct ring *ring, s64 until, s64 count)
{
	s64 from = MAX(ring->last_ts, ring->complete_until);

	ring->head.kind = EVENT_LOSS;
	ring->head.cpu = ring->cpu;
	ring->head.ts = MIN(from, until);
	ring->head.until = until;
	ring->head.lost = ring->broken ? NONE : count;
	ring->broken = false;
}

/*
 * A page's stamp lies between the last page's end and the next page's stamp.
 * If those two are out of order themselves, the clock was set back.
 */
static bool stamp_is_wild(const struct ring *ring, u64 stamp)
{
	const struct ring_pages *pages = &ring->pages;
	u64 next;

	if (pages->len + pages->lookahead < sizeof(next))
		return false;
	next = load64(pages->data, ring->formats->swap);
	return next && next >= ring->clock &&
	       (stamp + CLOCK_SLACK < ring->clock || stamp > next + CLOCK_SLACK);
}

/* Start on the next page. True if events were lost before it. */
static __attribute__((noinline)) bool enter_page(struct ring *ring)
{
	struct ring_pages *pages = &ring->pages;
	size_t size = MIN(pages->len, ring->page_size);
	struct cursor cur = { pages->data, size, ring->formats->swap, false };
	u64 stamp = cursor_number(&cur, sizeof(u64));
	u32 commit = cursor_number(&cur, ring->commit_size);
	u32 length = commit & COMMIT_LENGTH;
	s64 count = NONE;

	ring->page_offset = pages->offset;
	pages->data += size;
	pages->len -= size;
	pages->offset += pages->compressed ? 0 : size;

	if (cur.overrun || (!stamp && !commit)) {
		damaged(ring, cur.overrun ? "the page is cut short" : "the page is zeroed");
		return false;
	}
	if (length > ring->page_size - (size - cur.left) || time_of(ring, stamp) > TIME_MAX ||
	    stamp_is_wild(ring, stamp)) {
		damaged(ring, "the page's header is not valid");
		return false;
	}
	if (!length && !(commit & RING_COMMIT_LOST))
		return false;

	ring->clock = stamp;
	ring->pos = cur.pos;
	ring->end = cur.pos + MIN(length, cur.left);
	if (!(commit & RING_COMMIT_LOST) && !ring->broken)
		return false;

	cursor_bytes(&cur, length);
	if (commit & RING_COMMIT_LOST_COUNTED)
		count = (s64)(cursor_number(&cur, ring->commit_size) & TIME_MAX);
	set_loss(ring, (s64)time_of(ring, stamp), cur.overrun ? NONE : count);
	return true;
}

/* An absolute stamp lacks the clock's top bits, which may have carried since. */
static u64 absolute_time(u64 clock, u64 stamp)
{
	u64 top = clock >> STAMP_BITS << STAMP_BITS;

	if (!top)
		return stamp;
	stamp |= top;
	return stamp < clock ? stamp + (1ULL << STAMP_BITS) : stamp;
}

/* Consume padding or a time entry. */
static void skip_entry(struct ring *ring, u32 kind, u32 delta)
{
	size_t left = ring->end - ring->pos;
	u64 word;

	if (kind == ENTRY_PADDING && !delta) {
		ring->pos = ring->end;
		return;
	}
	if (left < 8) {
		damaged(ring, "an entry runs past the page's end");
		return;
	}
	word = load32(ring->pos + 4, ring->formats->swap);
	if (kind == ENTRY_PADDING) {
		/* A discarded record keeps its delta, which the next one counts from. */
		ring->clock += delta;
		ring->pos += MIN(left, 4 + word);
		return;
	}
	word = word << RING_DELTA_BITS | delta;
	ring->clock = kind == ENTRY_TIME_EXTEND ? ring->clock + word :
						  absolute_time(ring->clock, word);
	ring->pos += 8;
}

/* The notes about the host are the first records of a capture, and share one timestamp. */
static __attribute__((noinline)) void read_note(struct ring *ring, const struct event_type *type,
						const u8 *data, u32 size)
{
	struct event ev = { .ts = ring->last_ts, .type = type, .data = data, .size = size };

	if (!ring->started)
		ring->first_ts = ring->last_ts;
	ring->started = true;
	ring->is_past_notes = ring->last_ts != ring->first_ts;
	if (!ring->is_past_notes)
		traced_host_read_note(&ring->source->info, &ev);
}

/* Count a record. True if it is now the head. */
static inline bool take_record(struct ring *ring, const u8 *data, u32 size, bool swap)
{
	const struct event_type *type = format_table_get(ring->formats, load16(data, swap));
	u64 ts = time_of(ring, ring->clock);

	if (unlikely(!type || size < type->min_size || ts > TIME_MAX)) {
		ring->source->unparsed++;
		damaged(ring, type ? "a record does not fit its format" : "a record has no format");
		return false;
	}
	ring->source->events++;
	ring->last_ts = (s64)ts;
	if (unlikely(!ring->is_past_notes))
		read_note(ring, type, data, size);
	if (!type->binding)
		return false;

	ring->head.kind = EVENT_RECORD;
	ring->head.cpu = ring->cpu;
	ring->head.ts = ring->last_ts;
	ring->head.type = type;
	ring->head.data = data;
	ring->head.size = size;
	ring->head.pid = (s32)load32(data + 4, swap);
	return true;
}

/* True if the current page has another bound record. */
static inline bool walk_page(struct ring *ring)
{
	bool swap = ring->formats->swap;
	bool big_endian = swap != HOST_IS_BIG_ENDIAN;

	while (ring->end - ring->pos >= 4) {
		u32 word = load32(ring->pos, swap);
		u32 kind = unlikely(big_endian) ? word >> RING_DELTA_BITS : word & 31;
		u32 delta = unlikely(big_endian) ? word & (BIT(RING_DELTA_BITS) - 1) : word >> 5;
		const u8 *data = ring->pos + 4;
		u32 size = kind * 4;

		if (unlikely(kind >= ENTRY_PADDING)) {
			skip_entry(ring, kind, delta);
			continue;
		}
		if (unlikely(kind == ENTRY_LONG) && ring->end - data >= 4) {
			/* The length counts its own word. */
			size = (load32(data, swap) - 1) & ~3U;
			data += 4;
		}
		if (unlikely(size < 8 || size > (size_t)(ring->end - data))) {
			damaged(ring, word ? "a record runs past the page's end" :
					     "the page is partly zeroed");
			break;
		}
		ring->pos = data + size;
		ring->clock += delta;
		if (take_record(ring, data, size, swap))
			return true;
	}
	return false;
}

static __attribute__((noinline)) bool refill(struct ring *ring)
{
	bool more;

	ring->pos = NULL;
	ring->end = NULL;
	ring->pages = (struct ring_pages){ 0 };
	more = ring->fill(ring, &ring->pages);
	ring->broken |= ring->pages.after_damage;
	return more;
}

/* Put the next bound record or loss in @ring->head. False if there is none for now. */
static bool ring_advance(struct ring *ring)
{
	while (!walk_page(ring)) {
		if (!ring->pages.len && !refill(ring)) {
			if (!ring->broken)
				return false;
			set_loss(ring, TIME_MAX, NONE);
			return true;
		}
		if (ring->pages.len && enter_page(ring))
			break;
	}
	return true;
}

/* Ties go to the lower CPU, as in trace-cmd. */
static inline bool earlier(const struct ring *a, const struct ring *b)
{
	return a->head.ts < b->head.ts || (a->head.ts == b->head.ts && a->cpu < b->cpu);
}

DEFINE_HEAP(rings, struct ring *, earlier)

void ring_merge_add(struct ring_merge *merge, struct ring *ring)
{
	if (ring_advance(ring))
		rings_push(merge->heap, &merge->count, ring);
}

const struct event *ring_merge_next(struct ring_merge *merge, s64 limit)
{
	/* The last event's page had to stay in place until now. */
	if (merge->top_taken) {
		struct ring *ring = merge->heap[0];

		if (!ring_advance(ring))
			ring = merge->heap[--merge->count];
		rings_replace_top(merge->heap, merge->count, ring);
	}
	merge->top_taken = merge->count && merge->heap[0]->head.ts <= limit;
	return merge->top_taken ? &merge->heap[0]->head : NULL;
}
