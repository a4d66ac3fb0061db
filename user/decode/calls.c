// SPDX-License-Identifier: GPL-2.0
/* The stock events that show an application's calls, and the lists of what is already open. */
#include "decode/layer.h"
#include "util/span.h"

/* clang-format off */
#define INODE		MAP(DEVICE, dev, "dev"), MAP(FILEID, fileid, "fileid")
#define ENTRY		MAP(DEVICE, dev, "dev")
#define CLIENT_GROUPS	(GROUP_OP | GROUP_RPC | GROUP_APP)

#define STOCK(system, name, kind, flags, ...) \
	{ system, name, GROUP_APP, kind, RULE_WITHOUT_MODULE | (flags), { __VA_ARGS__ } }
#define PAIR(enter, exit, flags, ...) \
	STOCK("nfs", enter, STEP_CALL_ENTER, flags, SET(code, __LINE__), __VA_ARGS__), \
	STOCK("nfs", exit, STEP_CALL_EXIT, flags, SET(code, __LINE__), __VA_ARGS__, \
	      MAP(UNSIGNED_ERROR, status, "error"))
#define CALL_IF(flags, name, op, ...) \
	PAIR("nfs_" name "_enter", "nfs_" name "_exit", flags, LITERAL(proc, op), __VA_ARGS__)
#define CALL(name, op, ...)	CALL_IF(0, name, op, __VA_ARGS__)
#define LISTED(name, kind, groups, ...) \
	{ "xprt_listed", "xprt_listed_" name, groups, STEP_##kind, RULE_CAPTURE_ONLY, { __VA_ARGS__ } }

/*
 * A pair's number is its line. One call can be inside another, and the outer one counts.
 * nfs_lookup_revalidate is no pair: NFSv4 gives its entry, and often no exit.
 */
static const struct decode_rule rules[] = {
	CALL("fsync",		"fsync",	INODE),
	CALL("getattr",		"stat",		INODE),
	CALL("setattr",		"setattr",	INODE),
	CALL("atomic_open",	"open",		ENTRY),
	CALL("lookup",		"lookup",	ENTRY),
	CALL("create",		"open",		ENTRY),
	CALL("mkdir",		"create",	ENTRY),
	CALL("mknod",		"create",	ENTRY),
	CALL("symlink",		"create",	ENTRY),
	CALL("link",		"create",	ENTRY),
	CALL("unlink",		"remove",	ENTRY),
	CALL("rmdir",		"remove",	ENTRY),
	CALL("rename",		"rename",	ENTRY),
	CALL_IF(RULE_CAPTURE_ONLY, "access", "lookup", INODE),
	PAIR("nfs_readdir_cache_fill", "nfs_readdir_cache_fill_done", 0, LITERAL(proc, "readdir"), INODE),
	PAIR("nfs_readdir_uncached", "nfs_readdir_uncached_done", 0, LITERAL(proc, "readdir"), INODE),

	/* A close flushes its file with this, but so do a lock and direct I/O: the call has no name. */
	PAIR("nfs_writeback_inode_enter", "nfs_writeback_inode_exit", 0, INODE),

	STOCK("writeback", "balance_dirty_pages", STEP_THROTTLE, 0, FILTER("pause > 0"),
	      NEED(MILLISECONDS, total_ns, "pause"), TEXT(path, "bdi")),
	STOCK("lockd", "nlmclnt_lock", STEP_LOCK_RESULT, 0, LITERAL(proc, "lock")),

	LISTED("task",	 OPEN_TASK,	CLIENT_GROUPS, TASK, MAP(XID, xid, "xid"), SAME(flags),
					TEXT(program, "progname"), SAME(version), TEXT(proc, "procname"),
					MAP(QUEUE, queue, "q_name"), ADDR_PORT,
					MAP(AWAITS_REPLY, connected, "action")),
	LISTED("thread", BLOCKED_THREAD, CLIENT_GROUPS, MAP(OPTIONAL, age_ns, "age_ns"),
					NUM(pid, "tgid"), MAP(S32, uid, "uid"), TEXT(comm, "comm"),
					TEXT(cgroup, "cgroup"), TEXT(proc, "op"),
					TEXT(queue_name, "wait"), TEXT(path, "function")),
	LISTED("wake",	 THREAD_WOKE,	CLIENT_GROUPS, NUM(pid, "tgid")),

	{ 0 },
};

static const struct text_pattern patterns[] = {
	{ "writeback", "balance_dirty_pages", "bdi {bdi}: {limits:text} pause={pause:d}", NULL },

	{ 0 },
};
/* clang-format on */

const struct layer calls_layer = { rules, NULL, patterns };

const char *call_name(s64 op)
{
	static const char *const names[] = { "read",   "write",	 "fsync",   "open", "close",
					     "stat",   "lookup", "readdir", "lock", "create",
					     "remove", "rename", "setattr", "fault" };

	return op >= 0 && op < (s64)ARRAY_SIZE(names) ? names[op] : NULL;
}

/* READ, WRITE and COMMIT are not here: their tasks try again by themselves. */
const char *call_of_proc(const char *program, s64 version, const char *proc)
{
	static const char *const calls[][2] = {
		{ "OPEN", "open" },	  { "OPEN_NOATTR", "open" },	{ "GETATTR", "stat" },
		{ "LOOKUP", "lookup" },	  { "ACCESS", "lookup" },	{ "READLINK", "lookup" },
		{ "READDIR", "readdir" }, { "READDIRPLUS", "readdir" }, { "LOCK", "lock" },
		{ "LOCKT", "lock" },	  { "CREATE", "create" },	{ "MKDIR", "create" },
		{ "MKNOD", "create" },	  { "SYMLINK", "create" },	{ "LINK", "create" },
		{ "REMOVE", "remove" },	  { "RMDIR", "remove" },	{ "RENAME", "rename" },
		{ "SETATTR", "setattr" },
	};

	if (!program || !proc || (strcmp(program, "nfs") != 0 && strcmp(program, "lockd") != 0))
		return NULL;

	/* Before NFSv4 it makes only regular files, and those are made by opening them. */
	if (version != 4 && !strcmp(proc, "CREATE"))
		return "open";
	for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
		if (!strcmp(proc, calls[i][0]))
			return calls[i][1];
	return NULL;
}

bool proc_takes_grant(const char *proc)
{
	return proc && !strcmp(proc, "GRANTED_RES");
}

/* The state manager is "ADDRESS-manager", cut to 15 characters. */
bool comm_is_kernel_helper(const char *comm)
{
	struct span name = span_of(comm);

	return span_starts(name, "kworker") || span_is(name, "lockd") || span_is(name, "nfsd") ||
	       (span_number(name) != NONE && (span_has(name, ".") || span_has(name, ":")));
}
