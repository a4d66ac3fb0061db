// SPDX-License-Identifier: GPL-2.0
/* The sink: keeps what the report needs, and writes the page when the trace ends. */
#include <inttypes.h>

#include "output/host.h"
#include "output/html/report.h"
#include "util/alloc.h"
#include "util/append.h"
#include "util/units.h"

#define TABLE_BUDGET (2 << 20)

static struct report *to_report(struct sink *sink)
{
	return container_of(sink, struct report, sink);
}

static bool is_slower(const struct request *req, const struct kept_request *kept)
{
	return path_length(&req->op.path) > path_length(&kept->request.op.path);
}

/* Make a copied operation independent of the original. */
static void detach(struct operation *op, struct mark *marks)
{
	op->log = NULL;
	op->nr_logged = 0;
	op->path.marks = memcpy(marks, op->path.marks, op->path.count * sizeof(*marks));
}

static struct kept_request *copy_request(const struct request *req)
{
	struct kept_request *kept = xcalloc(1, sizeof(*kept));

	kept->request = *req;
	detach(&kept->request.op, kept->marks);
	if (req->server) {
		kept->server = *req->server;
		kept->request.server = &kept->server;
	}
	return kept;
}

static void keep_if_slow(struct report *report, const struct request *req)
{
	size_t at = report->nr_slowest;

	if (at < REPORT_MAX_SLOWEST)
		report->nr_slowest++;
	else if (is_slower(req, report->slowest[--at]))
		free(report->slowest[at]);
	else
		return;
	for (; at && is_slower(req, report->slowest[at - 1]); at--)
		report->slowest[at] = report->slowest[at - 1];
	report->slowest[at] = copy_request(req);
}

static void count_in_tables(struct report *report, const struct operation *op)
{
	struct attribute_value key[NR_ATTRIBUTES];
	struct stats_sample sample;

	stats_sample_init_any(&sample, op, report->info.timed);
	for (struct stats_table *table = report->tables; table < report->tables + NR_REPORT_TABLES;
	     table++) {
		if (table->of_calls != (op->kind == OPERATION_CALL))
			continue;
		stats_key_read_any(&table->by, key, op);
		stats_table_add(table, key, &sample);
	}
}

static void report_call(struct report *report, const struct call *call)
{
	struct kept_call **slowest = report->slowest_calls;
	s64 length = path_length(&call->op.path);
	size_t at = report->nr_slowest_calls;

	count_in_tables(report, &call->op);
	html_note_call(report, call);
	if (!report->info.timed)
		return;
	if (at < REPORT_MAX_CALLS)
		report->nr_slowest_calls++;
	else if (length > path_length(&slowest[--at]->call.op.path))
		free(slowest[at]);
	else
		return;
	for (; at && length > path_length(&slowest[at - 1]->call.op.path); at--)
		slowest[at] = slowest[at - 1];
	slowest[at] = xcalloc(1, sizeof(struct kept_call));
	slowest[at]->call = *call;
	detach(&slowest[at]->call.op, slowest[at]->marks);
}

static void report_request(struct sink *sink, const struct request *req)
{
	struct report *report = to_report(sink);
	const struct path *path = &req->op.path;
	struct column *column;

	report->has_owners |= req->owner.pid != NONE || req->owner.uid != NONE;
	count_in_tables(report, &req->op);
	if (!report->info.timed)
		return;
	grid_reach(&report->grid, path->end);
	column = grid_reach(&report->grid, path_begin(path));
	column->requests++;
	if (!req->op.missing)
		grid_add_duration(column, path_length(path), request_failed(req));
	keep_if_slow(report, req);
}

/* Returns NULL once the list is full. */
static struct incident *add_incident(struct report *report, s64 ts, const char *label,
				     const char *class)
{
	size_t at = report->nr_incidents++;

	if (at >= REPORT_MAX_INCIDENTS)
		return NULL;
	report->incidents[at] = (struct incident){ ts, at, label, class, "" };
	return &report->incidents[at];
}

