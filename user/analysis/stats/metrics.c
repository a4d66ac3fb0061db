// SPDX-License-Identifier: GPL-2.0
#include "analysis/stats/metrics.h"

#include "util/alloc.h"

#define DECADE(unit) (unit), (unit)*5 / 2, (unit)*5

const s64 metrics_bounds[METRICS_BOUNDS] = {
	25 * NS_PER_US,		50 * NS_PER_US,		 DECADE(100 * NS_PER_US), DECADE(NS_PER_MS),
	DECADE(10 * NS_PER_MS), DECADE(100 * NS_PER_MS), DECADE(NS_PER_S),	  10 * NS_PER_S,
	30 * NS_PER_S,		60 * NS_PER_S,
};

struct metrics_sink {
	struct sink sink;
	struct metrics_config config;
	struct metrics metrics;
	struct sink open_counter;
	s64 due;
};

static struct metrics_sink *to_metrics(struct sink *sink)
{
	return container_of(sink, struct metrics_sink, sink);
}

static void observe(struct metrics_histogram *histogram, s64 ns, u64 count)
{
	size_t at = 0;

	while (at < METRICS_BOUNDS && ns > metrics_bounds[at])
		at++;
	if (at < METRICS_BOUNDS)
		histogram->buckets[at] += count;
	histogram->count += count;
	histogram->sum = saturating_sum(histogram->sum, saturating_product(ns, count));
}

static struct metrics_row *row_for(struct metrics_table *table, const struct operation *op)
{
	struct attribute_value key[NR_ATTRIBUTES];
	struct metrics_row *row;
	u64 slot;

	stats_key_read_any(&table->by, key, op);
	row = stats_key_find(&table->by, key, &table->by_key, &slot);
	if (row || table->nr_rows > METRICS_MAX_KEYS)
		return row ? row : table->rows[METRICS_MAX_KEYS];
	row = xcalloc(1, sizeof(*row));
	row->overflow = table->nr_rows == METRICS_MAX_KEYS;
	row->counts = NO_COUNTS;
	table->rows[table->nr_rows++] = row;
	if (!row->overflow) {
		row->key = stats_key_copy(&table->by, key);
		map_put(&table->by_key, slot, row);
	}
	return row;
}

static void clear_table(struct metrics_table *table)
{
	for (size_t i = 0; i < table->nr_rows; i++) {
		free(table->rows[i]->key);
		free(table->rows[i]);
	}
	map_clear(&table->by_key, NULL);
}

static struct metrics_peer *peer_for(struct metrics *metrics, const char *name)
{
	struct metrics_peer *peer = metrics->peers;

	for (; peer < metrics->peers + metrics->nr_peers; peer++)
		if (peer->name == name || peer->overflow)
			return peer;
	peer->overflow = metrics->nr_peers++ == METRICS_MAX_PEERS;
	peer->name = peer->overflow ? NULL : name;
	return peer;
}

static void count_in(struct metrics_table *table, const struct operation *op, bool timed)
{
	struct metrics_row *row = row_for(table, op);
	struct stats_sample sample;

	stats_sample_init_any(&sample, op, timed);
	stats_counts_add(&row->counts, &sample.counts);
	if (!sample.complete || sample.length == NONE)
		return;
	observe(&row->total, sample.length, sample.counts.requests);
	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		if (sample.present & BIT(phase))
			observe(&row->phases[phase], sample.phases[phase], sample.counts.requests);
}

static void add_open(struct metrics_row *row, const struct operation *op)
{
	row->in_flight++;
	row->oldest_ns = MAX(row->oldest_ns, path_length(&op->path));
}

static void count_open(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct metrics_sink *self = container_of(sink, struct metrics_sink, open_counter);

	if (shown_request(op, flags))
		add_open(row_for(&self->metrics.open, op), op);
}

static void count_request(struct metrics *metrics, const struct request *req)
{
	/* A gauge that is there before the first hang shows that the mount is watched. */
	struct metrics_row *open = row_for(&metrics->open, &req->op);

	/* A counter must be seen at zero for its first step to show as an increase. */
	if (req->op.peer && req->side == SIDE_CLIENT)
		peer_for(metrics, req->op.peer);
	count_in(&metrics->requests, &req->op, metrics->timed);
	if (operation_state(&req->op) == STATE_UNFINISHED)
		add_open(open, &req->op);
}

static void forget_open(struct metrics_table *open)
{
	for (size_t i = 0; i < open->nr_rows; i++) {
		open->rows[i]->in_flight = 0;
		open->rows[i]->oldest_ns = 0;
	}
}

