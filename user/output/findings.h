/* SPDX-License-Identifier: GPL-2.0 */
/* The outputs of explain: findings and a summary, but no operations. */
#ifndef OUTPUT_FINDINGS_H
#define OUTPUT_FINDINGS_H

#include "analysis/finding.h"
#include "output/output.h"

/* Each sets *@overview to the place that it reads when the summary comes. */
struct sink *findings_text_output(const struct output_config *config, struct overview **overview);
struct sink *findings_json_output(const struct output_config *config, struct overview **overview);

/* One line of JSON. Times count from @info's base. */
void finding_as_json(struct out *out, const struct finding *f, const struct trace_info *info);

/* A few wrapped paragraphs, indented by the finding's depth. */
void finding_as_text(const struct output_config *config, const struct finding *f, bool timed);

#endif
