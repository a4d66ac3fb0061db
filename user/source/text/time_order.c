// SPDX-License-Identifier: GPL-2.0
#include "source/text/time_order.h"

#include "util/alloc.h"
#include "util/span.h"

/* A loss is an item without text, so an item's size tells the two apart. */
struct stored_line {
	struct origin_columns origin;
	struct line_place place;
	u16 system_len, name_len, payload_len;
	char text[];
};

struct stored_loss {
	s64 until;
	s64 lost;
};

static void cover(struct time_order *order, s64 ts, bool starts_excerpt)
{
	struct excerpt *excerpt;

	if (starts_excerpt || !order->nr_excerpts)
		*APPEND(order->excerpts, order->nr_excerpts) = (struct excerpt){ ts, ts };
	excerpt = &order->excerpts[order->nr_excerpts - 1];
	*excerpt = (struct excerpt){ MIN(excerpt->first, ts), MAX(excerpt->last, ts) };
}

void time_order_add_line(struct time_order *order, const struct columns *columns,
			 const struct line_place *place, bool starts_excerpt)
{
	struct span system = columns->system, name = columns->name, payload = columns->payload;
	size_t size = sizeof(struct stored_line) + system.len + name.len + payload.len;
	struct stored_line *line = (void *)sorter_add(&order->sorter, columns->ts, size)->data;
	char *to = line->text;

	*line = (struct stored_line){ columns->origin, *place, system.len, name.len, payload.len };
	if (system.len)
		to = mempcpy(to, system.ptr, system.len);
	memcpy(mempcpy(to, name.ptr, name.len), payload.ptr, payload.len);
	cover(order, columns->ts, starts_excerpt);
}

void time_order_add_loss(struct time_order *order, const struct event *loss)
{
	struct sort_item *item = sorter_add(&order->sorter, loss->ts, sizeof(struct stored_loss));

	item->cpu = (int16_t)loss->cpu;
	*(struct stored_loss *)item->data = (struct stored_loss){ loss->until, loss->lost };
}

static int by_first(const void *a, const void *b)
{
	s64 left = ((const struct excerpt *)a)->first, right = ((const struct excerpt *)b)->first;

	return (left > right) - (left < right);
}

s64 time_order_finish(struct time_order *order)
{
	struct event gap = { .cpu = -1, .lost = NONE };

	if (!order->nr_excerpts)
		return 0;
	qsort(order->excerpts, order->nr_excerpts, sizeof(*order->excerpts), by_first);
	for (size_t i = 0; i < order->nr_excerpts; i++) {
		gap.until = order->excerpts[i].first;
		if (i && gap.until > gap.ts)
			time_order_add_loss(order, &gap);
		gap.ts = MAX(gap.ts, order->excerpts[i].last);
	}
	return order->excerpts[0].first;
}

/* A quoted copy can have other blanks. */
static u64 hash_line(const struct columns *columns)
{
	u64 hash = span_hash(columns->name);

	for (size_t i = 0; i < columns->payload.len; i++)
		if (columns->payload.ptr[i] != ' ')
			hash = hash * 131 + (u8)columns->payload.ptr[i];
	return hash;
}

/* One run can have the same line twice, so each is kept as often as any run has it. */
static bool is_repeat(struct time_order *order, const struct columns *columns, u32 run)
{
	struct seen_line line = { hash_line(columns), columns->origin.pid, run, 1, 1 };

	if (columns->ts != order->seen_ts)
		order->nr_seen = 0;
	order->seen_ts = columns->ts;
	for (struct seen_line *at = order->seen; at < order->seen + order->nr_seen; at++) {
		if (at->hash != line.hash || (at->pid != line.pid && MIN(at->pid, line.pid) >= 0))
			continue;
		at->in_run = at->run == run ? at->in_run + 1 : 1;
		at->run = run;
		if (at->in_run <= at->kept)
			return true;
		at->kept++;
		return false;
	}
	if (order->nr_seen < ORDER_MAX_SAME_TIME)
		order->seen[order->nr_seen++] = line;
	return false;
}

enum ordered time_order_take(struct time_order *order, struct columns *columns,
			     struct line_place *place, struct event *loss)
{
	const struct sort_item *item;

	for (; (item = sorter_next(&order->sorter, UINT64_MAX)); order->nr_repeats++) {
		const struct stored_line *line = (const void *)item->data;
		const struct stored_loss *gap = (const void *)item->data;

		if (item->size == sizeof(*gap)) {
			*loss = loss_event(item->cpu, (s64)item->key, gap->until, gap->lost);
			return ORDERED_LOSS;
		}
		*place = line->place;
		columns->origin = line->origin;
		columns->ts = (s64)item->key;
		columns->system = (struct span){ line->text, line->system_len };
		columns->name = (struct span){ line->text + line->system_len, line->name_len };
		columns->payload = (struct span){ columns->name.ptr + line->name_len,
						  line->payload_len };
		if (!is_repeat(order, columns, place->run))
			return ORDERED_LINE;
	}
	return ORDERED_END;
}

void time_order_clear(struct time_order *order)
{
	sorter_clear(&order->sorter);
	free(order->excerpts);
}