static void count_connect(struct sink *sink, const struct connection *conn)
{
	struct metrics_peer *peer = peer_for(&to_metrics(sink)->metrics, conn->op.peer);

	if (conn->replaces != NONE)
		peer->reconnects[known_cause(conn->replaces)]++;
}

static void count_close(struct sink *sink, const struct connection *conn)
{
	struct metrics_peer *peer = peer_for(&to_metrics(sink)->metrics, conn->op.peer);

	if (conn->op.missing & MISSING_END)
		return;
	if (conn->established && conn->reason.cause != XPRT_TRACE_CAUSE_CONNECT_FAILED)
		peer->closes[known_cause(conn->reason.cause)]++;
	else
		peer->connect_failures += connection_failed(conn);
}

static void count_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct metrics *metrics = &to_metrics(sink)->metrics;
	const struct connection *conn = as_connection(op);

	/* Hidden connections count too: a filter on requests must not hide a failing transport. */
	if (conn && flags & OP_EARLY)
		count_connect(sink, conn);
	else if (conn)
		count_close(sink, conn);
	else if (shown_request(op, flags))
		count_request(metrics, as_request(op));
	else if (as_call(op) && !flags)
		count_in(&metrics->calls, op, metrics->timed);
}

static void count_loss(struct sink *sink, const struct loss *loss)
{
	struct metrics *metrics = &to_metrics(sink)->metrics;

	metrics->counted_losses += loss->count != NONE;
	metrics->uncounted_losses += loss->count == NONE;
	metrics->lost = saturating_sum(metrics->lost, MAX(loss->count, 0));
}

static void metrics_header(struct sink *sink, const struct trace_info *info)
{
	struct metrics_sink *self = to_metrics(sink);

	self->metrics.timed = info->timed;
	self->due = info->base_ns;
}

static void metrics_quiet(struct sink *sink, s64 ts)
{
	struct metrics_sink *self = to_metrics(sink);
	s64 interval = self->config.stats.interval_ns;

	if (interval == NONE || !self->metrics.timed || ts < self->due)
		return;
	self->due = saturating_sum(ts - (ts - self->due) % interval, interval);
	forget_open(&self->metrics.open);
	if (self->config.stats.show_open)
		self->config.stats.show_open(self->config.stats.open_context, &self->open_counter);
	self->config.publish(self->config.context, &self->metrics);
	forget_open(&self->metrics.open);
}

static void metrics_summary(struct sink *sink, const struct summary *summary UNUSED)
{
	struct metrics_sink *self = to_metrics(sink);

	self->config.publish(self->config.context, &self->metrics);
}

static void metrics_destroy(struct sink *sink)
{
	struct metrics_sink *self = to_metrics(sink);

	clear_table(&self->metrics.requests);
	clear_table(&self->metrics.calls);
	clear_table(&self->metrics.open);
	free(self->config.context);
	free(self);
}

/* Requests and calls each get those of the user's keys that they have. */
static void choose_keys(struct metrics *metrics, const struct stats_by *wanted)
{
	struct stats_by *requests = &metrics->requests.by;
	struct stats_by *calls = &metrics->calls.by;

	*calls = (struct stats_by){ .fields = { ATTR_OP }, .count = 1 };
	for (unsigned int i = 0; i < wanted->count; i++) {
		enum attribute_id id = wanted->fields[i];

		if (attribute_flags(id, OPERATION_REQUEST))
			requests->fields[requests->count++] = id;
		if (attribute_flags(id, OPERATION_CALL) && id != ATTR_OP)
			calls->fields[calls->count++] = id;
	}
	if (!requests->count)
		requests->fields[requests->count++] = ATTR_PROC;
	metrics->open.by = (struct stats_by){
		.fields = { ATTR_MOUNT, ATTR_HOST, ATTR_CGROUP },
		.count = stats_by_find(wanted, ATTR_CGROUP) < 0 ? 2 : 3,
	};
}

struct sink *metrics_sink(const struct metrics_config *config)
{
	struct metrics_sink *self = xcalloc(1, sizeof(*self));

	self->sink = (struct sink){
		.header = metrics_header,
		.operation = count_operation,
		.loss = count_loss,
		.quiet = metrics_quiet,
		.summary = metrics_summary,
		.destroy = metrics_destroy,
	};
	self->config = *config;
	self->open_counter.operation = count_open;
	choose_keys(&self->metrics, &config->stats.by);
	return &self->sink;
}
