// SPDX-License-Identifier: GPL-2.0
#include "output/text/print_plan.h"

#include "output/out.h"
#include "output/text/print_split.h"
#include "util/alloc.h"
#include "util/span.h"

#define MAX_INPUTS 4
#define MAX_ARGS 64
#define NR_CACHED 512
#define MAX_KEY 512
#define MAX_WIDTH 24

/* Short texts are copied in blocks of this size, and are stored with room for that. */
#define BLOCK 32

enum piece_kind {
	PIECE_NONE, /* only a literal */
	PIECE_DECIMAL,
	PIECE_HEX,
	PIECE_POINTER,
	PIECE_STRING,
	PIECE_CACHED,
};

struct cached_text {
	u64 hash;
	size_t key_len; /* 0 if @hash is the key itself */
	size_t len;
	char bytes[]; /* the text, and then the key */
};

/* A literal, and the conversion that follows it. */
struct piece {
	char *literal; /* a copy, with room for a block */
	enum piece_kind kind;
	u8 width; /* filled with zeros */
	u64 max; /* a number above it is negative or cut, and is left to the library */
	const struct field *inputs[MAX_INPUTS];
	size_t nr_inputs; /* above MAX_INPUTS if the text can depend on any byte of the record */
	struct conversion_text text;
	struct tep_event *format; /* that prints this piece alone; made when it is first needed */
	struct cached_text **cache;
};

struct print_plan {
	struct print_library *library;
	char *file;
	struct span fields; /* in @file */
	struct piece *pieces;
	size_t nr_pieces;
};

static void add_input(struct piece *piece, const struct event_type *type, const char *name)
{
	const struct field *field = name ? event_type_field(type, name) : NULL;

	for (size_t i = 0; i < MIN(piece->nr_inputs, MAX_INPUTS); i++)
		if (piece->inputs[i] == field)
			return;
	if (field && piece->nr_inputs < MAX_INPUTS)
		piece->inputs[piece->nr_inputs++] = field;
	else
		piece->nr_inputs = MAX_INPUTS + 1;
}

/* Note the field that @arg reads, and name the arguments within it. */
static void follow(struct piece *piece, const struct event_type *type,
		   const struct tep_print_arg *arg, const struct tep_print_arg *within[2])
{
	switch (arg->type) {
	case TEP_PRINT_NULL:
	case TEP_PRINT_ATOM:
		break;
	case TEP_PRINT_FIELD:
		add_input(piece, type, arg->field.name);
		break;
	case TEP_PRINT_STRING:
		add_input(piece, type, arg->string.string);
		break;
	case TEP_PRINT_DYNAMIC_ARRAY:
	case TEP_PRINT_DYNAMIC_ARRAY_LEN:
		add_input(piece, type, arg->dynarray.field ? arg->dynarray.field->name : NULL);
		break;
	case TEP_PRINT_OP:
		within[0] = arg->op.left;
		within[1] = arg->op.right;
		break;
	case TEP_PRINT_TYPE:
		within[0] = arg->typecast.item;
		break;
	case TEP_PRINT_FLAGS:
		within[0] = arg->flags.field;
		break;
	case TEP_PRINT_SYMBOL:
		within[0] = arg->symbol.field;
		break;
	case TEP_PRINT_HEX:
	case TEP_PRINT_HEX_STR:
		within[0] = arg->hex.field;
		within[1] = arg->hex.size;
		break;
	default:
		add_input(piece, type, NULL);
	}
}

static void find_inputs(struct piece *piece, const struct event_type *type,
			const struct tep_print_arg *top)
{
	const struct tep_print_arg *todo[MAX_ARGS + 2] = { top };

	for (size_t count = 1; count;) {
		const struct tep_print_arg *arg = todo[--count];

		if (!arg)
			continue;
		if (count >= MAX_ARGS) {
			add_input(piece, type, NULL);
			return;
		}
		todo[count] = todo[count + 1] = NULL;
		follow(piece, type, arg, &todo[count]);
		count += 2;
	}
}

/* A field, or a field cast to 64 bits. */
static bool is_bare_field(const struct tep_print_arg *arg)
{
	if (arg->type == TEP_PRINT_TYPE && arg->typecast.item &&
	    span_has(span_of(arg->typecast.type), "long long"))
		arg = arg->typecast.item;
	return arg->type == TEP_PRINT_FIELD;
}

/* "%d", "%08x", "%llu" and the like. */
static enum piece_kind plan_number(struct piece *piece, const struct event_type *type)
{
	const struct field *field = piece->inputs[0];
	char *end = (char *)piece->text.conversion.ptr + 1;
	long width = *end == '0' ? strtol(end, &end, 10) : 0;
	size_t longs = strspn(end, "lz");
	bool is_wide = longs > 1 || (longs && MIN(type->long_size, sizeof(long)) == sizeof(u64));

