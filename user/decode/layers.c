// SPDX-License-Identifier: GPL-2.0
/* The tables of all layers as one, and what can be looked up in them by name. */
#include "decode/decode.h"
#include "decode/layer.h"
#include "util/alloc.h"
#include "util/span.h"

static const struct layer *const layers[] = {
	&module_layer, &sunrpc_layer, &rpcrdma_layer, &nfs_layer, &calls_layer, SERVER_LAYERS,
};

static const struct decode_rule **all_rules;
static size_t nr_rules;
const struct text_pattern *text_patterns, *listing_patterns;

static const struct text_pattern *merge_patterns(bool for_timelines)
{
	struct text_pattern *patterns = NULL;
	const struct text_pattern *at;
	size_t count = 0;

	for (size_t i = 0; i < ARRAY_SIZE(layers); i++) {
		for (at = layers[i]->patterns; at && at->name; at++)
			*APPEND(patterns, count) = *at;
		for (at = layers[i]->timeline_patterns; for_timelines && at && at->name; at++)
			*APPEND(patterns, count) = *at;
	}
	*APPEND(patterns, count) = (struct text_pattern){ 0 };
	return patterns;
}

__attribute__((constructor)) static void merge_layers(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(layers); i++)
		for (const struct decode_rule *rule = layers[i]->rules; rule->name; rule++)
			*APPEND(all_rules, nr_rules) = rule;
	text_patterns = merge_patterns(true);
	listing_patterns = merge_patterns(false);
}

const struct decode_rule *rule_at(size_t index)
{
	return index < nr_rules ? all_rules[index] : NULL;
}

static const char *const group_names[] = { "op",  "conn",   "rpc", "rdma",
					   "nfs", "server", "app", "wait" };

unsigned int group_by_name(struct span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(group_names); i++)
		if (span_is(name, group_names[i]))
			return BIT(i);
	return 0;
}

const char *group_name(unsigned int group)
{
	return group_names[__builtin_ctz(group)];
}

/* A rule without a name or groups if there is none. */
static const struct decode_rule *rule_by_name(const char *name)
{
	static const struct decode_rule no_rule = { .kind = STEP_NOTE };
	const struct decode_rule *rule;

	for (size_t i = 0; (rule = rule_at(i)); i++)
		if (!strcmp(rule->name, name))
			return rule;
	return &no_rule;
}

unsigned int event_groups(const char *name)
{
	return rule_by_name(name)->groups;
}

bool event_bounds_send_span(const char *name)
{
	unsigned int kind = rule_by_name(name)->kind;

	return kind == STEP_ALLOCATE || kind == STEP_SEND_DONE;
}

struct event_name *group_events(unsigned int groups, size_t *count)
{
	struct event_name *events = NULL;

	*count = 0;
	for (size_t i = 0; i < nr_rules; i++) {
		const struct decode_rule *rule = all_rules[i];

		if (!(rule->groups & groups) || rule->flags & RULE_CAPTURE_ONLY ||
		    (*count && !strcmp(events[*count - 1].name, rule->name)))
			continue;
		*APPEND(events, *count) = (struct event_name){
			.system = rule->system,
			.name = rule->name,
			.reports_state = rule->flags & RULE_REPORTS_STATE,
			.is_stand_in = rule->flags & RULE_WITHOUT_MODULE,
			.filter = rule_filter(rule),
		};
	}
	return events;
}
