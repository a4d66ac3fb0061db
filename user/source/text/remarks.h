/* SPDX-License-Identifier: GPL-2.0 */
/* What the user should know about a text that was read all the same. */
#ifndef SOURCE_TEXT_REMARKS_H
#define SOURCE_TEXT_REMARKS_H

#include "util/error.h"

/* Line numbers start at 1, and 0 means none. */
struct remarks {
	u64 nr_unparsed;
	u64 first_unparsed;
	bool ends_open; /* the last of those is the last line, and has no newline */
	u64 first_backwards;
	u64 first_late_loss;
};

/* Leaves @notice unset if there is nothing to say. */
void remarks_write(const struct remarks *remarks, const char *name, struct error *notice);

#endif
