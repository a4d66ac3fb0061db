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
	struct map rows; /* by key */
	s64 due;
};

static struct metrics_sink *to_metrics(struct sink *sink)
{
	return container_of(sink, struct metrics_sink, sink);
}

static void observe(struct metrics_histogram *histogram, s64 ns)
{
	size_t at = 0;

	while (at < METRICS_BOUNDS && ns > metrics_bounds[at])
		at++;
	if (at < METRICS_BOUNDS)
		histogram->buckets[at]++;
	histogram->count++;
	histogram->sum = saturating_sum(histogram->sum, ns);
}

static struct metrics_row *row_for(struct metrics_sink *self, const struct attribute_value *key)
{
	struct metrics *metrics = &self->metrics;
	u64 slot;
	struct metrics_row *row = stats_key_find(&metrics->by, key, &self->rows, &slot);

	if (row || metrics->nr_rows > METRICS_MAX_KEYS)
		return row ? row : metrics->rows[METRICS_MAX_KEYS];
	row = xcalloc(1, sizeof(*row));
	row->overflow = metrics->nr_rows == METRICS_MAX_KEYS;
	row->counts = NO_COUNTS;
	metrics->rows[metrics->nr_rows++] = row;
	if (!row->overflow) {
		row->key = stats_key_copy(&metrics->by, key);
		map_put(&self->rows, slot, row);
	}
	return row;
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

static void count_request(struct sink *sink, const struct request *req)
{
	struct metrics_sink *self = to_metrics(sink);
	struct attribute_value key[NR_ATTRIBUTES];
	struct stats_sample sample;
	struct metrics_row *row;

	/* A counter must be seen at zero for its first step to show as an increase. */
	if (req->op.peer && req->side == SIDE_CLIENT)
		peer_for(&self->metrics, req->op.peer);

	stats_key_read(&self->metrics.by, key, req);
	stats_sample_init(&sample, req, self->metrics.timed);
	row = row_for(self, key);
	stats_counts_add(&row->counts, &sample.counts);
	if (!sample.complete || sample.length == NONE)
		return;
	observe(&row->total, sample.length);
	for (enum phase phase = 0; phase < NR_PHASES; phase++)
		if (sample.present & BIT(phase))
			observe(&row->phases[phase], sample.phases[phase]);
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
	const struct connection *conn = as_connection(op);

	/* Hidden connections count too: a filter on requests must not hide a failing transport. */
	if (conn && flags & OP_EARLY)
		count_connect(sink, conn);
	else if (conn)
		count_close(sink, conn);
	else if (shown_request(op, flags))
		count_request(sink, as_request(op));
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
	self->config.publish(self->config.context, &self->metrics);
}

static void metrics_summary(struct sink *sink, const struct summary *summary UNUSED)
{
	struct metrics_sink *self = to_metrics(sink);

	self->config.publish(self->config.context, &self->metrics);
}

static void metrics_destroy(struct sink *sink)
{
	struct metrics_sink *self = to_metrics(sink);

	for (size_t i = 0; i < self->metrics.nr_rows; i++) {
		free(self->metrics.rows[i]->key);
		free(self->metrics.rows[i]);
	}
	map_clear(&self->rows, NULL);
	free(self->config.context);
	free(self);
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
	self->metrics.by = config->stats.by;
	return &self->sink;
}
