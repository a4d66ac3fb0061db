// SPDX-License-Identifier: GPL-2.0
#include "decode/codes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define NAME_IN(table, index) \
	((index) >= 0 && (index) < (s64)ARRAY_SIZE(table) ? (table)[index] : NULL)

#define NFS3ERR_JUKEBOX 10008
#define KERNEL_EBADHANDLE 521
#define KERNEL_EJUKEBOX 528

/* Numbers that never leave the kernel, from KERNEL_ERESTARTSYS on. */
static const char *const internal_errors[] = {
	[0] = "ERESTARTSYS", [9] = "EBADHANDLE",       [10] = "ENOTSYNC",     [11] = "EBADCOOKIE",
	[12] = "ENOTSUPP",   [13] = "ETOOSMALL",       [14] = "ESERVERFAULT", [15] = "EBADTYPE",
	[16] = "EJUKEBOX",   [18] = "ERECALLCONFLICT", [19] = "ENOGRACE",
};

#define NFS4(code, name) [(code)-FIRST_NFS_ERROR] = "NFS4ERR_" #name

static const char *const nfs_errors[] = {
	NFS4(10001, BADHANDLE),
	NFS4(10003, BAD_COOKIE),
	NFS4(10004, NOTSUPP),
	NFS4(10005, TOOSMALL),
	NFS4(10006, SERVERFAULT),
	NFS4(10007, BADTYPE),
	NFS4(10008, DELAY),
	NFS4(10009, SAME),
	NFS4(10010, DENIED),
	NFS4(10011, EXPIRED),
	NFS4(10012, LOCKED),
	NFS4(10013, GRACE),
	NFS4(10014, FHEXPIRED),
	NFS4(10015, SHARE_DENIED),
	NFS4(10016, WRONGSEC),
	NFS4(10017, CLID_INUSE),
	NFS4(10018, RESOURCE),
	NFS4(10019, MOVED),
	NFS4(10020, NOFILEHANDLE),
	NFS4(10021, MINOR_VERS_MISMATCH),
	NFS4(10022, STALE_CLIENTID),
	NFS4(10023, STALE_STATEID),
	NFS4(10024, OLD_STATEID),
	NFS4(10025, BAD_STATEID),
	NFS4(10026, BAD_SEQID),
	NFS4(10027, NOT_SAME),
	NFS4(10028, LOCK_RANGE),
	NFS4(10029, SYMLINK),
	NFS4(10030, RESTOREFH),
	NFS4(10031, LEASE_MOVED),
	NFS4(10032, ATTRNOTSUPP),
	NFS4(10033, NO_GRACE),
	NFS4(10034, RECLAIM_BAD),
	NFS4(10035, RECLAIM_CONFLICT),
	NFS4(10036, BADXDR),
	NFS4(10037, LOCKS_HELD),
	NFS4(10038, OPENMODE),
	NFS4(10039, BADOWNER),
	NFS4(10040, BADCHAR),
	NFS4(10041, BADNAME),
	NFS4(10042, BAD_RANGE),
	NFS4(10043, LOCK_NOTSUPP),
	NFS4(10044, OP_ILLEGAL),
	NFS4(10045, DEADLOCK),
	NFS4(10046, FILE_OPEN),
	NFS4(10047, ADMIN_REVOKED),
	NFS4(10048, CB_PATH_DOWN),
	NFS4(10049, BADIOMODE),
	NFS4(10050, BADLAYOUT),
	NFS4(10051, BAD_SESSION_DIGEST),
	NFS4(10052, BADSESSION),
	NFS4(10053, BADSLOT),
	NFS4(10054, COMPLETE_ALREADY),
	NFS4(10055, CONN_NOT_BOUND_TO_SESSION),
	NFS4(10056, DELEG_ALREADY_WANTED),
	NFS4(10057, BACK_CHAN_BUSY),
	NFS4(10058, LAYOUTTRYLATER),
	NFS4(10059, LAYOUTUNAVAILABLE),
	NFS4(10060, NOMATCHING_LAYOUT),
	NFS4(10061, RECALLCONFLICT),
	NFS4(10062, UNKNOWN_LAYOUTTYPE),
	NFS4(10063, SEQ_MISORDERED),
	NFS4(10064, SEQUENCE_POS),
	NFS4(10065, REQ_TOO_BIG),
	NFS4(10066, REP_TOO_BIG),
	NFS4(10067, REP_TOO_BIG_TO_CACHE),
	NFS4(10068, RETRY_UNCACHED_REP),
	NFS4(10069, UNSAFE_COMPOUND),
	NFS4(10070, TOO_MANY_OPS),
	NFS4(10071, OP_NOT_IN_SESSION),
	NFS4(10072, HASH_ALG_UNSUPP),
	NFS4(10074, CLIENTID_BUSY),
	NFS4(10075, PNFS_IO_HOLE),
	NFS4(10076, SEQ_FALSE_RETRY),
	NFS4(10077, BAD_HIGH_SLOT),
	NFS4(10078, DEADSESSION),
	NFS4(10079, ENCR_ALG_UNSUPP),
	NFS4(10080, PNFS_NO_LAYOUT),
	NFS4(10081, NOT_ONLY_OP),
	NFS4(10082, WRONG_CRED),
	NFS4(10083, WRONG_TYPE),
	NFS4(10084, DIRDELEG_UNAVAIL),
	NFS4(10085, REJECT_DELEG),
	NFS4(10086, RETURNCONFLICT),
	NFS4(10087, DELEG_REVOKED),
	NFS4(10088, PARTNER_NOTSUPP),
	NFS4(10089, PARTNER_NO_AUTH),
	NFS4(10090, UNION_NOTSUPP),
	NFS4(10091, OFFLOAD_DENIED),
	NFS4(10092, WRONG_LFS),
	NFS4(10093, BADLABEL),
	NFS4(10094, OFFLOAD_NO_REQS),
	NFS4(10095, NOXATTR),
	NFS4(10096, XATTR2BIG),
};

