// SPDX-License-Identifier: GPL-2.0
/* The requests that nfsd was already serving when the trace began. It lists them without threads.
 */
#include "decode/codes.h"
#include "decode/server_names.h"
#include "timeline/server/state.h"
#include "util/intern.h"
#include "util/span.h"

static bool is_known(const struct server *server, s64 xid)
{
	const struct server_request *rqst;

	TAILQ_FOREACH(rqst, &server->open, link)
		if (rqst->req.xid == xid)
			return true;
	return false;
}

static void name_main_op(struct server_request *rqst, struct span numbers)
{
	while (numbers.len) {
		const char *name = nfs4_op_name(span_number(span_take(&numbers, ',')));

		if (name)
			rqst_choose_main_op(rqst, intern_string(name));
	}
}

/* Whichever thread next names its XID carries on with it. */
void server_list_request(struct server *server, const struct step *step)
{
	struct server_request *rqst;

	if (step->n.age_ns == NONE || is_known(server, step->n.xid))
		return;
	rqst = rqst_open(server, PHASE_SERVER, step->ts - step->n.age_ns);
	rqst->req.op.predates_trace = true;
	rqst->received = true;
	rqst->is_request = true;
	rqst->last_opener = STEP_NFSD_COMPOUND;
	rqst->whole_at = rqst->last_ts;
	rqst->view.taken = rqst->last_ts;
	rqst->req.program = intern_string("nfsd");
	rqst->req.version = step->n.version;
	rqst->req.proc = service_proc_name("nfsd", step->n.version, step->n.svc.proc);
	rqst->is_compound = step->n.version == 4 && step->n.svc.proc;
	name_main_op(rqst, step->svc.op);
	rqst_set_conn(rqst, conn_of(server, step->peer));
	rqst_identify(rqst, step->n.xid);
	rqst_log(rqst, step);
	rqst_park(rqst);
}
