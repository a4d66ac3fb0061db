// SPDX-License-Identifier: GPL-2.0
#include "decode/decode.h"

#include "decode/peer.h"
#include "decode/printed.h"
#include "util/alloc.h"
#include "util/intern.h"
#include "util/span.h"

/* No stamp of the kernel's is longer; the limit keeps arithmetic on times in range. */
#define MAX_STAMP_NS (1LL << 56)

struct bound_field {
	struct field field;
	u16 slot;
	u8 conversion;
};

/* Most fields are 32 bits in this machine's byte order, and need at most a mask. */
struct bound_word {
	u32 offset;
	u32 slot;
	s64 mask;
};

/* Most others are 64 bits wide, and are taken as they are if they lie below a limit. */
struct bound_long {
	u32 offset;
	u32 slot;
	u64 max;
};

/* The last peer that an event type named. The next one is nearly always the same. */
struct peer_memo {
	char host[48];
	char port[8];
	size_t host_len;
	size_t port_len;
	const char *peer;
};

struct binding {
	size_t nr_words;
	struct bound_word words[RULE_MAX_MAPPINGS];
	size_t nr_longs;
	struct bound_long longs[RULE_MAX_MAPPINGS];
	size_t nr_numbers; /* these come first in @fields */
	size_t nr_fields;
	struct bound_field fields[RULE_MAX_MAPPINGS];
	struct peer_memo memo;
	bool needs_more; /* than its words and longs */
	bool was_used;
	bool has_printed_task;
	struct step step; /* what the type lacks is set once, and stays */
};

static inline s64 *number_slot(struct step *step, size_t slot)
{
	return (s64 *)((char *)step + slot);
}

static inline struct span *text_slot(struct step *step, u16 slot)
{
	return (struct span *)((char *)step + slot);
}

/* The field for @mapping, if the type has it in a form that the conversion can read. */
static const struct field *usable_field(const struct event_type *type,
					const struct mapping *mapping)
{
	enum conversion how = mapping->conversion;
	const struct field *field;

	if (!mapping->field || how == AS_LITERAL || how == AS_FILTER)
		return NULL;
	field = event_type_field(type, mapping->field);
	if (how == AS_DEVICE && type->is_printed)
		return &type->fields[0];
	if (!field || how > LAST_NUMBER_CONVERSION)
		return field && field->kind != FIELD_NUMBER ? field : NULL;

	/* A printed number that has words after it is read as a string. */
	if (type->is_printed && field->kind == FIELD_STRING && how != AS_TASK_ID)
		return field;
	return field->kind == FIELD_NUMBER ? field : NULL;
}

static bool rule_applies(const struct decode_rule *rule, const struct event_type *type)
{
	for (size_t i = 0; i < RULE_MAX_MAPPINGS; i++)
		if (rule->mappings[i].required && !usable_field(type, &rule->mappings[i]))
			return false;
	return true;
}

static bool bind_word(struct binding *binding, const struct mapping *mapping,
		      const struct event_type *type, const struct field *field)
{
	enum conversion how = mapping->conversion == AS_TASK_ID ? AS_U32 : mapping->conversion;
	bool is_signed = how == AS_S32 || (how == AS_NUMBER && field->is_signed);

	if (field->size == sizeof(u64) && (how == AS_NUMBER || how == AS_OPTIONAL)) {
		binding->longs[binding->nr_longs++] =
			(struct bound_long){ field->offset, mapping->slot,
					     how == AS_NUMBER ? UINT64_MAX : MAX_STAMP_NS - 1 };
		return true;
	}
	/* A narrower field is read as a word, where the record has room for that. */
	if (field->size < sizeof(u32) && how == AS_NUMBER && !field->is_signed &&
	    !HOST_IS_BIG_ENDIAN && field->offset + sizeof(u32) <= type->min_size) {
		binding->words[binding->nr_words++] = (struct bound_word){
			field->offset, mapping->slot, BIT(8 * field->size) - 1
		};
		return true;
	}
	if (field->size != sizeof(u32) || (how != AS_NUMBER && how != AS_U32 && how != AS_S32))
		return false;
	binding->words[binding->nr_words++] = (struct bound_word){ field->offset, mapping->slot,
								   is_signed ? -1 :
									       (s64)UINT32_MAX };
	return true;
}

