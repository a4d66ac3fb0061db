/* SPDX-License-Identifier: GPL-2.0 */
/* Text made of NAME=VALUE pairs. A value runs up to the next pair, blanks included. */
#ifndef SOURCE_TEXT_PAIRS_H
#define SOURCE_TEXT_PAIRS_H

#include "source/text/line_record.h"

struct name_value {
	struct span name;
	struct span value;
};

struct pairs {
	struct name_value at[RECORD_MAX_FIELDS];
	size_t count;
};

bool starts_with_pair(struct span text);

/* False unless @text is all pairs, with no name twice and no more than fit. */
bool pairs_split(struct pairs *pairs, struct span text);
const struct name_value *pairs_find(const struct pairs *pairs, struct span name);

#endif
