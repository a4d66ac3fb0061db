// SPDX-License-Identifier: GPL-2.0
#include "source/text/form.h"

#include "source/text/value.h"
#include "util/alloc.h"

enum how {
	HOW_END, /* only a literal */
	HOW_SIGNED,
	HOW_UNSIGNED,
	HOW_HEX,
	HOW_ID,
	HOW_POINTER,
	HOW_WORD,
	HOW_NAME,
	HOW_TEXT,
	HOW_ADDRESS,
	HOW_PRESENT,
	HOW_OPTIONAL,
	HOW_SYMBOL,
};

/* Flags are slow to look up by name, and come in few combinations, so those are cached. */
#define NR_MEMOS 32

struct memo {
	u64 value;
	u8 len;
	char text[119];
};

/* A literal, and the value that follows it. */
struct form_item {
	struct span literal;
	u64 start, mask; /* the literal's first eight bytes */
	enum how how;
	u32 offset; /* in the record; 0 if the value is skipped */
	struct span name;
	struct span sign; /* HOW_PRESENT and HOW_OPTIONAL */
	const struct text_symbols *symbols;
	struct memo *memos;
};

static void set_literal(struct form_item *item, struct span literal)
{
	size_t len = MIN(literal.len, sizeof(item->start));

	item->literal = literal;
	memcpy(&item->start, literal.ptr, len);
	memset(&item->mask, 0xff, len);
}

static void set_how(struct form_item *item, struct span how, const struct text_symbols *symbols)
{
	static const char *const names[] = {
		[HOW_SIGNED] = "d",	   [HOW_UNSIGNED] = "u",      [HOW_HEX] = "x",
		[HOW_ID] = "id",	   [HOW_WORD] = "word",	      [HOW_TEXT] = "text",
		[HOW_POINTER] = "pointer", [HOW_ADDRESS] = "address", [HOW_NAME] = "name",
	};

	item->how = HOW_WORD;
	if (span_starts(how, "?") || span_starts(how, "+")) {
		item->how = *how.ptr == '?' ? HOW_PRESENT : HOW_OPTIONAL;
		item->sign = span_from(how, 1);
		return;
	}
	for (size_t i = HOW_SIGNED; i < ARRAY_SIZE(names); i++)
		if (span_is(how, names[i]))
			item->how = i;
	for (; symbols && symbols->name; symbols++) {
		if (span_is(how, symbols->name)) {
			item->how = HOW_SYMBOL;
			item->symbols = symbols;
			item->memos = xcalloc(NR_MEMOS, sizeof(*item->memos));
			return;
		}
	}
}

static void add_field(struct event_type *type, struct form_item *item)
{
	enum field_kind kind = FIELD_NUMBER;

	if (item->how == HOW_WORD || item->how == HOW_NAME || item->how == HOW_TEXT)
		kind = FIELD_STRING;
	else if (item->how == HOW_ADDRESS)
		kind = FIELD_ARRAY;
	item->offset = record_type_add(type, item->name, kind, item->how == HOW_SIGNED);
	type->fields[type->nr_fields - 1].is_pointer = item->how == HOW_POINTER;
}

void form_init(struct form *form, const struct text_pattern *pattern, char *system, char *name)
{
	struct span text = span_of(pattern->form);

	*form = (struct form){ 0 };
	record_type_init(&form->type, system, name);
	for (;;) {
		struct form_item *item = APPEND(form->items, form->nr_items);
		struct span value;

		set_literal(item, span_take(&text, '{'));
		if (!text.len)
			return;
		value = span_take(&text, '}');
		item->name = span_take(&value, ':');
		set_how(item, value, pattern->symbols);
		if (item->name.len && form->type.nr_fields <= RECORD_MAX_FIELDS)
			add_field(&form->type, item);
	}
}

void form_clear(struct form *form)
{
	for (size_t i = 0; i < form->nr_items; i++)
		free(form->items[i].memos);
	free(form->items);
	record_type_clear(&form->type);
}

/* Reads eight bytes whatever the length, which a record has room for. */
static inline bool scan_item_literal(struct span *text, const struct form_item *item)
{
	size_t len = item->literal.len;

	if (text->len < len || (load64(text->ptr, false) & item->mask) != item->start)
		return false;
	for (size_t done = sizeof(u64); done < len; done += sizeof(u64)) {
		size_t at = MIN(done, len - sizeof(u64));

		if (load64(text->ptr + at, false) != load64(item->literal.ptr + at, false))
			return false;
	}
	*text = span_from(*text, len);
	return true;
}

/* A word ends at a blank, or before that at the last place where the next literal can start. */
static inline struct span scan_word(struct span *text, struct span next)
{
	const char *blank = memchr(text->ptr, ' ', text->len);
	struct span word = { text->ptr, blank ? (size_t)(blank - text->ptr) : text->len };

	if (next.len && *next.ptr != ' ')
		while (word.len && word.ptr[--word.len] != *next.ptr)
			;
	*text = span_from(*text, word.len);
	return word;
}

