/* SPDX-License-Identifier: GPL-2.0 */
/* Folds one machine's steps into requests and connections. Does no I/O. */
#ifndef TIMELINE_TIMELINE_H
#define TIMELINE_TIMELINE_H

#include "decode/step.h"
#include "model/sink.h"

/* Past these, the oldest request is given up as partial, and new transports go untracked. */
#define TIMELINE_MAX_REQUESTS (1U << 20)
#define TIMELINE_MAX_TRANSPORTS (1U << 16)

struct timeline_config {
	struct sink *sink;
	struct source *source; /* only for its trace_info and its task names */
	u32 input;
	u64 *last_id; /* shared by the timelines of one output */
	bool keep_events;
};

struct timeline;

struct timeline *timeline_create(const struct timeline_config *config);

/* Takes every step up to STEP_QUIET. */
void timeline_step(struct timeline *tl, const struct step *step);

/* Whether a request that is yet to be yielded has @xid. */
bool timeline_has_xid(const struct timeline *tl, s64 xid);

/* Whether one that is yet to be yielded had the XID of @req, which is being, at the same time. */
bool timeline_has_twin(const struct timeline *tl, const struct request *req);

/* Give @sink, as they stand, the requests that began from @from to @until and are surely open. */
void timeline_show_open(struct timeline *tl, s64 from, s64 until, struct sink *sink);

/* The same for those that were open across a loss, and so may have ended. */
void timeline_show_maybe_open(struct timeline *tl, s64 from, s64 until, struct sink *sink);

/* The same for the calls that are surely open. */
void timeline_show_open_calls(struct timeline *tl, s64 from, s64 until, struct sink *sink);

/* Whether TIMELINE_MAX_REQUESTS was reached. */
bool timeline_overflowed(const struct timeline *tl);

/* Yield what is still open, and free @tl. */
void timeline_finish(struct timeline *tl);

#endif
