// SPDX-License-Identifier: GPL-2.0
#include "source/text/catalog.h"

#include "source/text/value.h"
#include "util/alloc.h"

/* A kernel has about 3,000 events. Past the limits on shapes, an event has only its text. */
#define MAX_ENTRIES 8192
#define MAX_SHAPES 2048

/* What libtraceevent puts before the raw fields of an event that it cannot print. */
#define RAW_MARK "[FAILED TO PARSE] "

/* One line's fields, before they have a type. */
struct loose_fields {
	bool has_prefix;
	struct pairs pairs;
	enum field_kind kinds[RECORD_MAX_FIELDS];
	u64 numbers[RECORD_MAX_FIELDS];
};

void catalog_init(struct catalog *catalog, const struct source_config *config)
{
	catalog->binder = config->binder;
	catalog->patterns = config->text_patterns;
	for (const struct text_pattern *at = catalog->patterns; at && at->name; at++)
		if (!*at->name && !catalog->prefix.items)
			form_init(&catalog->prefix, at, "", "");
}

static void entry_free(void *first)
{
	for (struct catalog_entry *entry, *next = first; (entry = next);) {
		next = entry->next;
		for (size_t i = 0; i < entry->nr_forms; i++)
			form_clear(&entry->forms[i]);
		for (size_t i = 0; i < entry->nr_shapes; i++) {
			record_type_clear(entry->shapes[i]);
			free(entry->shapes[i]);
		}
		free(entry->forms);
		free(entry->system);
		free(entry->name);
		free(entry);
	}
}

void catalog_clear(struct catalog *catalog)
{
	map_clear(&catalog->entries, entry_free);
	form_clear(&catalog->prefix);
}

static bool bind_type(struct catalog *catalog, struct event_type *type)
{
	type->binding = catalog->binder.bind(catalog->binder.context, type);
	return type->binding;
}

static void add_forms(struct catalog *catalog, struct catalog_entry *entry)
{
	bool is_wanted = false;

	for (const struct text_pattern *at = catalog->patterns; at && at->name; at++) {
		if (strcmp(at->name, entry->name) != 0)
			continue;
		if (!*entry->system && !entry->nr_forms) {
			free(entry->system);
			entry->system = xstrdup(at->system);
		}
		form_init(APPEND(entry->forms, entry->nr_forms), at, entry->system, entry->name);
	}
	for (size_t i = 0; i < entry->nr_forms; i++)
		is_wanted |= bind_type(catalog, &entry->forms[i].type);
	entry->is_unwanted = entry->nr_forms && !is_wanted;
}

static bool is_name(struct span text)
{
	for (size_t i = 0; i < text.len; i++)
		if (!is_name_char(text.ptr[i]) && text.ptr[i] != '-' && text.ptr[i] != '.')
			return false;
	return true;
}

static struct catalog_entry *add_entry(struct catalog *catalog, u64 hash, struct span system,
				       struct span name)
{
	struct catalog_entry *entry;

	if (catalog->nr_entries == MAX_ENTRIES || !is_name(system) || !is_name(name))
		return NULL;
	entry = xcalloc(1, sizeof(*entry));
	entry->system = xmemdup0(system.len ? system.ptr : "", system.len);
	entry->name = xmemdup0(name.ptr, name.len);
	entry->name_len = name.len;
	entry->next = map_put(&catalog->entries, hash, entry);
	catalog->nr_entries++;
	add_forms(catalog, entry);
	return entry;
}

static inline u64 hash_name(struct span name)
{
	u64 hash = name.len;

	if (name.len >= sizeof(u64))
		return hash + 31 * load64(name.ptr, false) +
		       load64(name.ptr + name.len - sizeof(u64), false);
	for (size_t i = 0; i < name.len; i++)
		hash = hash << 8 | (u8)name.ptr[i];
	return hash;
}

struct catalog_entry *catalog_find(struct catalog *catalog, struct span system, struct span name)
{
	u64 hash = hash_name(name);
	struct catalog_entry *entry = map_get(&catalog->entries, hash);

	for (; entry; entry = entry->next)
		if (entry->name_len == name.len && !memcmp(entry->name, name.ptr, name.len))
			return entry;
	return add_entry(catalog, hash, system, name);
}

static struct form *fit_printed(struct catalog_entry *entry, struct span text,
				struct record *record)
{
	u32 size = record->size;

	for (size_t i = 0; i < entry->nr_forms; i++) {
		struct span rest = text;

		if (form_scan(&entry->forms[i], &rest, record) &&
		    (!rest.len || (scan_blanks(&rest) && starts_with_pair(rest))))
			return &entry->forms[i];
		record->size = size;
	}
	return NULL;
}

static struct form *fit_raw(struct catalog_entry *entry, struct span text, struct record *record)
{
	u32 size = record->size;
	struct pairs pairs;

	scan_literal(&text, RAW_MARK);
	if (!pairs_split(&pairs, text))
		return NULL;
	for (size_t i = 0; i < entry->nr_forms; i++) {
		if (form_pick(&entry->forms[i], &pairs, record))
			return &entry->forms[i];
		record->size = size;
	}
	return NULL;
}

static size_t nr_prefix_fields(const struct catalog *catalog, const struct loose_fields *loose)
{
	return loose->has_prefix ? catalog->prefix.type.nr_fields : 1;
}

