/* SPDX-License-Identifier: GPL-2.0 */
/* The events that a text has named so far, and the types of record that their lines become. */
#ifndef SOURCE_TEXT_CATALOG_H
#define SOURCE_TEXT_CATALOG_H

#include "source/source.h"
#include "source/text/form.h"
#include "util/map.h"

#define MAX_SHAPES_EACH 16

struct catalog_entry {
	char *system;
	char *name;
	size_t name_len;
	struct catalog_entry *next; /* with the same hash */
	bool is_unwanted;
	bool was_read; /* one of its lines has fitted a form */
	struct form *forms;
	size_t nr_forms;
	/* Without forms: a type for each set of pairs that its lines have had. */
	struct event_type *shapes[MAX_SHAPES_EACH + 2]; /* past the limit: only text, or nothing */
	size_t nr_shapes;
};

struct catalog {
	struct binder binder;
	const struct text_pattern *patterns;
	struct form prefix; /* it has no items if no pattern is for every event */
	struct map entries;
	size_t nr_entries;
	size_t nr_shapes;
	struct record record;
};

void catalog_init(struct catalog *catalog, const struct source_config *config);
void catalog_clear(struct catalog *catalog);

/* NULL if @name cannot be an event's, or there are too many. */
struct catalog_entry *catalog_find(struct catalog *catalog, struct span system, struct span name);

/*
 * Fill the catalog's record from an event's printed fields, and return its
 * type; NULL if they fit none of its forms. With @may_be_cut, no value is
 * taken that could go on after @text.
 */
const struct event_type *catalog_read(struct catalog *catalog, struct catalog_entry *entry,
				      struct span text, bool may_be_cut);

#endif