static inline struct span scan_text(struct span *text, struct span next)
{
	const char *end = next.len ? memmem(text->ptr, text->len, next.ptr, next.len) : NULL;
	struct span value = { text->ptr, end ? (size_t)(end - text->ptr) : text->len };

	*text = span_from(*text, value.len);
	return value;
}

static inline bool scan_present(struct span *text, struct span sign)
{
	if (text->len < sign.len || memcmp(text->ptr, sign.ptr, sign.len) != 0)
		return false;
	*text = span_from(*text, sign.len);
	return true;
}

static inline bool recall_symbol(const struct form_item *item, struct span word, u64 *value)
{
	struct memo *memo =
		&item->memos[(word.len + (word.len ? 5 * (u8)word.ptr[word.len - 1] : 0)) %
			     NR_MEMOS];

	if (word.len && memo->len == word.len && !memcmp(memo->text, word.ptr, word.len)) {
		*value = memo->value;
		return true;
	}
	if (!value_symbol(item->symbols, word, value))
		return false;
	if (word.len <= sizeof(memo->text)) {
		memcpy(memo->text, word.ptr, word.len);
		memo->len = word.len;
		memo->value = *value;
	}
	return true;
}

static inline bool set_bytes(const struct form_item *item, struct span text, struct record *record)
{
	struct span address;

	if (unlikely(item->how == HOW_ADDRESS)) {
		if (!value_address(text, record, &address))
			return false;
		text = address;
	}
	if (item->how == HOW_NAME && text.len && is_digit(*text.ptr))
		return false;
	if (item->offset)
		record_set_bytes(record, item->offset, text);
	return true;
}

static ALWAYS_INLINE bool scan_value(const struct form_item *item, struct span *text,
				     struct record *record)
{
	u64 value = 0;
	bool fits;

	switch (item->how) {
	case HOW_SIGNED:
		fits = scan_signed(text, &value);
		break;
	case HOW_UNSIGNED:
		fits = scan_decimal(text, &value);
		break;
	case HOW_HEX:
		scan_literal(text, "0x");
		fits = scan_hex(text, &value);
		break;
	case HOW_ID:
		fits = scan_id(text, &value);
		break;
	case HOW_POINTER:
		fits = value_pointer(scan_word(text, item[1].literal), &value);
		break;
	case HOW_SYMBOL:
		fits = recall_symbol(item, scan_word(text, item[1].literal), &value);
		break;
	case HOW_PRESENT:
		value = scan_present(text, item->sign);
		fits = true;
		break;
	case HOW_OPTIONAL:
		fits = !scan_present(text, item->sign) || scan_signed(text, &value);
		break;
	case HOW_TEXT:
		return set_bytes(item, scan_text(text, item[1].literal), record);
	default:
		return set_bytes(item, scan_word(text, item[1].literal), record);
	}
	if (item->offset)
		record_set_number(record, item->offset, value);
	return fits;
}

bool form_scan(struct form *form, struct span *text, struct record *record)
{
	struct span rest = *text;

	for (const struct form_item *item = form->items; scan_item_literal(&rest, item); item++) {
		if (item->how == HOW_END) {
			*text = rest;
			return true;
		}
		if (!scan_value(item, &rest, record))
			break;
	}
	return false;
}

/* A raw number is printed as in the event's own format where that is simple, else in decimal. */
static bool pick_value(const struct form_item *item, struct span text, struct record *record)
{
	u64 value = 0;
	bool fits;

	switch (item->how) {
	case HOW_WORD:
	case HOW_NAME:
		return !memchr(text.ptr, ' ', text.len) && set_bytes(item, text, record);
	case HOW_ADDRESS:
		/* An array that happens to look like a string is printed as one. */
		if (text.len && (*text.ptr < ' ' || *text.ptr > '~'))
			text.len = 0;
		return set_bytes(item, text, record);
	case HOW_TEXT:
		return set_bytes(item, text, record);
	case HOW_ID:
		fits = scan_id(&text, &value) && !text.len;
		break;
	case HOW_POINTER:
		fits = value_pointer(text, &value);
		break;
	case HOW_SYMBOL:
		fits = value_number(text, &value) || value_symbol(item->symbols, text, &value);
		break;
	default:
		fits = value_number(text, &value);
	}
	record_set_number(record, item->offset, value);
	return fits;
}

bool form_pick(struct form *form, const struct pairs *pairs, struct record *record)
{
	for (const struct form_item *item = form->items; item->how != HOW_END; item++) {
		const struct name_value *pair = pairs_find(pairs, item->name);

		if (item->offset && (!pair || !pick_value(item, pair->value, record)))
			return false;
	}
	return true;
}

bool form_is_closed(const struct form *form, struct span text)
{
	const struct form_item *end = &form->items[form->nr_items - 1];
	struct span last = end->literal;

	/* No other decimal number starts with 0. */
	if (!last.len && form->nr_items > 1 && end[-1].how <= HOW_UNSIGNED)
		last = span_of("=0");
	return last.len && text.len >= last.len &&
	       !memcmp(text.ptr + text.len - last.len, last.ptr, last.len);
}
