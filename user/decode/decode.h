/* SPDX-License-Identifier: GPL-2.0 */
/* Turns a source's events into steps. Field offsets are resolved once per event type. */
#ifndef DECODE_DECODE_H
#define DECODE_DECODE_H

#include "decode/rules.h"
#include "source/source.h"

struct binding;

/* For a source that reads text: all the forms, and those for a listing of its events. */
extern const struct text_pattern *text_patterns, *listing_patterns;

struct decoder {
	unsigned int groups; /* which rules apply */
	bool notes; /* also decode every other event that has a request's key */
	unsigned int groups_seen; /* those that the source has events of, wanted or not */
	unsigned int groups_used; /* and wanted */
	bool has_hex_tasks; /* the text comes from a vendor's modules */
	struct binding **bindings;
	size_t nr_bindings;
	struct step marker;
	struct event probe_loss;
};

/* Give this to the source, so that it yields only what @decoder can use. */
struct binder decoder_binder(struct decoder *decoder);
void decoder_clear(struct decoder *decoder);

/* The step for @ev, valid until the next call; NULL if it has none. */
const struct step *decode(struct decoder *decoder, struct source *src, const struct event *ev);

/* Whether @src is known to have the event that ends a request: the module's, or the stock one. */
bool source_records_end(const struct source *src, bool of_module);
bool source_records_call_end(const struct source *src);

/* The bit for a group's name, or 0; and the name of one bit. */
unsigned int group_by_name(struct span name);
const char *group_name(unsigned int group);

/* The groups that an event belongs to. */
unsigned int event_groups(const char *name);

/* Whether counters must be read at this event to be charged to the send span. */
bool event_bounds_send_span(const char *name);

/* The events to enable for @groups, as an array for the caller to free. */
struct event_name *group_events(unsigned int groups, size_t *count);

#endif
