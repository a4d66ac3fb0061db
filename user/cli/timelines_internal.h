/* SPDX-License-Identifier: GPL-2.0 */
/* What reading one input and reading several share. */
#ifndef CLI_TIMELINES_INTERNAL_H
#define CLI_TIMELINES_INTERNAL_H

#include "analysis/join/join.h"
#include "cli/session.h"
#include "decode/decode.h"

/* Sets up @context, a struct decoder, for the groups that the options ask for. */
struct binder timelines_binder(struct session *session, void *context);
struct join_config timelines_config(struct session *session);

/* Mark @src as damaged if it had more requests open than the timeline can hold. */
void timelines_check_limit(const struct join_input *input, struct source *src);

/* Say why @src gave no output. It had @found operations. */
void timelines_explain_emptiness(const struct session *session, const struct source *src,
				 const struct decoder *decoder, u64 found);

void timelines_read_several(struct session *session);

#endif
