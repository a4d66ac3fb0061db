/* SPDX-License-Identifier: GPL-2.0 */
/* A comparison of two captures, in each format. */
#ifndef OUTPUT_DIFF_DIFF_OUTPUT_H
#define OUTPUT_DIFF_DIFF_OUTPUT_H

#include "analysis/diff/diff.h"
#include "output/output.h"
#include "util/units.h"

void diff_write_text(const struct output_config *config, const struct diff *diff);
void diff_write_json(const struct output_config *config, const struct diff *diff);
void diff_write_html(const struct output_config *config, const struct diff *diff);

/* words.c: what text and HTML share. None of it is escaped yet. */
struct change_words {
	char what[256];
	char measure[48];
	struct short_text before;
	struct short_text after;
	struct short_text ratio;
};

struct phrase {
	char text[512];
};

struct change_words change_words(const struct change *change);
struct phrase side_words(const struct diff_side *side);
struct phrase mount_change_words(const struct mount_change *change);

/* "new", "gone" or "both". */
const char *finding_change_word(const struct finding_change *change);

/* Why the comparison may mislead; NULL after the last reason. */
const char *diff_caveat(const struct diff *diff, unsigned int i);

#endif
