/* SPDX-License-Identifier: GPL-2.0 */
/* The sinks that write statistics. docs/reference/stats.md and json.md are the contract. */
#ifndef OUTPUT_STATS_H
#define OUTPUT_STATS_H

#include "analysis/stats/stats.h"
#include "output/output.h"
#include "util/intern.h"

struct stats_sink *stats_text_output(const struct output_config *config);
struct stats_sink *stats_json_output(const struct output_config *config);
struct stats_sink *stats_csv_output(const struct output_config *config, const struct stats_by *by);

/* The members of a JSON object that give @key. */
void stats_json_key(struct out *out, const struct stats_by *by, const struct attribute_value *key);

struct stats_label {
	char text[INTERN_MAX_LEN + 1];
};

/* Field @i of @key as people read it: "-" if it is not known. It is not yet escaped. */
struct stats_label stats_label(const struct stats_by *by, const struct attribute_value *key,
			       unsigned int i);

#endif
