// SPDX-License-Identifier: GPL-2.0
/* Which inputs belong together, whose clock they are shown on, and how well they fitted. */
#include "analysis/join/join.h"
#include "util/alloc.h"

struct join *join_create(size_t nr_inputs)
{
	struct join *join = xcalloc(1, sizeof(*join));

	join->inputs = xcalloc(nr_inputs, sizeof(*join->inputs));
	join->end = join->inputs + nr_inputs;
	join->nr_inputs = nr_inputs;
	for (size_t i = 0; i < nr_inputs; i++) {
		join->inputs[i].join = join;
		join->inputs[i].index = i;
	}
	return join;
}

void join_destroy(struct join *join)
{
	for (struct join_input *input = join->inputs; input < join->end; input++) {
		while (input->nr_pairs)
			pair_free(input->pairs[--input->nr_pairs]);
		free(input->pairs);
		free(input->clients);
		survey_free(&input->survey);
		survey_free(&input->resurvey);
	}
	path_free(&join->path);
	free(join->inputs);
	free(join);
}

struct map join_wanted(const struct join_input *input)
{
	struct map wanted = { 0 };

	for (struct join_input *other = input->join->inputs; other < input->join->end; other++)
		if (input->is_usable && other->is_usable && other != input)
			survey_add_wanted(&input->survey, &other->survey, &wanted);
	return wanted;
}

static void estimate(struct pair *pair)
{
	const struct xid_sample *sent = &pair->client->survey.sent;
	const struct xid_sample *served = &pair->server->survey.served;

	if (sample_is_too_thin(sent, served))
		pair_estimate(pair, &pair->client->resurvey.sent, served);
	else if (sample_is_too_thin(served, sent))
		pair_estimate(pair, sent, &pair->server->resurvey.served);
	else
		pair_estimate(pair, sent, served);
}

static void list_pair(struct pair ***list, size_t *count, struct pair *pair)
{
	*list = array_grow(*list, *count, sizeof(struct pair *));
	(*list)[(*count)++] = pair;
}

static void add_pair(struct join_input *client, struct join_input *server)
{
	struct pair *pair = xcalloc(1, sizeof(*pair));

	pair->client = client;
	pair->server = server;
	pair->clock.drift_ppb = NONE;
	pair->related = client == server;
	if (client != server && client->survey.info.timed)
		estimate(pair);
	list_pair(&client->pairs, &client->nr_pairs, pair);
	if (pair->related)
		list_pair(&server->clients, &server->nr_clients, pair);
}

static void reach(struct join_input *input, struct pair *pair, struct join_input **queue,
		  size_t *count)
{
	if (input->root || !pair->related)
		return;
	input->root = queue[0];
	input->to_root = pair;
	queue[(*count)++] = input;
}

/* Breadth first, so that each clock is as few estimates from the root's as can be. */
static void form_group(struct join_input *root)
{
	struct join_input **queue = xcalloc(root->join->nr_inputs, sizeof(struct join_input *));
	size_t count = 1;

	queue[0] = root;
	root->root = root;
	for (size_t done = 0; done < count; done++) {
		const struct join_input *input = queue[done];

		for (size_t i = 0; i < input->nr_pairs; i++)
			reach(input->pairs[i]->server, input->pairs[i], queue, &count);
		for (size_t i = 0; i < input->nr_clients; i++)
			reach(input->clients[i]->client, input->clients[i], queue, &count);
	}
	free(queue);
}

/* The first input of the highest rank gives the output its clock. */
static int rank(const struct join_input *input)
{
	const struct survey *survey = &input->survey;

	return survey->is_client && survey->has_requests ? 2 : survey->is_server;
}

static void assign_roles(struct join *join)
{
	struct join_input *input;

	for (input = join->inputs; input < join->end; input++)
		if (input->is_usable && (!join->reference || rank(input) > rank(join->reference)))
			join->reference = input;
	for (input = join->inputs; input < join->end; input++) {
		const struct survey *survey = &input->survey;

		if (!input->is_usable || survey->info.timed != join->reference->survey.info.timed)
			continue;
		input->is_client = survey->is_client;
		input->is_server = survey->is_server;
		join->has_clients |= survey->is_client && survey->has_requests;
	}
}

void join_plan(struct join *join)
{
	struct join_input *input;

	assign_roles(join);
	for (input = join->inputs; input < join->end; input++)
		for (struct join_input *server = join->inputs; server < join->end; server++)
			if (input->is_client && input->survey.has_requests && server->is_server)
				add_pair(input, server);
	if (join->reference)
		form_group(join->reference);
	for (input = join->inputs; input < join->end; input++)
		if (input->is_client && !input->root)
			form_group(input);
	for (input = join->inputs; input < join->end; input++)
		if (input->is_server && !input->root)
			form_group(input);
}

void join_plan_alone(struct join *join, bool may_be_client)
{
	struct join_input *input = join->inputs;

	input->is_usable = true;
	input->is_client = may_be_client;
	input->is_server = true;
	input->root = input;
	join->reference = input;
	if (may_be_client)
		add_pair(input, input);
}

s64 join_shift(const struct join_input *input, s64 ts)
{
	s64 shift = 0;

	for (const struct pair *pair; (pair = input->to_root);) {
		s64 at = time_add(ts, shift);

		if (input == pair->client) {
			shift = time_add(shift, clock_offset(&pair->clock, at));
			input = pair->server;
		} else {
			at = time_add(at, -bounds_middle(pair->clock.best.bounds));
			shift = time_add(shift, -clock_offset(&pair->clock, at));
			input = pair->client;
		}
	}
	return shift;
}

static bool has_match(const struct join_input *client)
{
	for (size_t i = 0; i < client->nr_pairs; i++)
		if (client->pairs[i]->matched)
			return true;
	return false;
}

/* A pair without a match is no news if the client and the server each matched another. */
static bool is_worth_reporting(const struct pair *pair)
{
	if (pair->matched || pair->ambiguous)
		return true;
	return pair->client != pair->server &&
	       (!has_match(pair->client) || !pair->server->nr_claimed);
}

static void report_pair(const struct pair *pair)
{
	const struct clock_point *best = &pair->clock.best;
	const struct join_input *client = pair->client;
	const struct join_input *server = pair->server;
	struct join_report report = {
		.client_input = client->index,
		.server_input = server->index,
		.client_name = client->name,
		.server_name = server->name,
		.requests = client->nr_sent,
		.matched = pair->matched,
		.ambiguous = pair->ambiguous,
		.server_requests = server->nr_served,
		.server_unmatched = server->nr_served - server->nr_claimed,
		.offset_ns = pair->related ? bounds_middle(best->bounds) : NONE,
		.uncertainty_ns = pair->related ? bounds_radius(best->bounds) : NONE,
		.offset_at = NONE,
		.drift_ppb = pair->clock.drift_ppb,
	};

	if (pair->clock.count)
		report.offset_at = time_add(best->ts, join_shift(client, best->ts));
	sink_call(client->join->config.sink, join, &report);
}

void join_report(const struct join *join)
{
	for (struct join_input *client = join->inputs; client < join->end; client++)
		for (size_t i = 0; i < client->nr_pairs; i++)
			if (is_worth_reporting(client->pairs[i]))
				report_pair(client->pairs[i]);
}