/* A connection is lost when it starts to close, which can take a while. */
static s64 mark_time(const struct path *path)
{
	return path_phase(path) == PHASE_CLOSING ? path->marks[path->count - 1].start : path->end;
}

static struct incident *mark_connection(struct report *report, const struct operation *op,
					enum grid_mark mark, const char *label)
{
	s64 ts = mark_time(&op->path);
	struct incident *incident = add_incident(report, ts, label,
						 mark == MARK_FAILURE ? "failure" : "reconnect");

	if (report->info.timed)
		grid_reach(&report->grid, ts)->marks[mark]++;
	if (incident && op->xprt != NONE)
		APPEND_TEXT(incident->text, "xprt %" PRId64 " ", op->xprt);
	if (incident)
		APPEND_TEXT(incident->text, "to %s",
			    op->peer ? op->peer : "a peer that is not known");
	return incident;
}

static void report_connected(struct sink *sink, const struct connection *conn)
{
	struct report *report = to_report(sink);
	struct incident *incident;

	if (conn->previous == NONE)
		return;
	report->reconnects++;
	incident = mark_connection(report, &conn->op, MARK_RECONNECT, "reconnected");
	if (incident && report->info.timed && conn->gap_ns != NONE)
		APPEND_TEXT(incident->text, ", after a pause of %s", DURATION(conn->gap_ns));
}

static void report_connection(struct sink *sink, const struct connection *conn)
{
	struct incident *incident;
	char detail[128];

	if (!connection_failed(conn))
		return;
	to_report(sink)->failures++;
	incident = mark_connection(to_report(sink), &conn->op, MARK_FAILURE,
				   conn->established ? "closed" : "could not connect");
	if (!incident)
		return;
	APPEND_TEXT(incident->text, ", cause: %s", close_cause_name(conn));
	if (close_detail(conn, detail, sizeof(detail)))
		APPEND_TEXT(incident->text, " (%s)", detail);
}

static void report_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	const struct connection *conn = as_connection(op);

	if (as_request(op) && op->parent)
		html_note_request(to_report(sink), as_request(op));

	/* Hidden connections count too: their faults explain the requests that were chosen. */
	if (conn && flags & OP_EARLY)
		report_connected(sink, conn);
	else if (conn)
		report_connection(sink, conn);
	else if (shown_request(op, flags))
		report_request(sink, as_request(op));
	else if (as_call(op) && !flags)
		report_call(to_report(sink), as_call(op));
	else if (as_call(op))
		free(map_remove(&to_report(sink)->open_calls, op->id));
}

static void report_loss(struct sink *sink, const struct loss *loss)
{
	struct report *report = to_report(sink);
	s64 from = loss->from == NONE ? report->info.base_ns : loss->from;
	struct incident *incident = add_incident(report, loss->from, "events lost", "loss");

	if (report->info.timed && loss->until == NONE)
		report->lost_from = MIN(report->lost_from, from);
	else if (report->info.timed)
		grid_add_loss(&report->grid, MIN(from, loss->until), loss->until);
	if (!incident)
		return;
	APPEND_TEXT(incident->text, "%s",
		    loss->count == NONE ? "an unknown number" : COUNT(loss->count));
	if (loss->cpu >= 0)
		APPEND_TEXT(incident->text, " on CPU %d", loss->cpu);
	if (loss->until == NONE)
		APPEND_TEXT(incident->text, ", to the end of the trace");
	else if (report->info.timed)
		APPEND_TEXT(incident->text, ", until %s", TIMESTAMP(loss->until));
}

static void report_finding(struct sink *sink, const struct finding *finding)
{
	struct report *report = to_report(sink);

	if (report->nr_findings < REPORT_MAX_FINDINGS)
		finding_copy(APPEND(report->findings, report->nr_findings), finding);
	else
		report->nr_findings++;
}

