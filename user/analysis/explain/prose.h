/* SPDX-License-Identifier: GPL-2.0 */
/* Builds a finding's sentences and evidence. A phrase lives until the end of its statement. */
#ifndef ANALYSIS_EXPLAIN_PROSE_H
#define ANALYSIS_EXPLAIN_PROSE_H

#include "analysis/explain/incident.h"
#include "decode/codes.h"
#include "util/units.h"

struct phrase {
	char text[640];
};

/* Add to the summary, or the next step. A sentence gets its capital and the space before it. */
void add_words(char **text, const char *format, ...) PRINTF(2, 3);
#define say(f, ...) add_words(&(f)->summary, __VA_ARGS__)
#define advise(f, ...) add_words(&(f)->next_step, __VA_ARGS__)

/* The next step is to capture more. None quotes the trace, so the command is safe to paste. */
void advise_server_capture(struct finding *f);
void advise_server_events(struct finding *f);
void advise_capture(struct finding *f, const char *why);

/* For a finding that has a cause. @then is what to do after that, such as "try again". */
void advise_cause_first(struct finding *f, const struct incident *inc, const char *then);

/* For a close, which may not come again for days. */
void advise_flight_recorder(struct finding *f, const char *why, const char *groups);

/* The stock events for @peer's transport. A client that uses sockets may have no rdma group. */
const char *stock_groups(const struct peer *peer);

void cite(struct finding *f, const char *key, enum evidence_type type, s64 number,
	  const char *text);
#define cite_number(f, key, number) cite(f, key, EVIDENCE_NUMBER, number, NULL)
#define cite_duration(f, key, ns) cite(f, key, EVIDENCE_DURATION, ns, NULL)
#define cite_time(f, key, ts) cite(f, key, EVIDENCE_TIME, ts, NULL)
#define cite_text(f, key, text) cite(f, key, EVIDENCE_TEXT, NONE, text)

/* The server's thread that ran @s, or NONE. */
s64 nfsd_thread_of(const struct sample *s);

struct phrase phrase_format(const char *format, ...) PRINTF(1, 2);

/* "one", "four", "12", "1,627". */
struct phrase phrase_number(u64 count);

/* "once", "twice", "five times". */
struct phrase phrase_times(u64 count);

/* "GETATTR 0xc0dec60c". */
struct phrase phrase_request(const struct sample *s);

/* "one GETATTR", "four WRITEs", "12 requests". */
struct phrase phrase_counted(const struct request_set *set);

/* "WRITE 0x35c0159b (dd[221], file 12)", "four WRITEs (fio[429], file 12)". */
struct phrase phrase_requests(const struct request_set *set);

/* "train[4711] in job_4242", where that is the last part of its cgroup. */
struct phrase phrase_process(const struct caller *caller, bool with_pid);

/* "Two fsyncs of train[4711] on /mnt/out waited 7.10 s for this in all." */
void say_callers(struct finding *f, const struct calls *calls);

/* Its address, or "the server". */
const char *peer_name(const struct peer *peer);

#define PHRASE(...) (phrase_format(__VA_ARGS__).text)
#define PROCESS(caller, with_pid) (phrase_process(caller, with_pid).text)
#define NUMBER(count) (phrase_number(count).text)
#define TIMES(count) (phrase_times(count).text)
#define REQUEST(sample) (phrase_request(sample).text)
#define COUNTED(set) (phrase_counted(set).text)
#define REQUESTS(set) (phrase_requests(set).text)
#define STATUS(status) (format_status(status).text)
#define WAS(count) ((count) == 1 ? "was" : "were")
#define ON_AVERAGE(set) ((set)->count == 1 ? "" : " on average")
#define UP_TO(set) ((set)->count == 1 ? "" : "up to ")

/* Sets the count, the time and the examples. */
void finding_count(struct finding *f, const struct request_set *set);

#endif