static void only_text(struct loose_fields *loose, struct span text)
{
	loose->pairs.at[0] = (struct name_value){ span_of("text"), text };
	loose->pairs.count = !!text.len;
	loose->kinds[0] = FIELD_STRING;
}

/* Raw lines have the prefix's fields as pairs, spelled as the prefix spells them. */
static bool pick_prefix(struct catalog *catalog, struct pairs *pairs)
{
	size_t kept = 0;

	if (!catalog->prefix.items || !form_pick(&catalog->prefix, pairs, &catalog->record))
		return false;
	for (size_t i = 0; i < pairs->count; i++) {
		bool is_taken = false;

		for (size_t j = 0; j < catalog->prefix.type.nr_fields; j++)
			is_taken |= span_is(pairs->at[i].name, catalog->prefix.type.fields[j].name);
		if (!is_taken)
			pairs->at[kept++] = pairs->at[i];
	}
	pairs->count = kept;
	return true;
}

/* Digits with a leading zero are hexadecimal or octal, and stay text. */
static enum field_kind kind_of(struct span value, u64 *number)
{
	if (value.len > 1 && value.ptr[0] == '0' && value.ptr[1] != 'x')
		return FIELD_STRING;
	return value_number(value, number) && (*number <= INT64_MAX || *value.ptr == '-') ?
		       FIELD_NUMBER :
		       FIELD_STRING;
}

static void split_loose(struct catalog *catalog, struct span text, struct loose_fields *loose)
{
	struct pairs *pairs = &loose->pairs;

	scan_literal(&text, RAW_MARK);
	loose->has_prefix = catalog->prefix.items &&
			    form_scan(&catalog->prefix, &text, &catalog->record);
	scan_blanks(&text);
	if (!pairs_split(pairs, text) ||
	    pairs->count + catalog->prefix.type.nr_fields > RECORD_MAX_FIELDS) {
		only_text(loose, text);
		return;
	}
	loose->has_prefix |= pick_prefix(catalog, pairs);
	for (size_t i = 0; i < pairs->count; i++)
		loose->kinds[i] = kind_of(pairs->at[i].value, &loose->numbers[i]);
}

static struct event_type *find_shape(const struct catalog *catalog,
				     const struct catalog_entry *entry,
				     const struct loose_fields *loose)
{
	size_t first = nr_prefix_fields(catalog, loose);

	for (size_t at = 0; at < entry->nr_shapes; at++) {
		struct event_type *type = entry->shapes[at];
		bool fits = type->nr_fields == first + loose->pairs.count &&
			    type->id == loose->has_prefix;

		for (size_t i = 0; fits && i < loose->pairs.count; i++)
			fits = type->fields[first + i].kind == loose->kinds[i] &&
			       span_is(loose->pairs.at[i].name, type->fields[first + i].name);
		if (fits)
			return type;
	}
	return NULL;
}

static struct event_type *add_shape(struct catalog *catalog, struct catalog_entry *entry,
				    const struct loose_fields *loose)
{
	const struct field *prefix = catalog->prefix.type.fields;
	struct event_type *type = xcalloc(1, sizeof(*type));

	record_type_init(type, entry->system, entry->name);
	type->id = loose->has_prefix;
	for (size_t i = 1; i < nr_prefix_fields(catalog, loose); i++)
		record_type_add(type, span_of(prefix[i].name), prefix[i].kind, prefix[i].is_signed);
	for (size_t i = 0; i < loose->pairs.count; i++)
		record_type_add(type, loose->pairs.at[i].name, loose->kinds[i], true);

	/* If the consumer does not want this event's first line, it wants none of them. */
	if (!bind_type(catalog, type) && !entry->nr_shapes)
		entry->is_unwanted = true;
	entry->shapes[entry->nr_shapes++] = type;
	catalog->nr_shapes++;
	return type;
}

static const struct event_type *read_loose(struct catalog *catalog, struct catalog_entry *entry,
					   struct span text, bool may_be_cut)
{
	bool has_room = entry->nr_shapes < MAX_SHAPES_EACH && catalog->nr_shapes < MAX_SHAPES;
	struct loose_fields loose;
	struct event_type *type;

	split_loose(catalog, text, &loose);
	type = find_shape(catalog, entry, &loose);
	if (may_be_cut || (!type && !has_room)) {
		loose.has_prefix = false;
		only_text(&loose, text);
		type = find_shape(catalog, entry, &loose);
	}
	if (!type)
		type = add_shape(catalog, entry, &loose);
	for (size_t i = 0; i < loose.pairs.count; i++) {
		u32 offset = type->fields[nr_prefix_fields(catalog, &loose) + i].offset;

		if (loose.kinds[i] == FIELD_NUMBER)
			record_set_number(&catalog->record, offset, loose.numbers[i]);
		else
			record_set_bytes(&catalog->record, offset, loose.pairs.at[i].value);
	}
	return type;
}

const struct event_type *catalog_read(struct catalog *catalog, struct catalog_entry *entry,
				      struct span text, bool may_be_cut)
{
	struct record *record = &catalog->record;
	struct form *form;

	text = record_start(record, text);
	if (!entry->nr_forms)
		return read_loose(catalog, entry, text, may_be_cut);
	form = fit_printed(entry, text, record);
	if (unlikely(may_be_cut))
		return form && form_is_closed(form, text) ? &form->type : NULL;
	if (!form)
		form = fit_raw(entry, text, record);
	return form ? &form->type : NULL;
}