static void report_join(struct sink *sink, const struct join_report *join)
{
	struct report *report = to_report(sink);
	size_t at = report->nr_joins++;

	if (at >= REPORT_MAX_JOINS)
		return;
	report->joins[at] = *join;
	report->joins[at].client_name = NULL;
	report->joins[at].server_name = NULL;
}

static void report_header(struct sink *sink, const struct trace_info *info)
{
	to_report(sink)->info = *info;
	use_time_of_day(info);
}

static int by_time(const void *first, const void *second)
{
	const struct incident *a = first;
	const struct incident *b = second;

	if (a->ts != b->ts)
		return a->ts < b->ts ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static void report_summary(struct sink *sink, const struct summary *summary)
{
	struct report *report = to_report(sink);

	report->summary = *summary;
	if (report->lost_from != TIME_MAX)
		grid_add_loss(&report->grid, report->lost_from,
			      MAX(report->grid.last, report->lost_from));
	qsort(report->incidents, MIN(report->nr_incidents, REPORT_MAX_INCIDENTS),
	      sizeof(*report->incidents), by_time);
	for (enum report_table i = 0; i < NR_REPORT_TABLES; i++)
		stats_table_finish(&report->tables[i]);
	stats_table_finish(&report->their_requests);
	html_write_page(report->config.out, report);
}

static void report_destroy(struct sink *sink)
{
	struct report *report = to_report(sink);

	for (size_t i = 0; i < MIN(report->nr_findings, REPORT_MAX_FINDINGS); i++)
		finding_clear(&report->findings[i]);
	free(report->findings);
	for (size_t i = 0; i < report->nr_slowest; i++)
		free(report->slowest[i]);
	for (size_t i = 0; i < report->nr_slowest_calls; i++)
		free(report->slowest_calls[i]);
	for (enum report_table i = 0; i < NR_REPORT_TABLES; i++)
		stats_table_clear(&report->tables[i]);
	stats_table_clear(&report->their_requests);
	map_clear(&report->open_calls, free);
	grid_free(&report->grid);
	free(report);
}

struct sink *html_output(const struct output_config *config)
{
	static const struct stats_by keys[NR_REPORT_TABLES] = {
		[TABLE_PROC] = { .fields = { ATTR_PROC }, .count = 1 },
		[TABLE_TRANSPORT] = { .fields = { ATTR_XPRT, ATTR_PEER }, .count = 2 },
		[TABLE_TASK] = { .fields = { ATTR_COMM }, .count = 1 },
		[TABLE_OWNER] = { .fields = { ATTR_OWNER_COMM, ATTR_UID, ATTR_CGROUP },
				  .count = 3 },
		[TABLE_MOUNT] = { .fields = { ATTR_MOUNT }, .count = 1 },
		[TABLE_WAITERS] = { .fields = { ATTR_COMM, ATTR_PID, ATTR_UID, ATTR_OP, ATTR_PATH },
				    .count = 5 },
		[TABLE_CALL_OP] = { .fields = { ATTR_OP }, .count = 1 },
		[TABLE_CALL_PROCESS] = { .fields = { ATTR_COMM, ATTR_PID }, .count = 2 },
		[TABLE_CALL_JOB] = { .fields = { ATTR_UID, ATTR_CGROUP, ATTR_MOUNT }, .count = 3 },
	};
	struct report *report = xcalloc(1, sizeof(*report));

	report->sink = (struct sink){
		.header = report_header,
		.operation = report_operation,
		.loss = report_loss,
		.join = report_join,
		.finding = report_finding,
		.summary = report_summary,
		.destroy = report_destroy,
	};
	report->config = *config;
	report->lost_from = TIME_MAX;
	for (enum report_table i = 0; i < NR_REPORT_TABLES; i++)
		report->tables[i] = (struct stats_table){ .by = keys[i],
							  .of_calls = i >= TABLE_WAITERS,
							  .budget = TABLE_BUDGET };
	report->their_requests = report->tables[TABLE_WAITERS];
	return &report->sink;
}
