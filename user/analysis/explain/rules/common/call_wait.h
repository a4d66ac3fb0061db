/* SPDX-License-Identifier: GPL-2.0 */
/* For the kinds that are about a wait of an application's call, outside its requests. */
#ifndef ANALYSIS_EXPLAIN_CALL_WAIT_H
#define ANALYSIS_EXPLAIN_CALL_WAIT_H

#include "analysis/explain/rule.h"

/* The variant of their incidents is this, plus the rule's own. */
#define CALL_VARIANT 1000

/* @call lost @ns to it. The incident's detail is a copy of @call. */
void file_call_wait(const struct call_sample *call, enum kind kind, s64 variant, s64 ns);

/* @why follows "one fsync waited 3 s". The sentence is left open. */
void describe_call_wait(struct finding *f, const struct incident *inc, const char *why);

static inline bool is_about_calls(const struct incident *inc)
{
	return inc->variant >= CALL_VARIANT;
}

#endif
