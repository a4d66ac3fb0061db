// SPDX-License-Identifier: GPL-2.0
#include "source/merged.h"

#include "util/alloc.h"

#define NR_PARTS 2

struct part {
	struct source *source;
	const struct event *next; /* NULL once it has been passed on, and at the end */
	bool has_ended;
};

struct merged {
	struct source source;
	struct part parts[NR_PARTS];
	struct format_table formats; /* of both, for a recorder to store */
};

static struct merged *to_merged(struct source *src)
{
	return container_of(src, struct merged, source);
}

static void take_over_state(struct merged *merged)
{
	struct source *src = &merged->source;

	src->events = src->unparsed = 0;
	for (const struct part *part = merged->parts; part < merged->parts + NR_PARTS; part++) {
		src->events += part->source->events;
		src->unparsed += part->source->unparsed;
		error_set(&src->damage, "%s", part->source->damage.text);
		error_set(&src->notice, "%s", part->source->notice.text);
		if (error_is_set(&part->source->why_lost))
			src->why_lost = part->source->why_lost;
	}
}

static void merged_stop(struct source *src)
{
	struct part *parts = to_merged(src)->parts;

	for (size_t i = 0; i < NR_PARTS; i++)
		parts[i].source->ops->stop(parts[i].source);
}

/* Each part is quiet after each of its polls, so neither holds the other back for long. */
static const struct event *merged_next(struct source *src)
{
	struct merged *merged = to_merged(src);
	struct part *earliest = NULL;
	const struct event *ev;

	for (struct part *part = merged->parts; part < merged->parts + NR_PARTS; part++) {
		if (!part->next && !part->has_ended) {
			part->next = source_next(part->source);
			part->has_ended = !part->next;
			if (part->has_ended)
				merged_stop(src);
		}
		if (part->next && (!earliest || part->next->ts < earliest->next->ts))
			earliest = part;
	}
	ev = earliest ? earliest->next : NULL;
	if (earliest)
		earliest->next = NULL;
	if (!ev || ev->kind == EVENT_QUIET)
		take_over_state(merged);
	return ev;
}

static bool has_id(const struct format_table *formats, u32 id)
{
	return id < formats->nr_ids && formats->stored[id];
}

static const char *merged_comm(struct source *src, const struct event *ev)
{
	const struct part *parts = to_merged(src)->parts;

	return source_comm(parts[!has_id(parts[0].source->formats, ev->type->id)].source, ev);
}

static char *merged_table(struct source *src, enum source_table which)
{
	struct source *first = to_merged(src)->parts[0].source;

	return first->ops->table ? first->ops->table(first, which) : NULL;
}

static void merged_close(struct source *src)
{
	struct merged *merged = to_merged(src);

	for (size_t i = 0; i < NR_PARTS; i++)
		source_close(merged->parts[i].source);
	format_table_clear(&merged->formats);
	free(merged);
}

static int add_formats(struct format_table *to, const struct format_table *from, struct error *err)
{
	for (u32 id = 0; id < from->nr_ids; id++) {
		const struct event_type *type = from->stored[id];

		if (type && has_id(to, id))
			return fail(err, "two sources of events both use the id %u", id);
		if (type)
			format_table_add(to, type->system,
					 (struct span){ type->format, type->format_len });
	}
	return 0;
}

struct source *source_merge(struct source *first, struct source *second, struct error *err)
{
	static const struct source_ops ops = {
		.next = merged_next,
		.comm = merged_comm,
		.table = merged_table,
		.stop = merged_stop,
		.close = merged_close,
	};
	struct merged *merged = xcalloc(1, sizeof(*merged));

	merged->parts[0].source = first;
	merged->parts[1].source = second;
	merged->source = (struct source){
		.ops = &ops, .name = first->name, .info = first->info, .formats = &merged->formats
	};
	merged->source.info.base_ns = MIN(first->info.base_ns, second->info.base_ns);
	merged->formats.binder = first->formats->binder;
	merged->formats.long_size = first->formats->long_size;
	if (add_formats(&merged->formats, first->formats, err) ||
	    add_formats(&merged->formats, second->formats, err)) {
		merged_close(&merged->source);
		return NULL;
	}
	return &merged->source;
}
