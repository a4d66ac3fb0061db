/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the HTML report keeps of a trace, and the sections that draw it. Every
 * part has a limit, which bounds the page's size too; what goes over is counted.
 */
#ifndef OUTPUT_HTML_REPORT_H
#define OUTPUT_HTML_REPORT_H

#include "analysis/stats/table.h"
#include "model/finding.h"
#include "output/html/grid.h"
#include "output/output.h"

#define REPORT_MAX_SLOWEST 30
#define REPORT_MAX_CALLS 10
#define REPORT_MAX_FINDINGS 100
#define REPORT_MAX_INCIDENTS 100
#define REPORT_MAX_JOINS 16

enum report_table {
	TABLE_PROC,
	TABLE_TRANSPORT,
	TABLE_TASK,
	TABLE_OWNER,
	TABLE_MOUNT,
	/* The rest count calls. */
	TABLE_WAITERS,
	TABLE_CALL_OP,
	TABLE_CALL_PROCESS,
	TABLE_CALL_JOB,
	NR_REPORT_TABLES,
};

/* A copy of a request, whose pointers lead to the members after it. */
struct kept_request {
	struct request request;
	struct server_view server;
	struct mark marks[PATH_MAX_MARKS];
};

struct kept_call {
	struct call call;
	struct mark marks[PATH_MAX_MARKS];
};

/* A connection that failed or was made again, or a loss. */
struct incident {
	s64 ts;
	u64 order;
	const char *label;
	const char *class;
	char text[640];
};

struct report {
	struct sink sink;
	struct output_config config;
	struct trace_info info;
	struct summary summary;
	struct grid grid;
	s64 lost_from; /* the start of a loss that never ends, or TIME_MAX */
	u64 reconnects;
	u64 failures; /* of connections */
	struct stats_table tables[NR_REPORT_TABLES];
	struct kept_request *slowest[REPORT_MAX_SLOWEST]; /* the slowest first */
	size_t nr_slowest;
	struct kept_call *slowest_calls[REPORT_MAX_CALLS];
	size_t nr_slowest_calls;
	bool has_owners;
	struct map open_calls; /* by id: a struct stats_sample that sums the call's requests */
	struct stats_table their_requests; /* those sums, by the key of TABLE_WAITERS */
	/* These three count all, and hold the first. */
	struct finding *findings;
	size_t nr_findings;
	struct incident incidents[REPORT_MAX_INCIDENTS];
	size_t nr_incidents;
	struct join_report joins[REPORT_MAX_JOINS]; /* without their names */
	size_t nr_joins;
};

/* A page up to its title. */
void html_begin_head(struct out *out);
void html_write_page(struct out *out, const struct report *report);
void html_write_findings(struct out *out, const struct report *report, const struct stats_row *all);

/* Add a request to its call's sum; and that sum, once the call comes, to its row. */
void html_note_request(struct report *report, const struct request *req);
void html_note_call(struct report *report, const struct call *call);
void html_write_who_waited(struct out *out, const struct report *report);
void html_write_table(struct out *out, const struct stats_table *table, const char *what,
		      bool open);
void html_write_phase_bar(struct out *out, const struct stats_row *row);
void html_write_chart(struct out *out, const struct report *report);
void html_write_breakdown(struct out *out, const struct report *report,
			  const struct stats_row *all);
void html_write_waterfalls(struct out *out, const struct report *report);

#endif
