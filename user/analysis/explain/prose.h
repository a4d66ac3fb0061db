/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a finding's sentences and evidence. A phrase lives until the end of its statement. */
#ifndef ANALYSIS_EXPLAIN_PROSE_H
#define ANALYSIS_EXPLAIN_PROSE_H

#include "analysis/explain/incident.h"
#include "decode/codes.h"
#include "util/units.h"

struct phrase {
	char text[256];
};

/* Add to the summary, or the next step. A sentence gets its capital and the space before it. */
void say(struct finding *f, const char *format, ...) PRINTF(2, 3);
void advise(struct finding *f, const char *format, ...) PRINTF(2, 3);

/* The next step is to capture more. None quotes the trace, so the command is safe to paste. */
void advise_server_capture(struct finding *f);
void advise_capture(struct finding *f, const char *why, const char *groups);

/* For a close, which may not come again for days. */
void advise_flight_recorder(struct finding *f, const char *why, const char *groups);

/* The stock events for @peer's transport. A client that uses sockets may have no rdma group. */
const char *stock_groups(const struct peer *peer);

void cite_number(struct finding *f, const char *key, s64 number);
void cite_duration(struct finding *f, const char *key, s64 ns);
void cite_time(struct finding *f, const char *key, s64 ts);
void cite_text(struct finding *f, const char *key, const char *text);

/* "one", "four", "12", "1,627". */
struct phrase phrase_number(u64 count);

/* "once", "twice", "five times". */
struct phrase phrase_times(u64 count);

/* "GETATTR 0xc0dec60c". */
struct phrase phrase_request(const struct sample *s);

/* "one GETATTR", "four WRITEs", "12 requests". */
struct phrase phrase_counted(const struct crowd *crowd);

/* "WRITE 0x35c0159b (dd[221], file 12)", "four WRITEs (fio[429], file 12)". */
struct phrase phrase_crowd(const struct crowd *crowd);

/* Its address, or "the server". */
const char *peer_name(const struct peer *peer);

#define NUMBER(count) (phrase_number(count).text)
#define TIMES(count) (phrase_times(count).text)
#define REQUEST(sample) (phrase_request(sample).text)
#define COUNTED(crowd) (phrase_counted(crowd).text)
#define CROWD(crowd) (phrase_crowd(crowd).text)
#define STATUS(status) (format_status(status).text)
#define WAS(count) ((count) == 1 ? "was" : "were")
#define UP_TO(crowd) ((crowd)->count == 1 ? "" : "up to ")

/* Start a finding with what every rule gives. */
void finding_init(struct finding *f, enum finding_kind kind, const struct crowd *crowd);

#endif
