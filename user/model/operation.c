// SPDX-License-Identifier: GPL-2.0
#include "model/operation.h"

#include "decode/peer.h"
#include "kmod/shared/names.h"
#include "util/alloc.h"
#include "util/span.h"

#define FIRST_LOG_SIZE 16

#define WORD(value, word) [value] = (word),

bool operation_is_local(const struct operation *op)
{
	return op->transport == XPRT_TRACE_TRANSPORT_LOCAL || (op->peer && peer_is_local(op->peer));
}

const char *state_name(enum operation_state state)
{
	static const char *const names[] = { "complete", "partial", "unfinished" };

	return names[state];
}

const char *transport_name(enum xprt_trace_transport transport)
{
	static const char *const names[] = { XPRT_TRACE_TRANSPORTS(WORD, WORD) };

	return transport && transport < ARRAY_SIZE(names) ? names[transport] : NULL;
}

static bool is_small(const struct logged_event *logged)
{
	return logged->event.size <= sizeof(logged->small);
}

static struct logged_event *grow_log(struct operation *op)
{
	size_t count = op->nr_logged;

	if (!count || (count >= FIRST_LOG_SIZE && !(count & (count - 1)))) {
		op->log = xrealloc(op->log, MAX(2 * count, FIRST_LOG_SIZE), sizeof(*op->log));
		for (struct logged_event *at = op->log; at < op->log + count; at++)
			if (is_small(at))
				at->event.data = at->small;
	}
	return &op->log[op->nr_logged++];
}

static void own_data(struct logged_event *logged)
{
	const struct event *ev = &logged->event;

	logged->event.data = is_small(logged) ? memcpy(logged->small, ev->data, ev->size) :
						(void *)xmemdup0(ev->data, ev->size);
}

size_t operation_own_log(struct operation *op)
{
	const struct logged_event *from = op->log;
	size_t size = op->nr_logged * sizeof(*from);

	op->log = op->nr_logged ? xrealloc(NULL, op->nr_logged, sizeof(*from)) : NULL;
	for (size_t i = 0; i < op->nr_logged; i++) {
		op->log[i] = from[i];
		own_data(&op->log[i]);
		size += is_small(&from[i]) ? 0 : from[i].event.size;
	}
	return size;
}

void operation_keep(struct operation *op, struct source *src, const struct event *ev)
{
	struct logged_event *logged;
	const char *comm;

	if (op->nr_logged == LOG_MAX_EVENTS) {
		op->nr_unlogged++;
		return;
	}
	comm = source_comm(src, ev);
	logged = grow_log(op);
	logged->event = *ev;
	own_data(logged);
	span_copy(logged->comm, sizeof(logged->comm), span_of(comm ? comm : ""));
}

void operation_drop_log(struct operation *op)
{
	if (!op->log)
		return;
	while (op->nr_logged)
		if (!is_small(&op->log[--op->nr_logged]))
			free((void *)op->log[op->nr_logged].event.data);
	free(op->log);
	op->log = NULL;
}