/* Older kernels give such an error its sign, and then a positive value counts bytes. */
static enum conversion conversion_for(const struct mapping *mapping, const struct event_type *type,
				      const struct field *field)
{
	bool has_sign = type->is_printed ? field->kind != FIELD_NUMBER : field->is_signed;

	return mapping->conversion == AS_UNSIGNED_ERROR && has_sign ? AS_ERROR :
								      mapping->conversion;
}

static void bind_fields(struct binding *binding, const struct decode_rule *rule,
			const struct event_type *type, bool numbers)
{
	for (size_t i = 0; i < RULE_MAX_MAPPINGS; i++) {
		const struct mapping *mapping = &rule->mappings[i];
		const struct field *field = usable_field(type, mapping);

		if (mapping->conversion == AS_CONSTANT)
			*number_slot(&binding->step, mapping->slot) = mapping->value;
		if (mapping->conversion == AS_LITERAL)
			*text_slot(&binding->step, mapping->slot) = span_of(mapping->field);
		if (!field || (field->kind == FIELD_NUMBER) != numbers)
			continue;
		if (type->swap || !numbers || !bind_word(binding, mapping, type, field))
			binding->fields[binding->nr_fields++] = (struct bound_field){
				*field, mapping->slot, conversion_for(mapping, type, field)
			};
	}
}

static struct binding *binding_create(const struct decode_rule *rule, const struct event_type *type)
{
	struct binding *binding = xcalloc(1, sizeof(*binding));

	binding->step.kind = rule->kind;
	binding->step.from_module = rule->flags & RULE_MODULE;
	for (size_t at = 0; at < sizeof(struct step_numbers); at += sizeof(s64))
		*number_slot(&binding->step, offsetof(struct step, n) + at) = NONE;
	bind_fields(binding, rule, type, true);
	binding->nr_numbers = binding->nr_fields;
	bind_fields(binding, rule, type, false);

	/* The vendor prints its task ids in hexadecimal, but for those of nfs4_xdr_status. */
	binding->has_printed_task = type->is_printed && event_type_field(type, "task_id") &&
				    !binding->step.from_module &&
				    strcmp(type->name, "nfs4_xdr_status") != 0;
	binding->needs_more = binding->nr_fields || binding->has_printed_task ||
			      rule->kind == STEP_BEGIN || rule->kind == STEP_LOSS;
	return binding;
}

static const struct decode_rule *choose_rule(struct decoder *decoder, const struct event_type *type)
{
	const struct decode_rule *rule;

	for (size_t i = 0; (rule = rule_at(i)); i++) {
		if (strcmp(rule->name, type->name) != 0 || !rule_applies(rule, type))
			continue;
		decoder->groups_seen |= rule->groups;
		decoder->groups_used |= rule->groups & decoder->groups;
		return rule->groups & decoder->groups ? rule : NULL;
	}
	return decoder->notes && rule_applies(&note_rule, type) ? &note_rule : NULL;
}

static void *bind(void *context, const struct event_type *type)
{
	struct decoder *decoder = context;
	const struct decode_rule *rule = choose_rule(decoder, type);
	struct binding *binding;

	if (!rule)
		return NULL;
	binding = binding_create(rule, type);
	*APPEND(decoder->bindings, decoder->nr_bindings) = binding;
	return binding;
}

struct binder decoder_binder(struct decoder *decoder)
{
	return (struct binder){ bind, decoder };
}

void decoder_clear(struct decoder *decoder)
{
	while (decoder->nr_bindings)
		free(decoder->bindings[--decoder->nr_bindings]);
	free(decoder->bindings);
	decoder->bindings = NULL;
}

