/* SPDX-License-Identifier: GPL-2.0 */
/* A stream of events, from a capture or from the running kernel. */
#ifndef SOURCE_SOURCE_H
#define SOURCE_SOURCE_H

#include "source/format.h"
#include "util/error.h"

#define SOURCE_MAX_CPUS 8192
#define TRACE_MAX_MOUNTS 64

struct trace_info {
	char clock[32]; /* empty if not known */
	char kernel[128]; /* the release; empty if not known */
	bool timed; /* timestamps count nanoseconds */
	bool live;
	s64 base_ns; /* the first event's time; set by the first source_next() */
	char host[65]; /* empty if not known */
	bool has_wall;
	s64 wall_offset_ns; /* added to a timestamp, it gives the time since the Unix epoch */
	const char
		*mounts[TRACE_MAX_MOUNTS]; /* NFS mounts, as "EXPORT on DIR (OPTIONS)"; interned */
	size_t nr_mounts;
};

/* One kind of event for a live source to enable. */
struct event_name {
	const char *system;
	const char *name;
	bool reports_state; /* it fires for what exists when it is enabled */
	bool is_stand_in; /* a stock event that the module's events make needless */
	const char *filter; /* for the kernel to apply; may be NULL */
};

/* How to read an event's fields back from its printed form. */
struct text_pattern;

struct source_config {
	struct binder binder;
	const char *formats; /* format files for a capture that lacks its own */
	const struct text_pattern *text_patterns;
	/* live sources */
	const struct event_name *events;
	size_t nr_events;
	size_t buffer_kb; /* per CPU; 0 for the default */
	size_t growth_kb; /* ftrace: how much the buffers of busy CPUs may grow, together */
	s64 poll_ns; /* 0 for the default, which suits someone who is watching */
};

/* Text files of the traced machine that printing events may need. */
enum source_table {
	SOURCE_KALLSYMS,
	SOURCE_PRINTK_FORMATS,
};

struct source;

struct source_ops {
	/*
	 * The next event, or NULL at the end. Timestamps do not decrease, except
	 * where the traced machine's clock did. The last event is an EVENT_QUIET
	 * at the trace's end. A live source yields one after each poll too.
	 */
	const struct event *(*next)(struct source *src);
	/* The name of the task behind the event just yielded; NULL if not known. */
	const char *(*comm)(struct source *src, const struct event *ev);
	/* A table, for the caller to free; NULL if there is none. May be NULL. */
	char *(*table)(struct source *src, enum source_table which);
	/* Live sources: stop tracing, so that next() drains what is left and ends. */
	void (*stop)(struct source *src);
	/* Before the first next(): requests that take at most @ns need no events. May be NULL. */
	void (*discard_faster)(struct source *src, s64 ns);
	void (*close)(struct source *src);
};

struct source {
	const struct source_ops *ops;
	const char *name; /* for messages */
	struct trace_info info;
	const struct format_table *formats; /* the enabled events, where they are known */
	u64 events; /* records read, bound or not */
	u64 requests_discarded; /* after discard_faster(); @events has their records */
	u64 unparsed; /* records or lines that could not be understood */
	u64 bytes_done;
	u64 bytes_total; /* 0 if not known */
	struct error damage; /* set if the input was not whole; reading goes on */
	struct error notice; /* something the user should know, which is no failure */
	const char *why_empty; /* why it has no events, if its reader knows */
	struct error why_lost; /* cause and remedy of live losses; unset for a full buffer */
};

/* One capture, of any kind. source/files.h also reads archives and mail. */
struct source *source_open_file(const char *path, const struct source_config *config,
				struct error *err);

/* Whether @path is a trace.dat or a perf.data. */
bool source_is_binary_capture(const char *path);

/* Whether it is anything that can be read. Every archive and mail counts. */
bool source_is_capture(const char *path);

struct source *source_open_ftrace(const struct source_config *config, struct error *err);
struct source *source_open_perf(const struct source_config *config, struct error *err);

static inline const struct event *source_next(struct source *src)
{
	return src->ops->next(src);
}

static inline const char *source_comm(struct source *src, const struct event *ev)
{
	return src->ops->comm(src, ev);
}

static inline void source_close(struct source *src)
{
	src->ops->close(src);
}

/* True only if it is certain that the event was enabled: live, and in this program's recordings. */
static inline bool source_surely_records(const struct source *src, const char *event_name)
{
	return src->formats && format_table_has(src->formats, event_name);
}

/* Note damage at a file offset. Only the first place is reported. */
void source_damaged(struct source *src, u64 offset, const char *format, ...) PRINTF(3, 4);

/* Name the trace clock, and work out whether it counts nanoseconds. */
void trace_info_set_clock(struct trace_info *info, struct span name);

#endif
