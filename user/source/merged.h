/* SPDX-License-Identifier: GPL-2.0 */
/* Two live sources on one clock, as one. */
#ifndef SOURCE_MERGED_H
#define SOURCE_MERGED_H

#include "source/source.h"

/* Takes over both, also when it fails because they use the same id for different events. */
struct source *source_merge(struct source *first, struct source *second, struct error *err);

#endif
