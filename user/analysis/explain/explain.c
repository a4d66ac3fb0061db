// SPDX-License-Identifier: GPL-2.0
#include "analysis/finding.h"
#include "analysis/stage.h"

struct sink *explain_stage(struct sink *next)
{
	struct stage *stage = stage_create(sizeof(*stage), next);

	return &stage->sink;
}
