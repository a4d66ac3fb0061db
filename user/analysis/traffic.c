// SPDX-License-Identifier: GPL-2.0
#include "analysis/traffic.h"

#include "analysis/stage.h"

struct traffic_stage {
	struct stage stage;
	struct traffic *traffic;
};

static void add_request(struct traffic *traffic, const struct request *req)
{
	traffic->requests++;
	traffic->sent += MAX(req->bytes_sent, 0);
	traffic->received += MAX(req->bytes_received, 0);
	traffic->unmeasured += req->op.missing || (req->attempts && req->bytes_sent == NONE);
}

static void on_operation(struct sink *sink, const struct operation *op, unsigned int flags)
{
	struct traffic_stage *stage = container_of(sink, struct traffic_stage, stage.sink);

	if (shown_request(op, flags))
		add_request(stage->traffic, as_request(op));
	sink_call(stage->stage.next, operation, op, flags);
}

struct sink *traffic_stage(struct traffic *traffic, struct sink *next)
{
	struct traffic_stage *stage = stage_create(sizeof(*stage), next);

	stage->stage.sink.operation = on_operation;
	stage->traffic = traffic;
	return &stage->stage.sink;
}
