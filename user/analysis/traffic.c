// SPDX-License-Identifier: GPL-2.0
#include "analysis/traffic.h"

#include "analysis/stage.h"

struct traffic_stage {
	struct stage stage;
	struct traffic *traffic;
};

static void on_request(struct sink *sink, const struct request *req)
{
	struct traffic_stage *stage = container_of(sink, struct traffic_stage, stage.sink);
	struct traffic *traffic = stage->traffic;

	traffic->requests++;
	traffic->sent += MAX(req->bytes_sent, 0);
	traffic->received += MAX(req->bytes_received, 0);
	traffic->unmeasured += req->op.missing || (req->attempts && req->bytes_sent == NONE);
	sink_call(stage->stage.next, request, req);
}

struct sink *traffic_stage(struct traffic *traffic, struct sink *next)
{
	struct traffic_stage *stage = stage_create(sizeof(*stage), next);

	stage->stage.sink.request = on_request;
	stage->traffic = traffic;
	return &stage->stage.sink;
}
