// SPDX-License-Identifier: GPL-2.0
#include "analysis/stage.h"
#include "util/alloc.h"

struct tee {
	struct stage stage;
	struct sink *branch;
};

static struct tee *to_tee(struct sink *sink)
{
	return container_of(sink, struct tee, stage.sink);
}

#define COPY(member, type)                                          \
	static void copy_##member(struct sink *sink, type value)    \
	{                                                           \
		sink_call(to_tee(sink)->branch, member, value);     \
		sink_call(to_tee(sink)->stage.next, member, value); \
	}

COPY(header, const struct trace_info *)
COPY(loss, const struct loss *)
COPY(finding, const struct finding *)
COPY(summary, const struct summary *)

static void copy_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	if (!flags)
		sink_call(to_tee(sink)->branch, operation, op, flags);
	sink_call(to_tee(sink)->stage.next, operation, op, flags);
}

static void destroy(struct sink *sink)
{
	sink_call(to_tee(sink)->branch, destroy);
	sink_call(to_tee(sink)->stage.next, destroy);
	free(sink);
}

struct sink *tee_stage(struct sink *branch, struct sink *next)
{
	struct tee *tee = stage_create(sizeof(*tee), next);
	struct sink *sink = &tee->stage.sink;

	sink->header = copy_header;
	sink->operation = copy_operation;
	sink->loss = copy_loss;
	sink->finding = copy_finding;
	sink->summary = copy_summary;
	sink->destroy = destroy;
	tee->branch = branch;
	return sink;
}
