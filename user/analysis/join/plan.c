// SPDX-License-Identifier: GPL-2.0
/* Which inputs belong together, and whose clock they are shown on. */
#include "analysis/join/join.h"
#include "util/alloc.h"

/* The inputs' samples share this many requests, within the next two limits. */
#define ALL_SAMPLES_SIZE (1U << 19)
#define MIN_SAMPLE_SIZE (1U << 9)
#define MAX_SAMPLE_SIZE (1U << 14)

/* A pair that has fewer requests in common may have lost the others to thinning. */
#define ENOUGH_IN_COMMON 16

struct join *join_create(size_t nr_inputs)
{
	struct join *join = xcalloc(1, sizeof(*join));

	join->inputs = xcalloc(nr_inputs, sizeof(*join->inputs));
	join->end = join->inputs + nr_inputs;
	join->nr_inputs = nr_inputs;
	for (size_t i = 0; i < nr_inputs; i++) {
		join->inputs[i].join = join;
		join->inputs[i].index = i;
		for (enum side side = 0; side < NR_SIDES; side++)
			join->inputs[i].shown[side] = (struct period){ INT64_MIN, INT64_MAX };
	}
	return join;
}

static void free_samples(struct join *join)
{
	for (struct join_input *input = join->inputs; input < join->end; input++) {
		survey_free(&input->survey);
		survey_free(&input->resurvey);
	}
	for (enum side side = 0; side < NR_SIDES; side++)
		map_clear(&join->wanted[side], NULL);
}

void join_destroy(struct join *join)
{
	for (struct join_input *input = join->inputs; input < join->end; input++) {
		while (input->nr_pairs)
			pair_free(input->pairs[--input->nr_pairs]);
		free(input->pairs);
		free(input->clients);
	}
	path_free(&join->path);
	free(join->inputs);
	free(join);
}

size_t join_sample_size(const struct join *join)
{
	return MAX(MIN(ALL_SAMPLES_SIZE / join->nr_inputs, MAX_SAMPLE_SIZE), MIN_SAMPLE_SIZE);
}

static const struct xid_sample *sent_by(const struct survey *survey)
{
	return &survey->samples[SIDE_CLIENT];
}

static const struct xid_sample *served_by(const struct survey *survey)
{
	return &survey->samples[SIDE_SERVER];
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
		pair_estimate(pair, sent_by(&client->survey), served_by(&server->survey));
	list_pair(&client->pairs, &client->nr_pairs, pair);
}

static bool has_enough_in_common(const struct pair *pair)
{
	size_t sent = sent_by(&pair->client->survey)->count;
	size_t served = served_by(&pair->server->survey)->count;

	return pair->clock.count >= MIN(ENOUGH_IN_COMMON, (MIN(sent, served) + 1) / 2);
}

/* If @input was thinned more than @other, look in it for exactly what @other's sample has. */
static void want_xids(struct join_input *input, enum side side, struct join_input *other,
		      bool *is_wanted)
{
	const struct xid_sample *sample = &other->survey.samples[!side];

	if (input->survey.samples[side].max_level <= sample->min_level)
		return;
	input->needs_resurvey = true;
	for (size_t i = 0; !*is_wanted && i < sample->count; i++)
		map_put(&input->join->wanted[side], sample->at[i].xid, other);
	*is_wanted = true;
}

