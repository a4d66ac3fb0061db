/* SPDX-License-Identifier: GPL-2.0 */
/* What reading one input and reading several share. */
#ifndef CLI_TIMELINES_INTERNAL_H
#define CLI_TIMELINES_INTERNAL_H

#include "cli/pipeline.h"
#include "cli/session.h"

/* Sets up @context, a struct decoder, for the groups that the options ask for. */
struct binder timelines_binder(struct session *session, void *context);
struct join_config timelines_config(struct session *session);

/* Say why @src gave no output. It had @found operations. */
void timelines_explain_emptiness(const struct session *session, const struct source *src,
				 const struct decoder *decoder, u64 found);

void timelines_read_several(struct session *session);

#endif