const char *status_name(s64 status)
{
	if (status >= 0 || status < INT32_MIN)
		return NULL;
	if (-status >= FIRST_NFS_ERROR)
		return NAME_IN(nfs_errors, -status - FIRST_NFS_ERROR);
	if (-status >= KERNEL_ERESTARTSYS)
		return NAME_IN(internal_errors, -status - KERNEL_ERESTARTSYS);
	return strerrorname_np((int)-status);
}

const char *completion_name(s64 code)
{
	static const char *const names[] = {
		"SUCCESS",	    "LOC_LEN_ERR",	 "LOC_QP_OP_ERR",     "LOC_EEC_OP_ERR",
		"LOC_PROT_ERR",	    "WR_FLUSH_ERR",	 "MW_BIND_ERR",	      "BAD_RESP_ERR",
		"LOC_ACCESS_ERR",   "REM_INV_REQ_ERR",	 "REM_ACCESS_ERR",    "REM_OP_ERR",
		"RETRY_EXC_ERR",    "RNR_RETRY_EXC_ERR", "LOC_RDD_VIOL_ERR",  "REM_INV_RD_REQ_ERR",
		"REM_ABORT_ERR",    "INV_EECN_ERR",	 "INV_EEC_STATE_ERR", "FATAL_ERR",
		"RESP_TIMEOUT_ERR", "GENERAL_ERR",
	};

	return NAME_IN(names, code);
}

const char *cm_event_name(s64 code)
{
	static const char *const names[] = {
		"ADDR_RESOLVED",   "ADDR_ERROR",       "ROUTE_RESOLVED", "ROUTE_ERROR",
		"CONNECT_REQUEST", "CONNECT_RESPONSE", "CONNECT_ERROR",	 "UNREACHABLE",
		"REJECTED",	   "ESTABLISHED",      "DISCONNECTED",	 "DEVICE_REMOVAL",
		"MULTICAST_JOIN",  "MULTICAST_ERROR",  "ADDR_CHANGE",	 "TIMEWAIT_EXIT",
	};

	return NAME_IN(names, code);
}

