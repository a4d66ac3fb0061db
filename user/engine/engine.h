/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reads sources and wires the stages: source, decoder, timelines, join, filter,
 * and then the caller's sink. It prints nothing; the caller hears through its ops.
 */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "analysis/filter.h"
#include "engine/sieve.h"
#include "engine/stages.h"
#include "source/files.h"

struct engine;

/* One source while it is being read. */
struct reading {
	struct engine *engine; /* NULL if its events only go to @tap */
	struct source *source;
	struct decoder decoder;
	struct stages stages;
	/* If set, it gets each event in the decoder's place, and may call reading_decode(). */
	void (*tap)(struct reading *reading, const struct event *ev);
	struct sieve *sieve; /* NULL unless quick requests are only counted, in @sifted */
	struct traffic sifted;
	const struct event *next; /* read, and not yet passed on; NULL at the end */
	u32 events_until_check;
	bool was_quiet;

	/* For engine_ops.finished. */
	u64 found; /* operations, before the filter */
	bool showed_nothing; /* it was expected to give output, and gave none */
};

/* Only make_sink is required. */
struct engine_ops {
	/* Called once a source has opened, so that a mistyped input leaves the output alone. */
	struct sink *(*make_sink)(struct engine *engine, struct error *err);
	/* Called every few thousand events, and when the source is quiet. False ends the reading.
	 */
	bool (*attend)(struct engine *engine, struct source *src, bool is_quiet);
	/* A source has been read to its end, and is about to close. */
	void (*finished)(struct engine *engine, const struct reading *reading);
	/* An input could not be read. The others still are. */
	void (*failed)(struct engine *engine, const struct error *err);
	/* Something that the user should know, and that is no failure. */
	void (*notice)(struct engine *engine, const struct error *what);
};

struct engine {
	/* The caller fills these, and zeroes the rest. */
	const struct engine_ops *ops;
	const struct filter *filter; /* may be NULL */
	unsigned int groups; /* the events to decode; 0 for all */
	bool keep_events; /* in each operation's log */
	bool lists_events; /* and makes no timelines */
	const char *formats; /* format files for a capture that lacks its own */
	struct source_files files; /* the inputs; none for the running kernel */

	struct reading *alone; /* the source that is being read by itself, if any */
	struct sink *sink; /* the first stage after the join */
	struct summary summary;
	u64 passed; /* the filter's count */
	s64 unwanted_below; /* a quicker request need not be made; or NONE */
	u64 last_id;
	bool has_header;
	bool is_stopped; /* by attend */
};

/* Prepares @reading. The source must be opened with the binder that this returns. */
struct binder reading_init(struct reading *reading, struct engine *engine);

/*
 * Give @reading its source: @src, or the capture in @file. After a failure, which
 * has gone to engine_ops.failed, they return false and @reading is closed.
 */
bool reading_use(struct reading *reading, struct source *src);
bool reading_open_file(struct reading *reading, struct source_file *file, struct binder binder);

/* Read the first event into @reading->next. */
void reading_begin(struct reading *reading);

/* The read loop: pass on the events up to the time @until. */
void reading_advance(struct reading *reading, s64 until);

/* Both of those, to the source's end. */
void reading_drain(struct reading *reading);

/* Pass @ev through the decoder to the timelines. Returns its step, if it has one. */
const struct step *reading_decode(struct reading *reading, const struct event *ev);

/* Give @sink the requests and calls that began from @from to @until and are surely open. */
void reading_show_open(struct reading *reading, s64 from, s64 until, struct sink *sink);

/* Add the source's counts to the summary, and call engine_ops.finished. */
void reading_report(struct reading *reading);
void reading_close(struct reading *reading);

/*
 * Turn all of one source into operations, or pass on its events as they are.
 * @groups is the most that it can have. Both report and close @reading.
 */
void reading_run_timelines(struct reading *reading, unsigned int groups);
void reading_run_events(struct reading *reading);

/* Turn the inputs into operations. Several are joined where they belong together. */
void engine_read_inputs(struct engine *engine);

/* Give @sink the requests and calls that are open in a live source now, and pass the filter. */
void engine_show_open(struct engine *engine, struct sink *sink);

/* Send the header now, if it has not been sent. Otherwise it goes with the first event. */
void engine_send_header(struct engine *engine, const struct trace_info *info);
void engine_fail(struct engine *engine, const struct error *err);
void engine_notify(struct engine *engine, const struct error *what);

/* Send the summary, destroy the sinks, and forget the inputs. */
void engine_finish(struct engine *engine);

#endif
