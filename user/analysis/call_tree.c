// SPDX-License-Identifier: GPL-2.0
#include "analysis/call_tree.h"

#include <string.h>
#include <sys/queue.h>

#include "analysis/stage.h"
#include "model/call.h"
#include "util/alloc.h"
#include "util/map.h"

#define MAX_HELD_BYTES (8 << 20)

/* A call may never come, and someone who watches a live trace wants to see its requests. */
#define HOLD_LIVE (5 * NS_PER_S)
#define HOLD_CAPTURE (120 * NS_PER_S)

/* A join can delay a request past its call, so the latest calls that were shown are kept. */
#define NR_RECENT_CALLS 4096

struct held_request {
	STAILQ_ENTRY(held_request) link;
	unsigned int flags;
	struct request request;
	struct server_view server;
	struct mark marks[];
};

/* The requests of one call. */
struct siblings {
	TAILQ_ENTRY(siblings) link;
	STAILQ_HEAD(, held_request) requests;
	u64 call;
	s64 since;
	size_t size;
	struct source *source; /* which can print their events */
};

struct call_tree {
	struct stage stage;
	enum call_order order;
	s64 hold;
	struct source *source;
	struct map by_call;
	TAILQ_HEAD(, siblings) waiting; /* the oldest first */
	size_t size;
	u64 recent_calls[NR_RECENT_CALLS];
};

static struct call_tree *to_tree(struct sink *sink)
{
	return container_of(sink, struct call_tree, stage.sink);
}

static struct siblings *siblings_for(struct call_tree *tree, const struct operation *op)
{
	struct siblings *siblings = map_get(&tree->by_call, op->parent);

	if (siblings)
		return siblings;
	siblings = xcalloc(1, sizeof(*siblings));
	siblings->call = op->parent;
	siblings->since = op->path.end;
	siblings->source = tree->source;
	STAILQ_INIT(&siblings->requests);
	TAILQ_INSERT_TAIL(&tree->waiting, siblings, link);
	map_put(&tree->by_call, op->parent, siblings);
	return siblings;
}

static void hold(struct call_tree *tree, const struct request *req, unsigned int flags)
{
	struct siblings *siblings = siblings_for(tree, &req->op);
	size_t marks_size = req->op.path.count * sizeof(struct mark);
	struct held_request *held = xcalloc(1, sizeof(*held) + marks_size);
	size_t size = sizeof(*held) + marks_size;

	held->flags = flags;
	held->request = *req;
	held->request.op.path.marks = memcpy(held->marks, req->op.path.marks, marks_size);
	if (req->server) {
		held->server = *req->server;
		held->request.server = &held->server;
	}
	size += operation_own_log(&held->request.op);
	siblings->size += size;
	tree->size += size;
	STAILQ_INSERT_TAIL(&siblings->requests, held, link);
}

static void release(struct call_tree *tree, struct siblings *siblings, bool show_all)
{
	bool other_source = siblings->source != tree->source;
	struct sink *next = tree->stage.next;
	struct held_request *held;

	if (other_source)
		sink_call(next, use_source, siblings->source);
	while ((held = STAILQ_FIRST(&siblings->requests))) {
		STAILQ_REMOVE_HEAD(&siblings->requests, link);
		sink_call(next, operation, &held->request.op, show_all ? 0 : held->flags);
		operation_drop_log(&held->request.op);
		free(held);
	}
	if (other_source)
		sink_call(next, use_source, tree->source);
	TAILQ_REMOVE(&tree->waiting, siblings, link);
	map_remove(&tree->by_call, siblings->call);
	tree->size -= siblings->size;
	free(siblings);
}

/* Give up waiting for the calls of requests that ended before @ts, or that take too much memory. */
static void release_until(struct call_tree *tree, s64 ts)
{
	struct siblings *oldest = TAILQ_FIRST(&tree->waiting);

	while (oldest && (oldest->since < ts || tree->size > MAX_HELD_BYTES)) {
		struct siblings *next = TAILQ_NEXT(oldest, link);

		release(tree, oldest, false);
		oldest = next;
	}
}

static void take_call(struct call_tree *tree, const struct operation *op, unsigned int flags)
{
	struct siblings *siblings = map_get(&tree->by_call, op->id);

	if (!flags)
		tree->recent_calls[op->id % NR_RECENT_CALLS] = op->id;
	if (tree->order == CALL_FIRST)
		sink_call(tree->stage.next, operation, op, flags);
	if (siblings)
		release(tree, siblings, !flags);
	if (tree->order == CALL_LAST)
		sink_call(tree->stage.next, operation, op, flags);
}

static void tree_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct call_tree *tree = to_tree(sink);
	bool has_call = as_request(op) && op->parent && !(flags & ~OP_HIDDEN);

	if (as_call(op))
		take_call(tree, op, flags);
	else if (has_call && tree->recent_calls[op->parent % NR_RECENT_CALLS] == op->parent)
		sink_call(tree->stage.next, operation, op, 0);
	else if (has_call && (flags || tree->order == CALL_FIRST))
		hold(tree, as_request(op), flags);
	else
		sink_call(tree->stage.next, operation, op, flags);
	release_until(tree, op->path.end - tree->hold);
}

static void tree_header(struct sink *sink, const struct trace_info *info)
{
	to_tree(sink)->hold = info->live ? HOLD_LIVE : HOLD_CAPTURE;
	sink_call(to_tree(sink)->stage.next, header, info);
}

static void tree_quiet(struct sink *sink, s64 ts)
{
	release_until(to_tree(sink), ts - to_tree(sink)->hold);
	sink_call(to_tree(sink)->stage.next, quiet, ts);
}

static void tree_use_source(struct sink *sink, struct source *src)
{
	if (!src)
		release_until(to_tree(sink), INT64_MAX);
	to_tree(sink)->source = src;
	sink_call(to_tree(sink)->stage.next, use_source, src);
}

static void tree_summary(struct sink *sink, const struct summary *summary)
{
	release_until(to_tree(sink), INT64_MAX);
	sink_call(to_tree(sink)->stage.next, summary, summary);
}

static void tree_destroy(struct sink *sink)
{
	struct call_tree *tree = to_tree(sink);

	release_until(tree, INT64_MAX);
	map_clear(&tree->by_call, NULL);
	sink_call(tree->stage.next, destroy);
	free(tree);
}

struct sink *call_tree_stage(enum call_order order, struct sink *next)
{
	struct call_tree *tree = stage_create(sizeof(*tree), next);
	struct sink *sink = &tree->stage.sink;

	sink->header = tree_header;
	sink->operation = tree_operation;
	sink->quiet = tree_quiet;
	sink->use_source = tree_use_source;
	sink->summary = tree_summary;
	sink->destroy = tree_destroy;
	tree->order = order;
	tree->hold = HOLD_CAPTURE;
	TAILQ_INIT(&tree->waiting);
	return sink;
}
