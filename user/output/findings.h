/* SPDX-License-Identifier: GPL-2.0 */
/* The outputs of explain: findings and a summary, but no operations. */
#ifndef OUTPUT_FINDINGS_H
#define OUTPUT_FINDINGS_H

#include "analysis/explain/explain.h"
#include "output/output.h"

/* Each sets *@overview to the place that it reads when the summary comes. */
struct sink *findings_text_output(const struct output_config *config, struct overview **overview);
struct sink *findings_json_output(const struct output_config *config, struct overview **overview);

#endif
