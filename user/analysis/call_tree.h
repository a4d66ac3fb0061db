/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Brings requests together with their call. A request ends before its call does,
 * so it is held until the call comes, within limits on memory and on time. If the
 * filters keep the call, its requests are no longer hidden.
 */
#ifndef ANALYSIS_CALL_TREE_H
#define ANALYSIS_CALL_TREE_H

#include "model/sink.h"

enum call_order {
	CALL_FIRST, /* and then its requests, as in an outline */
	CALL_LAST, /* only hidden requests are held */
};

struct sink *call_tree_stage(enum call_order order, struct sink *next);

#endif
