/* SPDX-License-Identifier: GPL-2.0 */
/* The sink behind top's screen: gathers each interval, redraws, and takes the keys. */
#ifndef CLI_TOP_SCREEN_H
#define CLI_TOP_SCREEN_H

#include "analysis/lingering.h"
#include "cli/session.h"
#include "output/top/view.h"

/* It outlasts a session: top begins a new one when it goes to rest, and when it wakes. */
struct top_screen {
	/* The caller's to set. */
	s64 interval_ns;
	bool may_rest;
	struct top_view view; /* only @has_keys */

	bool changes_mode; /* the session ended for that, and not for good */

	struct sink sink;
	struct sink open_sink; /* for the requests in flight at the end of an interval */
	struct session *session;
	struct sink *explain; /* NULL at rest */
	struct activity current;
	struct lingering lingering;
	s64 interval_start;
	s64 now;
	s64 calm_since; /* no key, no fault and nothing slow */
	bool is_live;
};

struct sink *top_screen_sink(struct top_screen *top, struct session *session);
void top_screen_clear(struct top_screen *top);

#endif