/* A second survey is costly, so it is only for the inputs that have found no counterpart. */
static void plan_resurveys(struct join *join)
{
	bool(*has_found)[NR_SIDES] = xcalloc(join->nr_inputs, sizeof(*has_found));
	bool(*is_wanted)[NR_SIDES] = xcalloc(join->nr_inputs, sizeof(*is_wanted));
	struct join_input *client;

	for (client = join->inputs; client < join->end; client++) {
		for (size_t i = 0; i < client->nr_pairs; i++) {
			const struct pair *pair = client->pairs[i];

			if (pair->clock.count && has_enough_in_common(pair)) {
				has_found[client->index][SIDE_CLIENT] = true;
				has_found[pair->server->index][SIDE_SERVER] = true;
			}
		}
	}
	for (client = join->inputs; client < join->end; client++) {
		for (size_t i = 0; i < client->nr_pairs; i++) {
			struct pair *pair = client->pairs[i];
			struct join_input *server = pair->server;

			if (server == client || (has_found[client->index][SIDE_CLIENT] &&
						 has_found[server->index][SIDE_SERVER]))
				continue;
			want_xids(server, SIDE_SERVER, client,
				  &is_wanted[client->index][SIDE_CLIENT]);
			want_xids(client, SIDE_CLIENT, server,
				  &is_wanted[server->index][SIDE_SERVER]);
		}
	}
	free(has_found);
	free(is_wanted);
}

/* A group while it is being formed. */
struct group_members {
	struct join_input **at;
	size_t count;
	size_t limit;
};

static void reach(struct join_input *input, struct pair *pair, struct group_members *members)
{
	if (input->root || !pair->related)
		return;
	if (members->count == members->limit) {
		input->is_cut_off = true;
		return;
	}
	input->root = members->at[0];
	input->to_root = pair;
	members->at[members->count++] = input;
}

/* Breadth first, so that each clock is as few estimates from the root's as can be. */
static void form_group(struct join_input *root, size_t limit)
{
	struct group_members members = { .count = 1, .limit = limit };

	members.at = xcalloc(root->join->nr_inputs, sizeof(struct join_input *));
	members.at[0] = root;
	root->root = root;
	for (size_t done = 0; done < members.count; done++) {
		const struct join_input *input = members.at[done];

		for (size_t i = 0; i < input->nr_pairs; i++)
			reach(input->pairs[i]->server, input->pairs[i], &members);
		for (size_t i = 0; i < input->nr_clients; i++)
			reach(input->clients[i]->client, input->clients[i], &members);
	}
	free(members.at);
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

void join_pair_up(struct join *join)
{
	struct join_input *input;

	join_find_overlaps(join);
	assign_roles(join);
	for (input = join->inputs; input < join->end; input++)
		for (struct join_input *server = join->inputs; server < join->end; server++)
			if (input->is_client && input->survey.has_requests && server->is_server)
				add_pair(input, server);
	plan_resurveys(join);
}

static void settle_pair(struct pair *pair)
{
	struct join_input *client = pair->client;
	struct join_input *server = pair->server;

	if (client != server && client->needs_resurvey)
		pair_estimate(pair, sent_by(&client->resurvey), served_by(&server->survey));
	if (client != server && server->needs_resurvey)
		pair_estimate(pair, sent_by(&client->survey), served_by(&server->resurvey));
	if (pair->related)
		list_pair(&server->clients, &server->nr_clients, pair);
}

void join_plan(struct join *join, size_t max_open)
{
	struct join_input *input;

	for (input = join->inputs; input < join->end; input++)
		for (size_t i = 0; i < input->nr_pairs; i++)
			settle_pair(input->pairs[i]);
	free_samples(join);
	if (join->reference)
		form_group(join->reference, max_open);
	for (input = join->inputs; input < join->end; input++)
		if (input->is_client && !input->root)
			form_group(input, max_open);
	for (input = join->inputs; input < join->end; input++)
		if (input->is_server && !input->root)
			form_group(input, max_open);
}

void join_plan_alone(struct join *join, bool may_be_client)
{
	struct join_input *input = join->inputs;

	input->is_usable = true;
	input->is_client = may_be_client;
	input->is_server = true;
	input->root = input;
	join->reference = input;
	if (may_be_client) {
		add_pair(input, input);
		settle_pair(input->pairs[0]);
	}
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

s64 join_uncertainty(const struct join_input *input, s64 ts)
{
	s64 widest = 0;

	for (size_t i = 0; i < input->nr_pairs; i++)
		if (input->pairs[i]->related)
			widest = MAX(widest,
				     bounds_radius(clock_bounds(&input->pairs[i]->clock, ts)));
	return widest;
}
