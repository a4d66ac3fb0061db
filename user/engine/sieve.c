// SPDX-License-Identifier: GPL-2.0
#include "engine/sieve.h"

#include "util/alloc.h"
#include "util/map.h"
#include "util/span.h"

#define BATCH_EVENTS 2048
#define BATCH_BYTES (256 << 10)
#define NR_SLOTS 1024

enum role {
	ROLE_NONE,
	ROLE_BEGIN,
	ROLE_MIDDLE,
	ROLE_FREE,
	ROLE_MENTION, /* another event about its task, such as one that lists it as open */
	ROLE_SERVER, /* this host may be serving the request, and the join then needs it */
};

enum field_index {
	CLIENT,
	TASK,
	NR_KEY_FIELDS,
	STATUS = NR_KEY_FIELDS,
	FINAL,
	ATTEMPTS,
	SENT,
	RECEIVED,
	NR_FIELDS,
};

static const char *const field_names[NR_FIELDS] = {
	"client_id", "task_id", "status", "final", "attempts", "bytes_sent", "bytes_received",
};

/* What an event type is to a request. */
struct layout {
	enum role role;
	const struct field *fields[NR_FIELDS];
};

struct held {
	struct event event;
	u64 key;
	const struct held *begin; /* of its request, if that is in this batch */
	bool is_quick; /* of a begin */
};

struct sieve {
	struct sieve_config config;
	struct map layouts; /* by event type */
	/* The open requests of this batch, by key. One that loses its slot is passed on. */
	struct held *begins[NR_SLOTS];
	s64 served_at;
	size_t count;
	size_t used;
	struct held held[BATCH_EVENTS];
	u8 data[BATCH_BYTES];
};

static enum role role_of(const char *name)
{
	if (!strcmp(name, "xprt_op_begin"))
		return ROLE_BEGIN;
	if (!strcmp(name, "xprt_op_free"))
		return ROLE_FREE;
	if (!strcmp(name, "xprt_op_allocate") || !strcmp(name, "xprt_op_send") ||
	    !strcmp(name, "xprt_op_reply"))
		return ROLE_MIDDLE;
	return span_starts(span_of(name), "svc") ? ROLE_SERVER : ROLE_MENTION;
}

static const struct layout *layout_of(struct sieve *sieve, const struct event_type *type)
{
	struct layout *layout = map_get(&sieve->layouts, (uintptr_t)type);

	if (likely(layout))
		return layout;
	layout = xcalloc(1, sizeof(*layout));
	layout->role = role_of(type->name);
	for (int i = 0; i < (layout->role == ROLE_FREE ? NR_FIELDS : NR_KEY_FIELDS); i++) {
		layout->fields[i] = event_type_field(type, field_names[i]);
		if (layout->role != ROLE_SERVER &&
		    (!layout->fields[i] || layout->fields[i]->kind != FIELD_NUMBER))
			layout->role = ROLE_NONE;
	}
	map_put(&sieve->layouts, (uintptr_t)type, layout);
	return layout;
}

static void judge(struct sieve *sieve, struct held *begin, const struct layout *layout,
		  const struct event *ev)
{
	struct traffic *traffic = sieve->config.traffic;
	const struct field *const *fields = layout->fields;

	if (field_number(fields[STATUS], ev) < 0 || !field_number(fields[FINAL], ev) ||
	    field_number(fields[ATTEMPTS], ev) != 1 || begin->event.ts <= sieve->served_at ||
	    ev->ts - begin->event.ts >= sieve->config.quick_ns)
		return;
	begin->is_quick = true;
	traffic->requests++;
	traffic->sent += field_number(fields[SENT], ev);
	traffic->received += field_number(fields[RECEIVED], ev);
}

static void follow(struct sieve *sieve, struct held *held, const struct layout *layout)
{
	struct held **slot = &sieve->begins[(held->key ^ held->key >> 24) % NR_SLOTS];

	if (layout->role == ROLE_BEGIN)
		*slot = held;
	if (!*slot || (*slot)->key != held->key)
		return;
	held->begin = *slot;
	if (layout->role == ROLE_FREE)
		judge(sieve, *slot, layout, &held->event);
	if (layout->role >= ROLE_FREE)
		*slot = NULL;
}

bool sieve_add(struct sieve *sieve, const struct event *ev, s64 *client, s64 *task)
{
	const struct layout *layout;
	struct held *held;

	if (unlikely(ev->kind != EVENT_RECORD || ev->size > BATCH_BYTES)) {
		sieve_flush(sieve);
		sieve->config.pass(sieve->config.context, ev);
		return false;
	}
	if (unlikely(sieve->count == BATCH_EVENTS || sieve->used + ev->size > BATCH_BYTES))
		sieve_flush(sieve);
	held = &sieve->held[sieve->count++];
	*held = (struct held){ .event = *ev };
	held->event.data = memcpy(sieve->data + sieve->used, ev->data, ev->size);
	sieve->used += ev->size;

	layout = layout_of(sieve, ev->type);
	if (layout->role == ROLE_SERVER)
		sieve->served_at = ev->ts;
	if (layout->role == ROLE_NONE || layout->role == ROLE_SERVER)
		return false;
	*client = field_number(layout->fields[CLIENT], ev);
	*task = field_number(layout->fields[TASK], ev);
	held->key = (u64)*client << 32 ^ (u64)*task;
	follow(sieve, held, layout);
	return true;
}

void sieve_flush(struct sieve *sieve)
{
	if (!sieve->count)
		return;
	for (const struct held *held = sieve->held; held < sieve->held + sieve->count; held++)
		if (!held->begin || !held->begin->is_quick)
			sieve->config.pass(sieve->config.context, &held->event);
	memset(sieve->begins, 0, sizeof(sieve->begins));
	sieve->count = sieve->used = 0;
}

struct sieve *sieve_create(const struct sieve_config *config)
{
	struct sieve *sieve = xcalloc(1, sizeof(*sieve));

	sieve->config = *config;
	return sieve;
}

void sieve_destroy(struct sieve *sieve)
{
	if (sieve)
		map_clear(&sieve->layouts, free);
	free(sieve);
}
