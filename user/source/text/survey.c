// SPDX-License-Identifier: GPL-2.0
#include "source/text/survey.h"

#include "source/text/columns.h"
#include "source/text/scan.h"
#include "util/alloc.h"

#define CHUNK_SIZE (128 << 10)
#define MAX_JUDGED 256

/* Longer than any of the words that mark a loss. */
#define OVERLAP 32

enum text_times survey_times(const struct lines *lines)
{
	size_t timed = 0, logged = 0, untimed = 0, small = 0, not_rising = 0;
	struct line_cursor *cursor = xcalloc(1, sizeof(*cursor));
	struct columns columns = { .log_events = LOG_ALL_EVENTS };
	bool steps_back = false, is_wrapped = false;
	struct line line;
	s64 last = -1;

	cursor->offset = lines->offset;
	while (timed < MAX_JUDGED && lines_take(lines, cursor, &line)) {
		bool is_event = columns_parse(&columns, line.text) == LINE_EVENT;

		/* An event's name can also start the second half of a wrapped line. */
		untimed += is_event && columns.ts == NONE && !is_wrapped;
		is_wrapped = !is_event && last_char(line.text) == ':' &&
			     columns_may_start(line.text);
		logged += is_event && columns.ts != NONE && !columns.time_end;
		if (!is_event || !columns.time_end)
			continue;
		timed++;
		small += columns.origin.is_perf && columns.ts < NS_PER_S;
		not_rising += columns.ts <= last;
		steps_back |= columns.ts < last;
		last = columns.ts;
	}
	free(cursor);
	if (!timed)
		return untimed && !logged ? TIMES_NONE : TIMES_LOGGED;
	return steps_back && 2 * small > timed && 4 * not_rising > timed ? TIMES_DELTA :
									   TIMES_ABSOLUTE;
}

/* The time of one of the first whole lines of @chunk; NONE if they are no events. */
static s64 sample_time(struct span chunk)
{
	struct columns columns = { 0 };

	span_take(&chunk, '\n');
	for (int i = 0; i < 8 && chunk.len; i++)
		if (columns_parse(&columns, span_take(&chunk, '\n')) == LINE_EVENT)
			return columns.ts;
	return NONE;
}

struct text_survey survey_file(const struct input *file)
{
	char *buf = xcalloc(1, OVERLAP + CHUNK_SIZE + LINE_SLACK);
	struct text_survey survey = { 0 };
	struct input in;
	s64 last = 0;
	size_t len;

	input_reopen(&in, file);
	while ((len = input_read(&in, buf + OVERLAP, CHUNK_SIZE))) {
		struct span chunk = { buf, OVERLAP + len };
		s64 ts = sample_time(span_from(chunk, OVERLAP));

		survey.may_have_loss = survey.may_have_loss || columns_may_have_loss(chunk);
		survey.steps_back |= ts != NONE && ts < last;
		last = MAX(last, ts);
		memmove(buf, buf + MIN(len, CHUNK_SIZE), OVERLAP);
	}
	survey.size = in.position;
	survey.is_corrupt = in.fault.is_corrupt;
	input_close(&in);
	free(buf);
	return survey;
}
