// SPDX-License-Identifier: GPL-2.0
/*
 * A mail often quotes from its attachment, and an archive often has a trace.dat
 * beside its report. Read as two captures, their requests would count twice.
 */
#include "source/packed/packed.h"
#include "util/alloc.h"
#include "util/map.h"
#include "util/span.h"

/* A text is compared by this many of its first events. */
#define SAMPLE_SIZE 256

struct candidate {
	u64 nr_events;
	u64 nr_sampled; /* 0 unless it is text */
	u64 nr_found; /* of the sample, in the capture that is being read */
	struct candidate *found_in; /* the best capture that has most of the sample */
};

struct sampled {
	struct candidate *from;
	const struct candidate *found_in;
	struct sampled *next; /* with the same key */
};

struct comparison {
	struct candidate *all;
	size_t count;
	struct map samples; /* by an event's name and time */
};

static void *bind_any(void *context, const struct event_type *type UNUSED)
{
	return context;
}

static struct source *open_quietly(struct source_file *file)
{
	struct source_config config = { .binder = { .bind = bind_any, .context = file } };
	struct error ignored = { 0 };

	return source_file_open(file, &config, &ignored);
}

static const struct event *next_record(struct source *src)
{
	const struct event *ev;

	while ((ev = source_next(src)) && ev->kind != EVENT_RECORD)
		;
	return ev;
}

static u64 key_of(const struct event *ev)
{
	return span_hash(span_of(ev->type->name)) + ev->ts / NS_PER_US;
}

static void take_sample(struct comparison *cmp, struct candidate *self, struct source *src)
{
	const struct event *ev;

	while (self->nr_sampled < SAMPLE_SIZE && (ev = next_record(src)) && ev->type->is_printed &&
	       src->info.timed) {
		struct sampled *sampled = xcalloc(1, sizeof(*sampled));

		sampled->from = self;
		sampled->next = map_put(&cmp->samples, key_of(ev), sampled);
		self->nr_sampled++;
	}
}

static void free_sampled(void *first)
{
	for (struct sampled *at, *next = first; (at = next); free(at))
		next = at->next;
}

/* Of two that share their events, the longer stays; if neither is, a binary one, or the first. */
static bool is_better(const struct candidate *a, const struct candidate *b)
{
	if (a->nr_events != b->nr_events)
		return a->nr_events > b->nr_events;
	return !a->nr_sampled || (b->nr_sampled && a < b);
}

/* An event of a sample is found at most once in each other capture. */
static void find_key(struct comparison *cmp, const struct candidate *self, u64 key)
{
	for (struct sampled *at = map_get(&cmp->samples, key); at; at = at->next) {
		at->from->nr_found += at->from != self && at->found_in != self;
		at->found_in = self;
	}
}

static void find_samples(struct comparison *cmp, struct candidate *self, struct source *src)
{
	const struct event *ev;

	while ((ev = next_record(src))) {
		/* perf script cuts a time to microseconds, but trace-cmd rounds it. */
		find_key(cmp, self, key_of(ev));
		find_key(cmp, self, key_of(ev) + 1);
	}
	self->nr_events = src->events;
	for (struct candidate *at = cmp->all; at < cmp->all + cmp->count; at++) {
		if (2 * at->nr_found > at->nr_sampled &&
		    (!at->found_in || is_better(self, at->found_in)))
			at->found_in = self;
		at->nr_found = 0;
	}
}

static void read_each(struct comparison *cmp, struct source_file *files,
		      void (*read)(struct comparison *cmp, struct candidate *self,
				   struct source *src))
{
	for (size_t i = 0; i < cmp->count; i++) {
		struct source *src = open_quietly(&files[i]);

		if (src) {
			read(cmp, &cmp->all[i], src);
			source_close(src);
		}
	}
}

void drop_repeated_captures(struct source_files *files, size_t first)
{
	struct comparison cmp = { .count = files->count - first };

	if (cmp.count < 2)
		return;
	cmp.all = xcalloc(cmp.count, sizeof(*cmp.all));
	read_each(&cmp, files->at + first, take_sample);
	if (cmp.samples.count)
		read_each(&cmp, files->at + first, find_samples);
	files->count = first;
	for (size_t i = 0; i < cmp.count; i++) {
		if (cmp.all[i].found_in && is_better(cmp.all[i].found_in, &cmp.all[i]))
			free(files->at[first + i].name);
		else
			files->at[files->count++] = files->at[first + i];
	}
	map_clear(&cmp.samples, free_sampled);
	free(cmp.all);
}
