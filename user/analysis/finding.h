/* SPDX-License-Identifier: GPL-2.0 */
/* The former home of both of these. New code includes them directly. */
#include "analysis/explain/explain.h"
#include "model/finding.h"

#define finding_kind_name(kind) (kind)
