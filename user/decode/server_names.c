// SPDX-License-Identifier: GPL-2.0
#include "decode/server_names.h"

#include <string.h>
#include <strings.h>

#include "util/intern.h"

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define NAME_AT(names, i) \
	((u64)(i) < ARRAY_SIZE(names) && (names)[i] ? intern_string((names)[i]) : NULL)

static bool is_one_of(const char *name, const char *const *names)
{
	for (; name && *names; names++)
		if (!strcasecmp(name, *names))
			return true;
	return false;
}

/* Kernels before 5.12 give only the number. */
const char *service_proc_name(const char *service, s64 version, s64 proc)
{
	static const char *const nfs3[] = {
		"NULL",	  "GETATTR", "SETATTR",	 "LOOKUP", "ACCESS",  "READLINK",
		"READ",	  "WRITE",   "CREATE",	 "MKDIR",  "SYMLINK", "MKNOD",
		"REMOVE", "RMDIR",   "RENAME",	 "LINK",   "READDIR", "READDIRPLUS",
		"FSSTAT", "FSINFO",  "PATHCONF", "COMMIT",
	};
	static const char *const nfs4[] = { "NULL", "COMPOUND" };
	static const char *const nlm[] = {
		"NULL",	    "TEST",	  "LOCK",	"CANCEL",      "UNLOCK",      "GRANTED",
		"TEST_MSG", "LOCK_MSG",	  "CANCEL_MSG", "UNLOCK_MSG",  "GRANTED_MSG", "TEST_RES",
		"LOCK_RES", "CANCEL_RES", "UNLOCK_RES", "GRANTED_RES", "SM_NOTIFY",
	};

	if (is_one_of(service, NAMES("lockd")))
		return NAME_AT(nlm, proc);
	if (!is_one_of(service, NAMES("nfsd")))
		return NULL;
	if (version == 3)
		return NAME_AT(nfs3, proc);
	return version == 4 ? NAME_AT(nfs4, proc) : NULL;
}

const char *callback_name(s64 opcode)
{
	static const char *const names[] = {
		[CB_NULL] = "CB_NULL",
		[CB_GETATTR] = "CB_GETATTR",
		[CB_RECALL] = "CB_RECALL",
		[CB_LAYOUTRECALL] = "CB_LAYOUTRECALL",
		[6] = "CB_NOTIFY",
		[CB_RECALL_ANY] = "CB_RECALL_ANY",
		[CB_NOTIFY_LOCK] = "CB_NOTIFY_LOCK",
		[CB_OFFLOAD] = "CB_OFFLOAD",
	};

	return NAME_AT(names, opcode);
}

int nfs4_op_weight(const char *op)
{
	if (is_one_of(op, NAMES("SEQUENCE", "PUTFH", "PUTROOTFH", "PUTPUBFH", "SAVEFH", "RESTOREFH",
				"GETFH")))
		return 0;
	return strcmp(op, "GETATTR") ? 2 : 1;
}

bool is_lock_callback(const char *program, const char *proc)
{
	return is_one_of(program, NAMES("lockd")) &&
	       is_one_of(proc, NAMES("GRANTED", "GRANTED_MSG"));
}

bool is_callback_service(const char *service)
{
	return is_one_of(service, NAMES("NFSv4 callback"));
}

bool is_sent_by_servers(const char *program, const char *proc)
{
	return is_one_of(program, NAMES(CALLBACK_PROGRAM, "rpcbind", "statd", "gssproxy")) ||
	       is_lock_callback(program, proc) ||
	       (is_one_of(program, NAMES("lockd")) && is_one_of(proc, NAMES("NULL")));
}

bool procs_agree(const char *on_client, const char *on_server)
{
	return !on_client || !on_server || on_client == on_server ||
	       is_one_of(on_server, NAMES("COMPOUND", "unknown", on_client)) ||
	       (!strcmp(on_client, "READ_PLUS") && !strcmp(on_server, "READ"));
}
