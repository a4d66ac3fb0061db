// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/sample.h"

#include <errno.h>

#include "decode/codes.h"
#include "decode/server_names.h"
#include "util/alloc.h"

/* Each 64 KiB costs about as much as one more request. */
#define WEIGHT_SHIFT 16
#define MAX_WEIGHT 1024

static s32 small_count(s64 count)
{
	return MIN(MAX(count, 0), INT32_MAX);
}

static s32 error_of(s64 status)
{
	return status < 0 && status >= INT32_MIN ? status : 0;
}

static enum service service_of(const char *program)
{
	if (!program || !strcmp(program, "nfs"))
		return SERVICE_OTHER;
	if (!strcmp(program, CALLBACK_PROGRAM))
		return SERVICE_CALLBACK;
	if (!strcmp(program, "lockd"))
		return SERVICE_LOCKD;
	return !strcmp(program, "rpcbind") || !strcmp(program, "statd") ? SERVICE_HELPER :
									  SERVICE_OTHER;
}

static void take_path(struct sample *s, const struct path *path, enum side side)
{
	s->start = path_begin(path);
	s->end = path->end;
	s->last_phase = path_phase(path);
	for (u32 i = 0; i < path->count; i++) {
		enum phase phase = path->marks[i].phase;
		s64 length = mark_length(path, i);

		if (phase >= NR_REQUEST_PHASES)
			continue;
		s->phases[phase] += length;
		if (!phase_is_remote(phase))
			continue;

		/* Whatever a client did before it sent a request, the request was waiting. */
		if (s->sent == NONE && side == SIDE_CLIENT && !s->predates_trace) {
			s->phases[PHASE_QUEUE] += s->phases[PHASE_UNKNOWN];
			s->phases[PHASE_UNKNOWN] = 0;
		}
		s->trip += length;
		s->sent = path->marks[i].start + length - s->trip;
	}
}

static void take_server_wait(struct sample *s, const struct server_view *view)
{
	struct server_times *server = &s->server;
	s64 waits[NR_SERVER_WAITS];

	memcpy(waits, view->waits, sizeof(waits));
	waits[SERVER_WAIT_CPU] = time_add(waits[SERVER_WAIT_CPU], view->queue_cpu_ns);
	waits[SERVER_WAIT_DISK] = time_add(waits[SERVER_WAIT_DISK], waits[SERVER_WAIT_JOURNAL]);
	for (enum server_wait wait = SERVER_WAIT_CPU; wait < SERVER_WAIT_OTHER; wait++) {
		if (waits[wait] <= server->wait_ns)
			continue;
		server->wait = wait;
		server->wait_ns = waits[wait];
	}
	server->mostly_journal = waits[SERVER_WAIT_JOURNAL] > waits[SERVER_WAIT_DISK] / 2;
	server->culprit_pid = small_count(view->culprit_pid);
	server->culprit_comm = view->culprit_comm;
}

static void take_server_times(struct sample *s, const struct server_view *view)
{
	/* If the server's capture ends first, take the last phase that it saw. */
	if (s->unfinished && s->last_phase == PHASE_RTT && view->finished == NONE &&
	    view->taken != NONE)
		s->last_phase = PHASE_SERVER;
	s->has_server = true;
	s->server = (struct server_times){
		.arrived = view->arrived,
		.taken = view->taken,
		.left = view->seen_until,
		.thread = small_count(view->pid),
		.threads = MAX(small_count(view->threads), 1),
		.input = view->input,
		.device = view->device,
		.export = view->export,
	};
	if (view->has_waits)
		take_server_wait(s, view);
}

/* An upcall can come while the call is encoded, or while the reply is decoded. */
static void take_upcall(struct sample *s, s64 ns)
{
	static const enum phase phases[] = { PHASE_SEND, PHASE_CLIENT, PHASE_REPLY, PHASE_QUEUE };
	s64 *longest = &s->phases[phases[0]];

	for (size_t i = 1; i < ARRAY_SIZE(phases); i++)
		if (s->phases[phases[i]] > *longest)
			longest = &s->phases[phases[i]];
	s->wait_name = "upcall";
	s->wait_ns = MIN(ns, *longest);
	*longest -= s->wait_ns;
}

static void take_named_wait(struct sample *s, const struct request *req)
{
	if (req->upcall_ns > MAX(req->wait_queue_ns, 0)) {
		take_upcall(s, req->upcall_ns);
	} else if (req->wait_queue && req->wait_queue_ns > 0) {
		s->wait_name = req->wait_queue;
		s->wait_ns = MIN(req->wait_queue_ns, s->end - s->start);
		s->phases[PHASE_QUEUE] = MAX(s->phases[PHASE_QUEUE] - s->wait_ns, 0);
	}
	if (req->prior_wait && req->prior_wait_ns > s->wait_ns) {
		s->wait_name = req->prior_wait;
		s->wait_ns = MIN(req->prior_wait_ns, s->start);
		s->start -= s->wait_ns;
	}
}

/* With no phases to go by, whole lives are compared as round trips would be. */
static void take_as_opaque(struct sample *s)
{
	s->opaque = true;
	s->sent = s->start;
	s->trip = s->end - s->start;
	memset(s->phases, 0, sizeof(s->phases));
}

static struct caller caller_of(const struct owner *owner, u64 call_id)
{
	return (struct caller){
		.comm = owner->comm,
		.cgroup = owner->cgroup,
		.mount = owner->mount,
		.path = owner->path,
		.call_id = call_id,
		.pid = small_count(owner->pid),
		.share = 1,
	};
}