const char *nfs4_op_name(s64 op)
{
	/* clang-format off */
	static const char *const names[] = {
		[3] = "ACCESS", "CLOSE", "COMMIT", "CREATE", "DELEGPURGE", "DELEGRETURN", "GETATTR",
		"GETFH", "LINK", "LOCK", "LOCKT", "LOCKU", "LOOKUP", "LOOKUPP", "NVERIFY", "OPEN",
		"OPENATTR", "OPEN_CONFIRM", "OPEN_DOWNGRADE", "PUTFH", "PUTPUBFH", "PUTROOTFH",
		"READ", "READDIR", "READLINK", "REMOVE", "RENAME", "RENEW", "RESTOREFH", "SAVEFH",
		"SECINFO", "SETATTR", "SETCLIENTID", "SETCLIENTID_CONFIRM", "VERIFY", "WRITE",
		"RELEASE_LOCKOWNER", "BACKCHANNEL_CTL", "BIND_CONN_TO_SESSION", "EXCHANGE_ID",
		"CREATE_SESSION", "DESTROY_SESSION", "FREE_STATEID", "GET_DIR_DELEGATION",
		"GETDEVICEINFO", "GETDEVICELIST", "LAYOUTCOMMIT", "LAYOUTGET", "LAYOUTRETURN",
		"SECINFO_NO_NAME", "SEQUENCE", "SET_SSV", "TEST_STATEID", "WANT_DELEGATION",
		"DESTROY_CLIENTID", "RECLAIM_COMPLETE", "ALLOCATE", "COPY", "COPY_NOTIFY",
		"DEALLOCATE", "IO_ADVISE", "LAYOUTERROR", "LAYOUTSTATS", "OFFLOAD_CANCEL",
		"OFFLOAD_STATUS", "READ_PLUS", "SEEK", "WRITE_SAME", "CLONE", "GETXATTR",
		"SETXATTR", "LISTXATTRS", "REMOVEXATTR",
	};
	/* clang-format on */

	return NAME_IN(names, op);
}

s64 nfs_status_to_error(s64 status, s64 version)
{
	/* The other numbers below 10000 are the same in NFS and in Linux. */
	static const int errors[] = {
		[63] = ENAMETOOLONG, [66] = ENOTEMPTY, [69] = EDQUOT, [70] = ESTALE, [71] = EREMOTE,
	};

	if (status >= 0 || status == NONE)
		return status;
	if (-status < (s64)ARRAY_SIZE(errors) && errors[-status])
		return -errors[-status];

	/* NFS3ERR_BADHANDLE to NFS3ERR_JUKEBOX are in the order of EBADHANDLE to EJUKEBOX. */
	if (version != 4 && -status >= FIRST_NFS_ERROR && -status <= NFS3ERR_JUKEBOX)
		return status + FIRST_NFS_ERROR - KERNEL_EBADHANDLE;
	return status;
}

struct short_text format_status(s64 status)
{
	const char *name = status < 0 ? status_name(status) : "ok";
	struct short_text result;

	if (name)
		snprintf(result.text, sizeof(result.text), "%s", name);
	else
		snprintf(result.text, sizeof(result.text), "error %" PRId64, status);
	return result;
}

enum retry retry_after(s64 status)
{
	switch (status) {
	case -KERNEL_EJUKEBOX:
	case -10008: /* DELAY */
	case -10013: /* GRACE */
		return RETRY_AFTER_BACKOFF;
	case -10010: /* DENIED */
		return RETRY_IF_BLOCKING;
	case -10011: /* EXPIRED */
	case -10022: /* STALE_CLIENTID */
	case -10023: /* STALE_STATEID */
	case -10047: /* ADMIN_REVOKED */
	case -10052: /* BADSESSION */
	case -10055: /* CONN_NOT_BOUND_TO_SESSION */
	case -10078: /* DEADSESSION */
		return RETRY_AFTER_RECOVERY;
	default:
		return RETRY_NEVER;
	}
}

bool status_is_routine(s64 status)
{
	static const char *const names[] = {
		"ENOENT",
		"EEXIST",
		"ENOTEMPTY",
		"ENOTDIR",
		"EISDIR",
		"ELOOP",
		"ENODATA",
		"EOPNOTSUPP",
		"ENOTSUPP",
		"EINTR",
		"ERESTARTSYS",
		"NFS4ERR_DENIED",
		"NFS4ERR_MINOR_VERS_MISMATCH",
		"NFS4ERR_MOVED",
		"NFS4ERR_NOTSUPP",
		"NFS4ERR_NOXATTR",
		"NFS4ERR_OLD_STATEID",
		"NFS4ERR_SYMLINK",
		"NFS4ERR_WRONGSEC",
	};
	const char *name = status_name(status);

	for (size_t i = 0; name && i < ARRAY_SIZE(names); i++)
		if (!strcmp(name, names[i]))
			return true;
	return false;
}
