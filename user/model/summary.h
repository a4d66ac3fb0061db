/* SPDX-License-Identifier: GPL-2.0 */
/* Lost events, and the totals of a whole trace. */
#ifndef MODEL_SUMMARY_H
#define MODEL_SUMMARY_H

#include "source/event.h"

struct loss {
	u32 input;
	s32 cpu; /* -1 if not known */
	s64 from; /* NONE if from before the trace began */
	s64 until; /* NONE if to its end */
	s64 count;
};

struct summary {
	u64 events;
	u64 requests;
	u64 connections;
	u64 partial; /* requests, as is the next */
	u64 unfinished;
	u64 losses;
	s64 lost; /* NONE unless every loss was counted */
	u64 unparsed;
	u64 unjudged; /* requests that the explain stage could not judge; 0 before that stage */
};

/* @count can be NONE. */
void summary_add_loss(struct summary *summary, s64 count);

struct loss loss_from_event(const struct event *ev);

#endif
