// SPDX-License-Identifier: GPL-2.0
/*
 * The stock events of the NFS client. Most have no printed form here: they are
 * read as NAME=VALUE pairs, whose order has changed many times.
 */
#include "decode/layer.h"

/* clang-format off */
#define FILE_ID		MAP(DEVICE, dev, "dev"), NEED(FILEID, fileid, "fileid"), SAME(fhandle)
#define IO(name)	LITERAL(proc, name), FILE_ID, SAME(offset), SAME(count), NUM(count, "arg_count")
#define IO_ERROR	MAP(ERROR, status, "error"), MAP(ERROR, status, "status")
#define ERROR		MAP(UNSIGNED_ERROR, status, "error")
#define NFS4		LITERAL(program, "nfs"), SET(version, 4)

#define RULE(system, name, kind, flags, ...) \
	{ system, name, GROUP_NFS, STEP_##kind, flags, { __VA_ARGS__ } }
#define NFS(name, kind, ...)	RULE("nfs", "nfs_" name, kind, 0, __VA_ARGS__)
#define STARTS(name, proc)	RULE("nfs", "nfs_initiate_" name, FILE_IO, RULE_WITHOUT_MODULE, IO(proc), \
				     LITERAL(program, "nfs"))
#define IF_RECORDED(system, name, kind, ...) \
	RULE(system, system "_" name, kind, RULE_CAPTURE_ONLY, __VA_ARGS__)
#define DONE(name, proc)	IF_RECORDED("nfs", name, FILE_IO_DONE, IO(proc), IO_ERROR, \
					    LITERAL(program, "nfs"))
#define DONE4(name, proc)	IF_RECORDED("nfs4", name, FILE_IO_DONE, IO(proc), ERROR, NFS4)
#define RESULT4(name, what)	IF_RECORDED("nfs4", name, NFS_RESULT, LITERAL(proc, what), ERROR, NFS4)

static const struct decode_rule rules[] = {
	STARTS("read",		"READ"),
	STARTS("write",		"WRITE"),
	STARTS("commit",	"COMMIT"),
	NFS("xdr_status",	NFS_STATUS,	TASK, XID, ERROR, TEXT(program, "program"),
						SAME(version), TEXT(proc, "procedure")),
	RULE("nfs4", "nfs4_xdr_status", NFS_STATUS, 0, TASK, XID, ERROR, NFS4, NUM(nfs_op, "op"),
						NUM(nfs_op, "operation")),

	DONE("readpage_done",		"READ"),
	DONE("writeback_done",		"WRITE"),
	DONE("commit_done",		"COMMIT"),
	DONE4("read",			"READ"),
	DONE4("write",			"WRITE"),
	DONE4("commit",			"COMMIT"),
	DONE4("pnfs_read",		"READ"),
	DONE4("pnfs_write",		"WRITE"),
	DONE4("pnfs_commit_ds",		"COMMIT"),

	RESULT4("access",		"ACCESS"),
	RESULT4("close",		"CLOSE"),
	RESULT4("create_session",	"CREATE_SESSION"),
	RESULT4("delegreturn_exit",	"DELEGRETURN"),
	RESULT4("exchange_id",		"EXCHANGE_ID"),
	RESULT4("get_lock",		"LOCKT"),
	RESULT4("getattr",		"GETATTR"),
	RESULT4("layoutget",		"LAYOUTGET"),
	RESULT4("lookup",		"LOOKUP"),
	RESULT4("mkdir",		"CREATE"),
	RESULT4("open_file",		"OPEN"),
	RESULT4("readdir",		"READDIR"),
	RESULT4("readlink",		"READLINK"),
	RESULT4("remove",		"REMOVE"),
	RESULT4("rename",		"RENAME"),
	RESULT4("renew_async",		"RENEW"),
	RESULT4("sequence",		"SEQUENCE"),
	RESULT4("set_lock",		"LOCK"),
	RESULT4("setattr",		"SETATTR"),
	RESULT4("unlock",		"LOCKU"),

	IF_RECORDED("nfs4", "sequence_done",		SEQUENCE_DONE,	ERROR, NFS4),
	IF_RECORDED("nfs4", "map_uid_to_name",		ID_MAPPED,	ERROR),
	IF_RECORDED("nfs4", "map_gid_to_group",		ID_MAPPED,	ERROR),
	IF_RECORDED("nfs4", "map_name_to_uid",		ID_MAPPED,	ERROR),
	IF_RECORDED("nfs4", "map_group_to_gid",		ID_MAPPED,	ERROR),
	IF_RECORDED("nfs4", "open_stateid_update_wait",	STATEID_WAIT,	ERROR),
	IF_RECORDED("nfs4", "open_stateid_update",	STATEID_UPDATE,	ERROR),

	{ 0 },
};

#define FILE_TEXT	"fileid={:x}:{:x}:{fileid:u} fhandle={fhandle:x}"
#define RANGE		"offset={offset:d} count={count:u}"
#define ERROR_TEXT	"error={error:d} ({:text})"

#define NFS_FORM(name, form)	{ "nfs", name, form, NULL }

/* A vendor's modules print more about the file before the range. */
#define INITIATE(name)	NFS_FORM(name, FILE_TEXT " " RANGE), NFS_FORM(name, FILE_TEXT " {:text}" RANGE)

static const struct text_pattern patterns[] = {
	INITIATE("nfs_initiate_read"),
	NFS_FORM("nfs_initiate_read",	RANGE " " FILE_TEXT),
	INITIATE("nfs_initiate_commit"),
	NFS_FORM("nfs_initiate_commit",	RANGE " " FILE_TEXT),
	INITIATE("nfs_initiate_write"),
	NFS_FORM("nfs_initiate_write",	RANGE " stable={:text} " FILE_TEXT),

	{ 0 },
};

static const struct text_pattern timeline_patterns[] = {
	NFS_FORM("nfs_xdr_status",	TASK_TEXT " " XID_TEXT " {program}v{version:d} {procedure} "
					ERROR_TEXT),
	NFS_FORM("nfs_xdr_status",	TASK_TEXT " " XID_TEXT " " ERROR_TEXT),
	NFS_FORM("nfs_xdr_status",	ERROR_TEXT),
	{ 0 },
};
/* clang-format on */

const struct layer nfs_layer = { rules, patterns, timeline_patterns };

bool proc_does_io(const char *proc, const char *io)
{
	return !strcmp(proc, io) || (!strcmp(proc, "READ_PLUS") && !strcmp(io, "READ"));
}