	end += longs;
	if (!strchr("diux", *end) || width > MAX_WIDTH)
		return PIECE_CACHED;
	piece->width = width;
	piece->max = MIN(UINT64_MAX >> (!is_wide * 32 + (*end == 'd' || *end == 'i')),
			 UINT64_MAX >> (64 - 8 * field->size + field->is_signed));
	return *end == 'x' ? PIECE_HEX : PIECE_DECIMAL;
}

static enum piece_kind plan_piece(struct piece *piece, const struct event_type *type,
				  const struct tep_print_arg *arg)
{
	find_inputs(piece, type, arg);
	if (piece->nr_inputs != 1)
		return PIECE_CACHED;
	if (arg->type == TEP_PRINT_STRING && span_is(piece->text.conversion, "%s"))
		return PIECE_STRING;
	if (piece->inputs[0]->kind != FIELD_NUMBER || !is_bare_field(arg))
		return PIECE_CACHED;
	if (!span_is(piece->text.conversion, "%p"))
		return plan_number(piece, type);
	piece->max = UINTPTR_MAX;
	return PIECE_POINTER;
}

static bool add_pieces(struct print_plan *plan, const struct tep_event *format,
		       const struct event_type *type)
{
	const struct tep_print_arg *arg = format->print_fmt.args;
	struct conversion_text text;
	struct print_split split;

	if (format->flags || !print_split_start(&split, plan->file, format->print_fmt.format))
		return false;
	plan->fields = split.fields;
	for (; print_split_next(&split, &text) && !arg == !text.conversion.len; arg = arg->next) {
		struct piece *piece = APPEND(plan->pieces, plan->nr_pieces);

		piece->text = text;
		piece->literal = xcalloc(text.literal.len + BLOCK, 1);
		memcpy(piece->literal, text.literal.ptr, text.literal.len);
		if (!arg)
			return true;
		piece->kind = plan_piece(piece, type, arg);
	}
	return false;
}

struct print_plan *print_plan_create(struct print_library *library, struct tep_event *format,
				     char *file, const struct event_type *type)
{
	struct print_plan *plan = xcalloc(1, sizeof(*plan));

	plan->library = library;
	plan->file = file;
	if (add_pieces(plan, format, type))
		return plan;

	/* Then the whole event is one piece. */
	while (plan->nr_pieces)
		free(plan->pieces[--plan->nr_pieces].literal);
	*APPEND(plan->pieces, plan->nr_pieces) = (struct piece){
		.literal = xcalloc(BLOCK, 1),
		.kind = PIECE_CACHED,
		.nr_inputs = MAX_INPUTS + 1,
		.format = format,
	};
	return plan;
}

void print_plan_destroy(struct print_plan *plan)
{
	for (struct piece *piece = plan->pieces; piece < plan->pieces + plan->nr_pieces; piece++) {
		for (size_t i = 0; piece->cache && i < NR_CACHED; i++)
			free(piece->cache[i]);
		free(piece->cache);
		free(piece->literal);
	}
	free(plan->pieces);
	free(plan->file);
	free(plan);
}

/* Reads and writes up to BLOCK bytes more than @len. */
static inline char *put_blocks(char *to, const char *text, size_t len)
{
	memcpy(to, text, BLOCK);
	for (size_t done = BLOCK; done < len; done += BLOCK)
		memcpy(to + done, text + done, BLOCK);
	return to + len;
}

static inline char *put_hex(char *to, u64 value, size_t width)
{
	size_t len = MAX((size_t)(67 - __builtin_clzll(value | 1)) / 4, width);

	for (size_t i = len; i--; value >>= 4)
		to[i] = "0123456789abcdef"[value & 0xf];
	return to + len;
}

static inline char *put_decimal(char *to, u64 value, size_t width)
{
	size_t len = put_unsigned(to, value) - to;

	if (likely(len >= width))
		return to + len;
	memmove(to + width - len, to, len);
	memset(to, '0', width - len);
	return to + width;
}

static struct span ask_library(struct print_plan *plan, struct piece *piece, const struct event *ev)
{
	struct print_library *library = plan->library;

	if (!piece->format && piece->text.conversion.len)
		piece->format = library->parse(library, plan->fields, piece->text.conversion,
					       piece->text.arg);
	piece->text.conversion.len = 0;
	return piece->format ? library->print(library, piece->format, ev) : (struct span){ 0 };
}