static void take_fields(struct sample *s, const struct request *req)
{
	s64 bytes = MAX(MAX(req->bytes_sent, req->bytes_received), req->count);

	*s = (struct sample){
		.proc = req->proc,
		.failed_op = req->failed_op,
		.sent = NONE,
		.ack = req->send_ack_ns,
		.xid = req->xid,
		.fileid = req->fileid,
		.status = error_of(req->status),
		.restart_status = error_of(req->restart_status),
		.send_status = error_of(req->send_status),
		.attempts = small_count(req->attempts),
		.restarts = small_count(req->restarts),
		.failed_sends = small_count(req->failed_sends),
		.credits = small_count(req->credits),
		.bytes = small_count(bytes),
		.weight = MIN(1 + (small_count(bytes) >> WEIGHT_SHIFT), MAX_WEIGHT),
		.version = MIN(small_count(req->version), UINT8_MAX),
		.caller = caller_of(&req->owner, req->op.parent),
		.retransmissions = MIN(small_count(req->retransmissions), UINT16_MAX),
		.rdma_retries = MIN(small_count(req->rdma_retries), UINT16_MAX),
		.predates_trace = req->op.predates_trace,
		.failure = req->failure,
		.service = service_of(req->program),
		.start_missing = !!(req->op.missing & MISSING_START),
		.end_unknown = !!(req->op.missing & MISSING_END_EVENTS),
		.unfinished = (req->op.missing & (MISSING_END | MISSING_END_EVENTS)) == MISSING_END,
		.lost_connection = req->connection != NONE,
		.usual = NONE,
	};
}

/* Where sends were not recorded, what looks like a wait to be sent can be anything. */
static bool is_opaque(const struct sample *s)
{
	s64 unknown = s->phases[PHASE_UNKNOWN];

	if (s->sent != NONE || s->predates_trace)
		return false;
	if (s->peer->hides_sends && !s->start_missing)
		unknown += s->phases[PHASE_QUEUE] + sample_client_time(s);
	return unknown > (s->end - s->start) / 2;
}

void sample_take(struct sample *s, const struct request *req, struct peer *peer)
{
	take_fields(s, req);
	s->peer = peer;
	if (req->side == SIDE_CLIENT) {
		s->pid = small_count(req->pid);
		memcpy(s->comm, req->comm, sizeof(s->comm) - 1);
	} else {
		s->sender = req->op.peer;
		if (req->server && req->server->main_op)
			s->proc = req->server->main_op;
	}
	take_path(s, &req->op.path, req->side);
	take_named_wait(s, req);
	if (peer && req->op.generation != NONE && (s->credits || s->phases[PHASE_SEND]))
		peer->shows_credit_waits = true;
	if (peer && !req->op.missing && s->sent == NONE && req->status != NONE && req->status >= 0)
		peer->hides_sends = true;
	if (peer && is_opaque(s))
		take_as_opaque(s);
	s->cut_short = !s->trip || (s->start_missing && s->sent == s->start) ||
		       (s->end_unknown && (s->opaque || req->side == SIDE_SERVER ||
					   phase_is_remote(s->last_phase))) ||
		       s->status == -KERNEL_ERESTARTSYS || s->status == -EINTR;
	if (req->server)
		take_server_times(s, req->server);
}

void call_sample_take(struct call_sample *sample, const struct call *call, struct peer *peer)
{
	const struct operation *op = &call->op;
	s64 totals[NR_PHASES];

	*sample = (struct call_sample){
		.s = {
			.peer = peer,
			.proc = call->name ? call->name : "call",
			.start = path_begin(&op->path),
			.end = op->path.end,
			.sent = NONE,
			.xid = NONE,
			.fileid = call->fileid,
			.caller = caller_of(&call->owner, op->id),
			.status = error_of(call->status),
			.restart_status = error_of(call->retry_status),
			.last_phase = path_phase(&op->path),
			.is_call = true,
			.predates_trace = op->predates_trace,
			.unfinished = (op->missing & (MISSING_END | MISSING_END_EVENTS)) == MISSING_END,
		},
		.holder_comm = call->holder_comm,
		.sleeps_in = call->sleeps_in,
		.holder_pid = small_count(call->holder_pid),
		.requests = small_count(call->requests),
		.inferred = call->inferred,
	};
	sample->s.caller.call_name = call->name;
	path_totals(&op->path, totals);
	memcpy(sample->s.phases, totals, sizeof(sample->s.phases));
	memcpy(sample->waits, &totals[PHASE_RPC], sizeof(sample->waits));
}

struct samples samples_by_class(struct samples samples)
{
	struct samples sorted = { xcalloc(samples.count, sizeof(struct sample *)), samples.count };
	u32 first = UINT32_MAX;
	u32 last = 0;
	size_t *next;

	if (!samples.count)
		return sorted;
	for (size_t i = 0; i < samples.count; i++) {
		first = MIN(first, samples.at[i]->class->number);
		last = MAX(last, samples.at[i]->class->number);
	}
	next = xcalloc(last - first + 2, sizeof(*next));
	for (size_t i = 0; i < samples.count; i++)
		next[samples.at[i]->class->number - first + 1]++;
	for (u32 i = 0; i < last - first; i++)
		next[i + 1] += next[i];
	for (size_t i = 0; i < samples.count; i++)
		sorted.at[next[samples.at[i]->class->number - first]++] = samples.at[i];
	free(next);
	return sorted;
}

struct samples samples_next_class(struct samples *rest)
{
	struct samples class = { rest->at, 1 };

	while (class.count < rest->count && rest->at[class.count]->class == rest->at[0]->class)
		class.count++;
	rest->at += class.count;
	rest->count -= class.count;
	return class;
}
