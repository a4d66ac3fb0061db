// SPDX-License-Identifier: GPL-2.0
/*
 * Yields listed events among a live source's own. It replaces the source's ops only
 * for as long as it has something to add, so a host with nothing open pays nothing.
 */
#include "source/listing/listing.h"
#include "source/listing/look.h"
#include "util/alloc.h"

/* A thread that wakes within this time was only busy. */
#define MIN_SLEEP_NS (100 * NS_PER_MS)
#define CHECK_INTERVAL_NS NS_PER_S
#define PORT_INTERVAL_NS (NS_PER_S / 2)

struct interposer {
	struct source_ops ops;
	const struct source_ops *own;
	struct look look;
	bool threads_are_shown;
	s64 check_at;
	struct port_counters ports;
	s64 check_ports_at;

	const struct event *held; /* the source's event that @due precede */
	struct listed_set due;
	size_t nr_yielded;
	s64 due_ts;
	struct event event;
};

static struct interposer *to_interposer(const struct source *src)
{
	return container_of(src->ops, struct interposer, ops);
}

static void remove_interposer(struct source *src)
{
	struct interposer *self = to_interposer(src);

	src->ops = self->own;
	free(self->look.open.at);
	free(self->look.threads.at);
	free(self->due.at);
	ports_close(&self->ports);
	free(self);
}

/* No event says when a sleeping thread wakes, but its count of context switches does. */
static void check_threads(struct interposer *self, s64 ts)
{
	struct listed_set *threads = &self->look.threads;
	size_t kept = 0;

	for (struct listed *at = threads->at; at < threads->at + threads->count; at++) {
		bool sleeps = thread_switches(at->thread.tgid, at->pid) == at->thread.switches;

		at->thread.age_ns = ts - self->look.threads_ts;
		if (sleeps && !self->threads_are_shown)
			*APPEND(self->due.at, self->due.count) = *at;
		if (!sleeps && self->threads_are_shown)
			*APPEND(self->due.at, self->due.count) = (struct listed){
				.type = LISTED_WAKE, .pid = at->pid, .wake.tgid = at->thread.tgid
			};
		if (sleeps)
			threads->at[kept++] = *at;
	}
	threads->count = kept;
	self->threads_are_shown = true;
	self->check_at = ts + CHECK_INTERVAL_NS;
}

/* Fill @self->due with what comes before @ev. */
static void find_due(struct interposer *self, const struct event *ev)
{
	self->nr_yielded = self->due.count = 0;
	if (self->look.open.count && ev->ts >= self->look.ts) {
		free(self->due.at);
		self->due = self->look.open;
		self->look.open = (struct listed_set){ 0 };
		self->due_ts = self->look.ts;
	} else if (ev->kind == EVENT_QUIET && self->look.threads.count &&
		   ev->ts >= self->check_at) {
		check_threads(self, ev->ts);
		self->due_ts = ev->ts;
	} else if (ev->kind == EVENT_QUIET && ev->ts >= self->check_ports_at) {
		ports_check(&self->ports, &self->due);
		self->check_ports_at = ev->ts + PORT_INTERVAL_NS;
		self->due_ts = ev->ts;
	}
}

static const struct event *next_listed(struct source *src)
{
	struct interposer *self = to_interposer(src);
	const struct event *ev = self->held ? self->held : self->own->next(src);

	while (ev) {
		if (self->nr_yielded == self->due.count)
			find_due(self, ev);
		if (!self->due.count)
			break;
		self->held = ev;
		self->event = listed_event((struct format_table *)src->formats,
					   &self->due.at[self->nr_yielded++], self->due_ts);
		if (self->event.type) {
			src->events++;
			return &self->event;
		}
	}
	self->held = NULL;
	if (!self->look.open.count && !self->look.threads.count && !self->ports.count)
		remove_interposer(src);
	return ev;
}

static const char *listed_comm(struct source *src, const struct event *ev)
{
	struct interposer *self = to_interposer(src);

	if (ev != &self->event)
		return self->own->comm(src, ev);
	if (!event_type_field(ev->type, "comm"))
		return NULL;
	return ((const struct listed *)ev->data)->thread.comm;
}

/* The last look at the threads is at the trace's end, however soon that is. */
static void listed_stop(struct source *src)
{
	struct interposer *self = to_interposer(src);

	if (self->threads_are_shown)
		self->check_at = 0;
	self->own->stop(src);
}

static void listed_close(struct source *src)
{
	remove_interposer(src);
	source_close(src);
}

static void add_formats(struct format_table *formats, unsigned int what)
{
	if (what & LIST_TASKS)
		listed_add_format(formats, LISTED_TASK);
	if (what & LIST_THREADS) {
		listed_add_format(formats, LISTED_THREAD);
		listed_add_format(formats, LISTED_WAKE);
	}
	if (what & LIST_CALLS)
		listed_add_format(formats, LISTED_CALL);
	if (what & LIST_PORTS)
		listed_add_format(formats, LISTED_PORT);
}

void source_list_open(struct source *live, unsigned int what)
{
	struct interposer *self = xcalloc(1, sizeof(*self));

	if (live->ops->next == next_listed)
		remove_interposer(live);
	add_formats((struct format_table *)live->formats, what);
	look_at_kernel(&self->look, what, live->info.base_ns);
	self->check_at = self->look.threads_ts + MIN_SLEEP_NS;
	if (what & LIST_PORTS)
		ports_open(&self->ports);
	self->own = live->ops;
	self->ops = *live->ops;
	self->ops.next = next_listed;
	self->ops.comm = listed_comm;
	self->ops.stop = listed_stop;
	self->ops.close = listed_close;
	live->ops = &self->ops;
}
