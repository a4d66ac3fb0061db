/* SPDX-License-Identifier: GPL-2.0 */
/* What the commands that read a trace share: its sources, its output, and when to stop. */
#ifndef CLI_SESSION_H
#define CLI_SESSION_H

#include "cli/live.h"
#include "output/output.h"

struct session {
	const struct options *options;
	const struct reader *reader;
	struct output_config output;
	struct sink *sink; /* the first stage */
	struct summary summary;
	struct live_events live;
	u64 passed; /* the filter's count */
	u64 last_id;
	int status;
	bool has_header;
	bool was_quiet;
	bool shows_progress;
	s64 progress_at;
	u32 countdown;
};

/* How a command reads one source. */
struct reader {
	/* The stages behind the filter. NULL for the plain output. */
	struct sink *(*make_sink)(struct session *session);
	struct binder (*make_binder)(struct session *session, void *context);
	/* Takes events from session_next() until it returns NULL. */
	void (*read)(struct session *session, struct source *src, void *context);
};

/* Read each file, or else the running kernel. Returns the exit status. */
int session_run(const struct options *options, const struct reader *reader, void *context);

/* The same, but @read opens and reads the files, and @reader only makes the sink. */
int session_run_together(const struct options *options, const struct reader *reader,
			 void (*read)(struct session *session));

/* @path is NULL for the running kernel. Opens the output too. NULL after session_fail(). */
struct source *session_open(struct session *session, const char *path, struct binder binder);

/* Count @src's events, and tell of its damage. */
void session_report(struct session *session, const struct source *src);
void session_fail(struct session *session, const struct error *err);

struct source *live_source_open(enum live_source kind, const struct source_config *config,
				struct error *err);

/* Say what is being traced, and until when. @job may be NULL. */
void live_announce(const struct options *options, const struct live_events *events,
		   const char *job);

/* The sink for the --format. */
struct sink *session_output(struct session *session);

/* Does what is due at intervals. False if the reading should stop. */
bool session_attend(struct session *session, struct source *src);

static inline const struct event *session_next(struct session *session, struct source *src)
{
	const struct event *ev;

	/* What a quiet spell has released must be written before the source waits again. */
	if (unlikely(session->was_quiet) && !session_attend(session, src))
		return NULL;
	ev = source_next(src);
	session->was_quiet = ev && ev->kind == EVENT_QUIET;
	if (likely(ev && --session->countdown))
		return ev;
	return session_attend(session, src) ? ev : NULL;
}

#endif
