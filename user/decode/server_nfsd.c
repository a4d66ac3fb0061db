// SPDX-License-Identifier: GPL-2.0
/* The events of the NFS server itself: COMPOUNDs, file I/O, errors and callbacks. */
#include <errno.h>

#include "decode/layer.h"
#include "decode/server_names.h"

/* clang-format off */
#define RQST_XID	NEED(U32, xid, "xid")
#define FILE_HANDLE	RQST_XID, MAP(U32, svc.fhandle, "fh_hash")
#define CLIENT_ID	NEED(U32, svc.boot, "cl_boot"), NEED(U32, svc.client, "cl_id")
#define CLIENT		CLIENT_ID, PEER(SOCKADDR, "addr")
#define STATEID		MAP(U32, svc.stateid, "si_id")
#define CALLBACK	CLIENT, NUM(svc.callback, "cb"), NUM(svc.proc, "opcode")

#define RULE(name, kind, flags, ...) \
			{ "nfsd", "nfsd_" name, GROUP_SERVER, STEP_##kind, flags, { __VA_ARGS__ } }
#define NFSD(name, kind, ...)	RULE(name, kind, 0, __VA_ARGS__)
#define EXTRA(name, kind, ...)	RULE(name, kind, RULE_CAPTURE_ONLY, __VA_ARGS__)
#define IO(name, number) \
	NFSD(name "_start", NFSD_IO_START, FILE_HANDLE, SET(svc.proc, number), \
	     NUM(offset, "offset"), NUM(count, "len")), \
	EXTRA(name "_done", NFSD_IO_DONE, FILE_HANDLE, SET(svc.proc, number))
#define IN_IO(name, number)	EXTRA(name, SVC_WORKING, FILE_HANDLE, SET(svc.proc, number))
#define CB_DONE(name, opcode) \
	NFSD("cb_" name "_done", CB_DONE, CLIENT_ID, STATEID, STATUS, SET(svc.proc, opcode))

static const struct decode_rule rules[] = {
	NFSD("compound",		NFSD_COMPOUND,	RQST_XID),
	NFSD("compound_status",		NFSD_OP_DONE,	NEED(U32, svc.position, "resp_opcnt"),
							NEED(U32, svc.nr_ops, "args_opcnt"),
							NEED(S32, status, "status"),
							TEXT(svc.op, "name")),
	IO("read", NFS3_READ),
	IO("write", NFS3_WRITE),
	IO("commit", NFS3_COMMIT),
	EXTRA("fh_verify",		SVC_WORKING,	FILE_HANDLE),
	IN_IO("read_vector", NFS3_READ),
	IN_IO("read_splice", NFS3_READ),
	IN_IO("read_io_done", NFS3_READ),
	IN_IO("write_opened", NFS3_WRITE),
	IN_IO("write_io_done", NFS3_WRITE),
	NFSD("fh_verify_err",		NFSD_ERROR,	FILE_HANDLE, MAP(S32, status, "error")),
	NFSD("read_err",		NFSD_ERROR,	FILE_HANDLE, STATUS),
	NFSD("write_err",		NFSD_ERROR,	FILE_HANDLE, STATUS),
	NFSD("garbage_args_err",	NFSD_ERROR,	RQST_XID, SET(status, -EIO)),
	{ "xprt_listed", "xprt_listed_call", GROUP_SERVER, STEP_SVC_LISTED, 0,
	  { RQST_XID, NEED(OPTIONAL, age_ns, "age_ns"), SAME(version), NUM(svc.proc, "proc"),
	    TEXT(svc.op, "ops"), ADDR_PORT } },

	NFSD("cb_recall",		CB_START,	CLIENT, STATEID, SET(svc.proc, CB_RECALL)),
	NFSD("cb_recall_any",		CB_START,	CLIENT, SET(svc.proc, CB_RECALL_ANY)),
	NFSD("cb_notify_lock",		CB_START,	CLIENT, SET(svc.proc, CB_NOTIFY_LOCK)),
	NFSD("cb_offload",		CB_START,	CLIENT, SET(svc.proc, CB_OFFLOAD)),
	NFSD("cb_work",			CB_START,	CLIENT, TEXT(proc, "procedure")),
	NFSD("cb_queue",		CB_QUEUE,	CALLBACK),
	NFSD("cb_seq_status",		CB_SEQUENCE,	CLIENT_ID, TASK, MAP(S32, status, "tk_status"),
							MAP(S32, svc.sequence_status, "seq_status")),
	CB_DONE("recall", CB_RECALL),
	CB_DONE("recall_any", CB_RECALL_ANY),
	CB_DONE("notify_lock", CB_NOTIFY_LOCK),
	CB_DONE("offload", CB_OFFLOAD),
	CB_DONE("layout", CB_LAYOUTRECALL),
	CB_DONE("getattr", CB_GETATTR),
	NFSD("cb_done",			CB_DONE,	CLIENT, STATUS),
	NFSD("cb_destroy",		CB_FREE,	CALLBACK),
	NFSD("cb_setup",		CB_SETUP,	CLIENT),
	NFSD("cb_setup_err",		CB_SETUP,	CLIENT, MAP(S32, status, "error")),
	NFSD("cb_new_state",		CB_STATE,	CLIENT, NUM(svc.path_state, "state")),
	NFSD("cb_state",		CB_STATE,	CLIENT, NUM(svc.path_state, "state")),

	{ 0 },
};

static const struct text_symbol opcodes[] = {
	{ "CB_NULL", CB_NULL }, { "CB_GETATTR", CB_GETATTR }, { "CB_RECALL", CB_RECALL },
	{ "CB_LAYOUTRECALL", CB_LAYOUTRECALL }, { "CB_NOTIFY", 6 },
	{ "CB_RECALL_ANY", CB_RECALL_ANY }, { "CB_NOTIFY_LOCK", CB_NOTIFY_LOCK },
	{ "CB_OFFLOAD", CB_OFFLOAD }, { 0 },
};

static const struct text_symbol path_states[] = {
	{ "UP", CALLBACK_PATH_UP }, { "UNKNOWN", CALLBACK_PATH_UNKNOWN },
	{ "DOWN", CALLBACK_PATH_DOWN }, { "FAULT", CALLBACK_PATH_FAULT }, { 0 },
};

static const struct text_symbols symbols[] = {
	{ "opcode", opcodes, false }, { "path_state", path_states, false }, { 0 },
};

#define FILE_TEXT	XID_TEXT " fh_hash={fh_hash:x}"
#define CLIENT_TEXT	"client {cl_boot:x}:{cl_id:x}"
#define STATEID_TEXT	" stateid {si_id:x}:{si_generation:x}"

#define FORM(name, form)	{ "nfsd", "nfsd_" name, form, symbols }
#define IO_FORM(name)		FORM(name, FILE_TEXT " offset={offset:d} len={len:d}")
#define DONE_FORM(name)		FORM("cb_" name "_done", CLIENT_TEXT STATEID_TEXT " " STATUS_TEXT)

/* A client that has no callback address yet prints it as "(einval)", or not at all. */
#define CB_FORM(name, rest)	FORM("cb_" name, "addr={addr:address} " CLIENT_TEXT rest), \
				FORM("cb_" name, "addr={:text} " CLIENT_TEXT rest)
#define LIFE_FORM(name)		CB_FORM(name, " cb={cb:pointer} ({:text}) opcode={opcode:opcode}"), \
				CB_FORM(name, " cb={cb:pointer} ({:text})")

static const struct text_pattern patterns[] = {
	FORM("compound",		XID_TEXT " opcnt={opcnt:u}"),
	FORM("compound_status",		"op={resp_opcnt:u}/{args_opcnt:u} {name} " STATUS_TEXT),
	IO_FORM("read_start"),
	IO_FORM("read_vector"),
	IO_FORM("read_splice"),
	IO_FORM("read_io_done"),
	IO_FORM("read_done"),
	IO_FORM("write_start"),
	IO_FORM("write_opened"),
	IO_FORM("write_io_done"),
	IO_FORM("write_done"),
	IO_FORM("commit_start"),
	IO_FORM("commit_done"),
	FORM("fh_verify",		FILE_TEXT),
	FORM("fh_verify_err",		FILE_TEXT " type={:text} access={:text} error={error:d}"),
	FORM("read_err",		FILE_TEXT " offset={offset:d} " STATUS_TEXT),
	FORM("write_err",		FILE_TEXT " offset={offset:d} " STATUS_TEXT),
	FORM("garbage_args_err",	XID_TEXT " vers={vers:u} proc={proc:u}"),
	{ "xprt_listed", "xprt_listed_call",
	  XID_TEXT " age_ns={age_ns:d} prog={prog:u} version={version:u} proc={proc:u}"
	  " addr={addr:text} port={port:text} ops={ops:text}", NULL },

	CB_FORM("recall",		STATEID_TEXT),
	CB_FORM("recall_any",		" keep={keep:u}"),
	CB_FORM("notify_lock",		" fh_hash={fh_hash:x}"),
	CB_FORM("offload",		STATEID_TEXT),
	CB_FORM("work",			" procedure={procedure}"),
	LIFE_FORM("queue"),
	FORM("cb_seq_status",		TASK_TEXT " sessionid={cl_boot:x}:{cl_id:x}:{seqno:x}:{reserved:x}"
					" tk_status={tk_status:d} seq_status={seq_status:d}"),
	DONE_FORM("recall"),
	FORM("cb_recall_any_done",	CLIENT_TEXT " " STATUS_TEXT),
	DONE_FORM("notify_lock"),
	DONE_FORM("offload"),
	DONE_FORM("layout"),
	DONE_FORM("getattr"),
	CB_FORM("done",			" " STATUS_TEXT),
	LIFE_FORM("destroy"),
	CB_FORM("setup",		""),
	CB_FORM("setup_err",		" error={error:d}"),
	CB_FORM("new_state",		" state={state:path_state}"),
	CB_FORM("state",		" state={state:path_state}"),

	{ 0 },
};
/* clang-format on */

const struct layer nfsd_layer = { rules, NULL, patterns };
