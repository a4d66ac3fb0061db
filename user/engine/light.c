// SPDX-License-Identifier: GPL-2.0
#include "engine/light.h"

#include <stdio.h>

#include "model/attribute.h"
#include "source/bpf/bpf.h"
#include "util/intern.h"
#include "util/span.h"

#define NR_NAMES 256
#define NAME_LIFETIME (10 * NS_PER_S)

/* A worker ends an asynchronous request, so the name of its process is looked up. */
static const char *process_name(s32 pid, s64 now)
{
	static struct name {
		s32 pid;
		s64 read_at;
		char comm[COMM_SIZE];
	} names[NR_NAMES];
	struct name *name = &names[(u32)pid % NR_NAMES];
	char path[32];
	FILE *file;

	if (name->pid == pid && now - name->read_at < NAME_LIFETIME)
		return name->comm;
	*name = (struct name){ .pid = pid, .read_at = now };
	snprintf(path, sizeof(path), "/proc/%d/comm", pid);
	file = fopen(path, "re");
	if (!file)
		return name->comm;
	if (fgets(name->comm, sizeof(name->comm), file))
		name->comm[strcspn(name->comm, "\n")] = '\0';
	fclose(file);
	return name->comm;
}

static void describe(struct request *req, const struct bpf_sum *from)
{
	const struct xprt_bpf_sum *sum = from->sum;
	s32 pid = sum->key.owner;

	attributes_init(req);
	req->op.transport = sum->transport;
	req->op.xprt = sum->xprt_id;
	req->op.generation = sum->generation;
	req->op.peer = intern_string(from->peer);
	req->client = sum->client_id < 0 ? NONE : sum->client_id;
	req->program = intern_string(sum->program);
	req->proc = intern_string(sum->proc);
	req->version = sum->version;
	req->status = sum->key.status;
	req->pid = pid;
	span_copy(req->comm, sizeof(req->comm),
		  span_of(pid == sum->head.pid ? sum->head.comm : process_name(pid, sum->head.ts)));
	if (sum->count == 1) {
		req->task = sum->task_id;
		req->xid = sum->xid;
	}
}

/* Pass on @req as @count requests that have these @amounts together. */
static void pass_on(struct reading *reading, struct request *req, s64 end,
		    const struct xprt_bpf_amounts *amounts, s64 count)
{
	struct engine *engine = reading->engine;
	struct path *path = &req->op.path;
	s64 start = end - amounts->total_ns / count;
	s64 sent = MIN(start + MAX(amounts->queue_ns, 0) / count, end);

	if (amounts->rtt_ns > 0) {
		path_start(path, PHASE_QUEUE, start);
		path_append(path, PHASE_RTT, sent);
		path_append(path, PHASE_REPLY, MIN(sent + amounts->rtt_ns / count, end));
	} else {
		path_start(path, PHASE_UNKNOWN, start);
	}
	path_finish(path, end);
	req->op.id = ++engine->last_id;
	req->others = count - 1;
	req->bytes_sent = amounts->bytes_sent;
	req->bytes_received = amounts->bytes_received;
	engine->summary.requests += count;
	sink_call(engine->sink, operation, &req->op, 0);
}

/* The slowest comes alone, so that a maximum is exact. */
static void pass_on_sum(struct reading *reading, const struct bpf_sum *from)
{
	const struct xprt_bpf_sum *sum = from->sum;
	struct request req = { 0 };
	struct xprt_bpf_amounts rest = {
		.total_ns = sum->all.total_ns - sum->slowest.total_ns,
		.queue_ns = sum->all.queue_ns - sum->slowest.queue_ns,
		.rtt_ns = sum->all.rtt_ns - sum->slowest.rtt_ns,
		.bytes_sent = sum->all.bytes_sent - sum->slowest.bytes_sent,
		.bytes_received = sum->all.bytes_received - sum->slowest.bytes_received,
	};

	describe(&req, from);
	pass_on(reading, &req, sum->head.ts, &sum->slowest, 1);
	if (sum->count > 1)
		pass_on(reading, &req, sum->head.ts, &rest, (s64)sum->count - 1);
	path_free(&req.op.path);
}

void light_tap(struct reading *reading, const struct event *ev)
{
	if (ev->kind == EVENT_RECORD && !ev->type)
		pass_on_sum(reading, (const void *)ev->data);
	else
		reading_decode(reading, ev);
}
