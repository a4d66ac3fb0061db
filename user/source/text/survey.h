/* SPDX-License-Identifier: GPL-2.0 */
/* Quick looks at a text before it is read, which decide how it is read. */
#ifndef SOURCE_TEXT_SURVEY_H
#define SOURCE_TEXT_SURVEY_H

#include "source/text/lines.h"

enum text_times {
	TIMES_ABSOLUTE,
	TIMES_DELTA, /* each line has the time since the line before: perf script --deltatime */
	TIMES_LOGGED, /* no line is from a tracing tool, but the kernel's log may have events */
	TIMES_NONE, /* a log without the kernel's timestamps */
};

/* Judge the times by the first lines in the buffer. */
enum text_times survey_times(const struct lines *lines);

struct text_survey {
	u64 size; /* unpacked */
	bool may_have_loss;
	bool steps_back; /* as far as one line in every 128 KiB shows */
	bool is_corrupt;
};

/* Go through the whole of an input that is not a pipe. */
struct text_survey survey_file(const struct input *file);

#endif