/* The bytes that the piece's text depends on; a NULL ptr if they do not fit into @room. */
static struct span gather_key(const struct piece *piece, const struct event *ev, char *room)
{
	char *to = room;

	if (piece->nr_inputs > MAX_INPUTS)
		return (struct span){ ev->size <= MAX_KEY ? (const char *)ev->data : NULL,
				      ev->size };
	*to++ = 0;
	for (size_t i = 0; i < piece->nr_inputs; i++) {
		struct span bytes = field_bytes(piece->inputs[i], ev);

		if (!bytes.ptr || bytes.len > UINT8_MAX ||
		    bytes.len >= (size_t)(room + MAX_KEY - to))
			return (struct span){ 0 };
		*to++ = (char)bytes.len;
		to = put_bytes(to, bytes.ptr, bytes.len);
	}
	return (struct span){ room, to - room };
}

static inline struct cached_text **slot_of(const struct piece *piece, u64 hash)
{
	return &piece->cache[(hash * 0x9e3779b97f4a7c15ULL >> 40) % NR_CACHED];
}

static __attribute__((noinline)) const struct cached_text *fill_slot(struct print_plan *plan,
								     struct piece *piece,
								     const struct event *ev,
								     u64 hash, struct span key)
{
	struct span text = ask_library(plan, piece, ev);
	struct cached_text **slot = slot_of(piece, hash);

	if (!text.ptr || text.len > PLAN_MAX_TEXT / 2)
		return NULL;
	free(*slot);
	*slot = xcalloc(1, sizeof(**slot) + text.len + key.len + BLOCK);
	**slot = (struct cached_text){ hash, key.len, text.len };
	memcpy(put_bytes((*slot)->bytes, text.ptr, text.len), key.ptr, key.len);
	return *slot;
}

static inline const struct cached_text *look_up(struct print_plan *plan, struct piece *piece,
						const struct event *ev)
{
	const struct cached_text *found;
	struct span key = { "", 0 };
	char room[MAX_KEY];
	u64 hash;

	if (unlikely(!piece->cache))
		piece->cache = xcalloc(NR_CACHED, sizeof(struct cached_text *));
	if (likely(piece->nr_inputs == 1 && piece->inputs[0]->kind == FIELD_NUMBER)) {
		hash = field_number(piece->inputs[0], ev);
	} else {
		key = gather_key(piece, ev, room);
		if (!key.ptr)
			return NULL;
		hash = span_hash(key);
	}
	found = *slot_of(piece, hash);
	if (likely(found && found->hash == hash && found->key_len == key.len &&
		   (!key.len || !memcmp(found->bytes + found->len, key.ptr, key.len))))
		return found;
	return fill_slot(plan, piece, ev, hash, key);
}

/* NULL if it takes more than half of PLAN_MAX_TEXT. */
static inline char *put_piece(struct print_plan *plan, struct piece *piece, const struct event *ev,
			      char *to)
{
	const struct field *field = piece->inputs[0];
	const struct cached_text *cached;

	if (piece->kind <= PIECE_POINTER) {
		u64 value = load_unsigned(ev->data + field->offset, field->size, ev->type->swap);

		if (piece->kind == PIECE_DECIMAL && likely(value <= piece->max))
			return put_decimal(to, value, piece->width);
		if (piece->kind == PIECE_HEX && likely(value <= piece->max))
			return put_hex(to, value, piece->width);
		if (piece->kind == PIECE_POINTER && value && value <= piece->max)
			return put_hex(put_literal(to, "0x"), value, 0);
	} else if (piece->kind == PIECE_STRING) {
		struct span bytes = field_bytes(field, ev);
		size_t len = bytes.len ? strnlen(bytes.ptr, bytes.len) : 0;

		return len < MIN(bytes.len, PLAN_MAX_TEXT / 2) ? put_bytes(to, bytes.ptr, len) :
								 NULL;
	}
	cached = look_up(plan, piece, ev);
	return cached ? put_blocks(to, cached->bytes, cached->len) : NULL;
}

char *print_plan_run(struct print_plan *plan, const struct event *ev, char *to)
{
	const char *limit = to + PLAN_MAX_TEXT / 2 - BLOCK;

	for (struct piece *piece = plan->pieces; to && piece < plan->pieces + plan->nr_pieces;
	     piece++) {
		if (unlikely(limit - to < (ptrdiff_t)piece->text.literal.len))
			return NULL;
		to = put_blocks(to, piece->literal, piece->text.literal.len);
		if (piece->kind != PIECE_NONE)
			to = put_piece(plan, piece, ev, to);
	}
	return to;
}
