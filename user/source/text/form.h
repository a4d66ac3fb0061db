/* SPDX-License-Identifier: GPL-2.0 */
/* A pattern, compiled: fills a record from the text that fits it. */
#ifndef SOURCE_TEXT_FORM_H
#define SOURCE_TEXT_FORM_H

#include "source/text/pairs.h"
#include "source/text/pattern.h"

struct form_item;

struct form {
	struct event_type type;
	struct form_item *items;
	size_t nr_items;
};

/* @system and @name must outlive the form. */
void form_init(struct form *form, const struct text_pattern *pattern, char *system, char *name);
void form_clear(struct form *form);

/* Take the form from the front of @text, which is @record's own copy. */
bool form_scan(struct form *form, struct span *text, struct record *record);

/* Take its fields from raw pairs instead. */
bool form_pick(struct form *form, const struct pairs *pairs, struct record *record);

/* Whether @text, which fits the form, cannot be the start of a longer one with other values. */
bool form_is_closed(const struct form *form, struct span text);

#endif