static inline s64 convert_number(s64 value, const struct bound_field *bound)
{
	switch (bound->conversion) {
	case AS_TASK_ID:
		return bound->field.size == sizeof(u64) ? value & INT64_MAX : (u32)value;
	case AS_ERROR:
		return MIN((s32)value, 0);
	case AS_UNSIGNED_ERROR:
		return (s32)value > 0 ? -(s32)value : (s32)value;
	case AS_U32:
		return (u32)value;
	case AS_S32:
		return (s32)value;
	case AS_XID:
		return (u32)value ? (u32)value : NONE;
	case AS_OPTIONAL:
		return (u64)value < MAX_STAMP_NS ? value : NONE;
	case AS_MILLISECONDS:
		return (u64)value < MAX_STAMP_NS / NS_PER_MS ? value * NS_PER_MS : NONE;
	case AS_MICROSECONDS:
		return (u64)value < MAX_STAMP_NS / NS_PER_US ? value * NS_PER_US : NONE;
	default:
		return value;
	}
}

static enum wait_queue queue_by_name(struct span name)
{
	if (span_is(name, "xprt_pending"))
		return WAIT_PENDING;
	if (span_is(name, "xprt_sending"))
		return WAIT_SENDING;
	if (span_is(name, "xprt_backlog"))
		return WAIT_BACKLOG;
	if (span_is(name, "xprt_binding"))
		return WAIT_BINDING;
	if (span_is(name, "delayq"))
		return WAIT_DELAY;
	return span_after(name, "Slot table").ptr ? WAIT_SESSION : WAIT_OTHER;
}

/* Without the kernel's symbols, an action is printed as an address. */
static s64 action_is_exit(struct span action)
{
	if (span_starts(action, "call_") || span_starts(action, "rpc_"))
		return span_starts(action, "rpc_exit_task");
	return NONE;
}

static const char *recall_peer(struct peer_memo *memo, struct span host, struct span port)
{
	if (!host.len || !port.len || host.len > sizeof(memo->host) ||
	    port.len > sizeof(memo->port))
		return peer_from_text(host, port);
	if (host.len != memo->host_len || port.len != memo->port_len ||
	    memcmp(host.ptr, memo->host, host.len) != 0 ||
	    memcmp(port.ptr, memo->port, port.len) != 0) {
		memcpy(memo->host, host.ptr, host.len);
		memcpy(memo->port, port.ptr, port.len);
		memo->host_len = host.len;
		memo->port_len = port.len;
		memo->peer = peer_from_text(host, port);
	}
	return memo->peer;
}

static s64 number_in_text(struct span text, const struct bound_field *bound)
{
	s64 value;

	if (bound->conversion == AS_DEVICE)
		return printed_device(text);
	value = bound->conversion == AS_FILEID ? printed_fileid(text) : printed_number(text);
	return value == NONE ? NONE : convert_number(value, bound);
}

/* Not every event of the vendor's has its "xprt=", and "task:10" alone looks decimal. */
static void correct_task_id(struct decoder *decoder, struct binding *binding,
			    const struct event *ev)
{
	struct span line = field_string(&ev->type->fields[0], ev);
	s64 task;

	binding->was_used = true;
	decoder->has_hex_tasks |= span_has(line, " xprt=");
	task = decoder->has_hex_tasks ? printed_hex_task(line) : NONE;
	if (task != NONE)
		binding->step.n.task = task & INT64_MAX;
}

