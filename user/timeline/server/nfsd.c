// SPDX-License-Identifier: GPL-2.0
/* What nfsd's own events add to a request: its operations, its file and its NFS status. */
#include "decode/codes.h"
#include "decode/server_names.h"
#include "timeline/server/state.h"
#include "util/intern.h"
#include "util/span.h"

#define MAX_LISTED_OPS 16
#define MAX_OP_NAME 24

/* Without the RPC server's events, the end of nfsd's work is the last that is known. */
static void finish_work(struct server_request *rqst, s64 ts)
{
	if (!has_seen(rqst->server, STEP_SVC_FINISH))
		rqst->view.finished = MAX(ts, rqst->last_ts);
	if (rqst->req.status == NONE)
		rqst->req.status = 0;
	if (!rqst->worker && !server_has_rpc_events(rqst->server))
		rqst_leave(rqst);
}

static void set_compound(struct server_request *rqst)
{
	if (rqst->is_compound)
		return;
	rqst->is_compound = true;
	rqst->req.proc = intern_string("COMPOUND");
	rqst->req.version = 4;
}

/* Some events give an NFS status, and others a negative errno. */
static void set_error(struct server_request *rqst, s64 nfs_status)
{
	rqst->req.status = nfs_status < 0 ? nfs_status :
					    nfs_status_to_error(-nfs_status, rqst->req.version);
	rqst->req.nfs_status = rqst->req.status;
}

void rqst_choose_main_op(struct server_request *rqst, const char *op)
{
	const char *former = rqst->view.main_op;

	if (op && nfs4_op_weight(op) > (former ? nfs4_op_weight(former) : 0))
		rqst->view.main_op = op;
}

/* The list is given only if it starts with the first operation and has no hole. */
static void list_op(struct server_request *rqst, const char *op, s64 position)
{
	const char *ops = rqst->req.ops;
	char text[INTERN_MAX_LEN + MAX_OP_NAME + 2];

	if (!op || position != rqst->nr_ops_done + 1) {
		rqst->req.ops = NULL;
	} else if (position == 1) {
		rqst->req.ops = op;
	} else if (ops && position <= MAX_LISTED_OPS + 1) {
		stpcpy(stpcpy(stpcpy(text, ops), ","), position > MAX_LISTED_OPS ? "..." : op);
		rqst->req.ops = intern_string(text);
	}
	rqst->nr_ops_done = position;
}

static void op_done(struct server_request *rqst, const struct step *step)
{
	struct span name = span_starts(step->svc.op, "OP_") ? span_from(step->svc.op, 3) :
							      step->svc.op;
	const char *op = name.len <= MAX_OP_NAME ? intern(name) : NULL;

	set_compound(rqst);
	list_op(rqst, op, step->n.svc.position);
	rqst_choose_main_op(rqst, op);
	rqst->io_proc = 0;
	rqst->view.finished = NONE;
	rqst->req.status = NONE;
	rqst->req.nfs_status = NONE;
	if (step->n.status) {
		set_error(rqst, step->n.status);
		rqst->req.failed_op = op;
	} else if (step->n.svc.position < step->n.svc.nr_ops) {
		return;
	}
	if (!rqst->view.main_op)
		rqst->view.main_op = op;
	finish_work(rqst, step->ts);
}

static void name_io(struct server_request *rqst, const struct step *step)
{
	const char *name;

	if (rqst->req.proc && !rqst->is_compound)
		return;
	name = service_proc_name("nfsd", 3, step->n.svc.proc);
	if (rqst->is_compound)
		rqst_choose_main_op(rqst, name);
	else
		rqst->req.proc = name;
}

static void set_owner(struct server_request *rqst, const struct step *step)
{
	struct request *req = &rqst->req;

	req->owner.uid = step->n.uid == UINT32_MAX ? NONE : step->n.uid;
	req->owner.mount = intern_long(step->mount);
	req->owner.path = intern_long(step->path);
	req->dev = step->n.dev;
	req->fileid = step->n.fileid;
	rqst->view.export = req->owner.mount;
	rqst->view.device = intern(step->svc.device);
}

static void end_io(struct server_request *rqst, s64 ts)
{
	rqst->io_proc = 0;
	if (!rqst->is_compound)
		finish_work(rqst, ts);
}

void rqst_nfsd_step(struct server_request *rqst, const struct step *step)
{
	if (!rqst->req.program)
		rqst->req.program = intern_string("nfsd");

	switch (step->kind) {
	case STEP_NFSD_COMPOUND:
		set_compound(rqst);
		break;
	case STEP_SVC_WORKING:
		if (step->n.svc.proc != NONE)
			name_io(rqst, step);
		break;
	case STEP_NFSD_SERVED:
		set_owner(rqst, step);
		break;
	case STEP_NFSD_OP_DONE:
		op_done(rqst, step);
		break;
	case STEP_NFSD_IO_START:
		name_io(rqst, step);
		rqst->req.fhandle = step->n.svc.fhandle;
		rqst->req.offset = step->n.offset;
		rqst->req.count = step->n.count;
		rqst->io_proc = step->n.svc.proc;
		break;
	case STEP_NFSD_IO_DONE:
		name_io(rqst, step);
		rqst->server->io_ends_seen |= BIT(step->n.svc.proc);
		end_io(rqst, step->ts);
		break;
	default:
		/* A COMPOUND's operation can recover from an error, and reports its own status. */
		if (!rqst->is_compound && step->n.status != NONE && step->n.status)
			set_error(rqst, step->n.status);
		if (rqst->io_proc)
			end_io(rqst, step->ts);
	}
}
