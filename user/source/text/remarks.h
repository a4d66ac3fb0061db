/* SPDX-License-Identifier: GPL-2.0 */
/* What the user should know about a text that was read all the same. */
#ifndef SOURCE_TEXT_REMARKS_H
#define SOURCE_TEXT_REMARKS_H

#include "util/error.h"

/* Line numbers start at 1, and 0 means none. */
struct remarks {
	u64 nr_unparsed;
	u64 first_unparsed;
	bool ends_open; /* the last line is one of those, and has no newline */
	u64 first_backwards;
	bool was_sorted;
	u64 nr_repeats;
	u64 first_late_loss;
	bool has_delta_times;
	bool has_no_times;
};

void remarks_add_unparsed(struct remarks *remarks, u64 line_number, bool is_unterminated);

/* Leaves @notice unset if there is nothing to say. */
void remarks_write(const struct remarks *remarks, const char *name, struct error *notice);

#endif