static void decode_texts(struct binding *binding, const struct event *ev)
{
	struct step *step = &binding->step;
	struct span host = { 0 };

	for (size_t i = binding->nr_numbers; i < binding->nr_fields; i++) {
		const struct bound_field *bound = &binding->fields[i];
		struct span text = field_string(&bound->field, ev);

		switch (bound->conversion) {
		case AS_QUEUE:
			step->n.queue = queue_by_name(text);
			step->queue_name = text;
			break;
		case AS_IS_EXIT:
			step->n.final = action_is_exit(text);
			break;
		case AS_AWAITS_REPLY:
			step->n.connected = span_starts(text, "call_") ?
						    !span_has(text, "connect") :
						    NONE;
			break;
		case AS_TEXT:
			*text_slot(step, bound->slot) = text;
			break;
		case AS_HOST:
			host = text;
			break;
		case AS_PORT:
			step->peer = recall_peer(&binding->memo, host, text);
			break;
		case AS_PEER:
			step->peer = span_is(text, "(null)") ? NULL : intern(text);
			break;
		case AS_SOCKADDR:
			step->peer = peer_from_sockaddr(field_bytes(&bound->field, ev),
							ev->type->swap);
			break;
		default:
			*number_slot(step, bound->slot) = number_in_text(text, bound);
		}
	}
}

/* A record can be a loss too: the module reports that its probes missed calls. */
static void note_probe_loss(struct decoder *decoder, struct source *src, struct step *step)
{
	decoder->probe_loss = (struct event){ .kind = EVENT_LOSS,
					      .cpu = -1,
					      .ts = step->ts,
					      .until = step->ts,
					      .lost = step->n.count };
	step->event = &decoder->probe_loss;
	error_set(&src->why_lost,
		  "the xprt_trace module's probes missed calls or are not attached; "
		  "run: trace-reader doctor");
}

static __attribute__((noinline)) const struct step *
decode_rest(struct decoder *decoder, struct source *src, struct binding *binding)
{
	struct step *step = &binding->step;
	const struct event *ev = step->event;

	for (size_t i = 0; i < binding->nr_numbers; i++) {
		const struct bound_field *bound = &binding->fields[i];

		*number_slot(step, bound->slot) = convert_number(field_number(&bound->field, ev),
								 bound);
	}
	if (binding->nr_fields > binding->nr_numbers)
		decode_texts(binding, ev);
	if (binding->has_printed_task && unlikely(!binding->was_used || decoder->has_hex_tasks))
		correct_task_id(decoder, binding, ev);

	if (step->kind == STEP_BEGIN && !step->from_module) {
		const char *comm = source_comm(src, ev);

		step->comm = span_of(comm ? comm : "");
	} else if (unlikely(step->kind == STEP_LOSS)) {
		note_probe_loss(decoder, src, step);
	}
	return step;
}

const struct step *decode(struct decoder *decoder, struct source *src, const struct event *ev)
{
	static const enum step_kind marker_kinds[] = {
		[EVENT_LOSS] = STEP_LOSS,
		[EVENT_QUIET] = STEP_QUIET,
		[EVENT_SLICE] = STEP_SLICE,
	};
	const u8 *data = ev->data;
	struct binding *binding;
	struct step *step;

	if (unlikely(ev->kind != EVENT_RECORD)) {
		decoder->marker.kind = marker_kinds[ev->kind];
		decoder->marker.ts = ev->ts;
		decoder->marker.event = ev;
		return &decoder->marker;
	}
	if (unlikely(ev->duplicate))
		return NULL;

	binding = ev->type->binding;
	step = &binding->step;
	step->ts = ev->ts;
	step->event = ev;
	for (const struct bound_word *at = binding->words, *end = at + binding->nr_words; at < end;
	     at++)
		*number_slot(step, at->slot) = (s32)load32(data + at->offset, false) & at->mask;
	for (const struct bound_long *at = binding->longs, *end = at + binding->nr_longs; at < end;
	     at++) {
		u64 value = load64(data + at->offset, false);

		*number_slot(step, at->slot) = value <= at->max ? (s64)value : NONE;
	}
	return binding->needs_more ? decode_rest(decoder, src, binding) : step;
}

bool source_records_end(const struct source *src, bool of_module)
{
	return source_surely_records(src, of_module ? "xprt_op_free" : "rpc_task_end");
}

bool source_records_call_end(const struct source *src)
{
	return source_surely_records(src, "xprt_app_end");
}
