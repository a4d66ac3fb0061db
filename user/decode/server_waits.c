// SPDX-License-Identifier: GPL-2.0
/* The events that say what a server's threads wait for, and why the network is slow. */
#include <arpa/inet.h>
#include <stdio.h>

#include "decode/layer.h"
#include "decode/peer.h"
#include "decode/server_names.h"
#include "kmod/shared/wait_events.h"
#include "util/span.h"

/* clang-format off */
#define BY_NFSD		FILTER("COMM == \"nfsd\"")
#define DEVICE		MAP(U32, dev, "dev"), NUM(svc.major, "major"), NUM(svc.minor, "minor")

#define WAIT(system, name, kind, flags, ...) \
			{ system, name, GROUP_WAIT, STEP_##kind, flags, { __VA_ARGS__ } }

static const struct decode_rule rules[] = {
	WAIT("tcp", "tcp_retransmit_skb", NET_RETRANSMIT, 0,
	     NEED(U32, svc.port, "dport"), TEXT(svc.host, "daddrv6")),
	WAIT("xprt_listed", "xprt_listed_port", NET_RETRIES, 0, NEED(U32, count, "increase")),

	WAIT("xprt_wait", "xprt_wait_server", WAIT_REPORT, 0,
	     NEED(S32, svc.thread, "pid"), NEED(U32, code, "kind"), MAP(OPTIONAL, total_ns, "ns"),
	     MAP(S32, pid, "other_pid"), TEXT(comm, "other_comm")),
	WAIT("xprt_wait", "xprt_wait_served", NFSD_SERVED, 0,
	     NEED(U32, xid, "xid"), MAP(U32, uid, "uid"), MAP(U32, dev, "dev"), SAME(fileid),
	     TEXT(svc.device, "device"), TEXT(mount, "export"), TEXT(path, "path")),

	WAIT("sched", "sched_switch", WAIT_SWITCH, RULE_WITHOUT_MODULE,
	     NEED(S32, pid, "prev_pid"), NEED(NUMBER, code, "prev_state"), TEXT(comm, "prev_comm"),
	     NEED(S32, svc.thread, "next_pid"),
	     FILTER("prev_comm == \"nfsd\" || next_comm == \"nfsd\"")),
	WAIT("sched", "sched_waking", WAIT_WAKE, RULE_WITHOUT_MODULE,
	     NEED(S32, svc.thread, "pid"), TEXT(comm, "comm"), NUM(flags, "common_flags"),
	     FILTER("comm == \"nfsd\"")),
	WAIT("sched", "sched_wakeup", WAIT_WOKEN, RULE_CAPTURE_ONLY,
	     NEED(S32, svc.thread, "pid"), TEXT(comm, "comm")),
	WAIT("lock", "contention_begin", WAIT_LOCK, 0, NEED(U32, flags, "flags"),
	     NUM(svc.lock, "lock_addr"),
	     FILTER("COMM == \"nfsd\" && !(flags & 1)")),
	WAIT("lock", "contention_end", WAIT_LOCKED, RULE_CAPTURE_ONLY, NUM(svc.lock, "lock_addr")),
	WAIT("sunrpc", "cache_entry_upcall", WAIT_UPCALL, 0, BY_NFSD),
	WAIT("block", "block_bio_queue", WAIT_BIO, RULE_WITHOUT_MODULE, DEVICE, BY_NFSD),
	WAIT("block", "block_bio_complete", WAIT_BIO_DONE, RULE_CAPTURE_ONLY, DEVICE),
	WAIT("block", "block_rq_complete", WAIT_BIO_DONE, RULE_CAPTURE_ONLY, DEVICE),
	WAIT("ext4", "ext4_sync_file_enter", WAIT_SYNC, 0, DEVICE, BY_NFSD),
	WAIT("xfs", "xfs_file_fsync", WAIT_SYNC, 0, DEVICE, BY_NFSD),
	WAIT("xfs", "xfs_log_force", WAIT_LOG, 0, DEVICE, BY_NFSD),
	WAIT("xfs", "xfs_log_grant_sleep", WAIT_LOG, 0, DEVICE, BY_NFSD),

	{ 0 },
};

#define SYMBOL(value, name)	{ name, value },

static const struct text_symbol wait_kinds[] = { XPRT_WAIT_KINDS(SYMBOL, SYMBOL) { 0 } };

/* trace-cmd prints an idle thread's state as W. */
static const struct text_symbol task_states[] = {
	{ "R", 0 }, { "R+", 0 }, { "S", TASK_STATE_INTERRUPTIBLE }, { "D", TASK_STATE_BLOCKED },
	{ "K", TASK_STATE_BLOCKED }, { "I", TASK_STATE_IDLE }, { "W", TASK_STATE_IDLE },
	{ "T", 4 }, { "t", 8 }, { "X", 16 }, { "Z", 32 }, { "P", 64 }, { "x", 64 }, { 0 },
};

static const struct text_symbol lock_flags[] = {
	{ "SPIN", LOCK_SPINS }, { "READ", LOCK_FOR_READING }, { "WRITE", 4 }, { "RT", 8 },
	{ "PERCPU", LOCK_PER_CPU }, { "MUTEX", 32 }, { 0 },
};

static const struct text_symbols symbols[] = {
	{ "wait_kind", wait_kinds, false }, { "task_state", task_states, true },
	{ "lock_flags", lock_flags, true }, { 0 },
};

#define FORM(system, name, form)	{ system, name, form, symbols }
#define BLOCK_FORM(name)		FORM("block", name, "{major:u},{minor:u} {:text}")
#define XFS_FORM(name)			FORM("xfs", name, "dev {major:u}:{minor:u} {:text}")
#define WAKE_FORMS(name) \
	FORM("sched", name, "comm={comm:text} pid={pid:d} prio={prio:d}"), \
	FORM("sched", name, "{comm}:{pid:d} [{prio:d}] {:text}")
#define TCP_ENDS	"sport={sport:u} dport={dport:u} saddr={} daddr={} saddrv6={} daddrv6={daddrv6}"

static const struct text_pattern patterns[] = {
	FORM("tcp", "tcp_retransmit_skb", "skbaddr={} skaddr={} family={} " TCP_ENDS),
	FORM("tcp", "tcp_retransmit_skb", "family={} " TCP_ENDS),
	FORM("tcp", "tcp_retransmit_skb", TCP_ENDS),
	FORM("xprt_listed", "xprt_listed_port", "increase={increase:u} {:text}"),
	FORM("xprt_wait", "xprt_wait_server", "pid={pid:d} kind={kind:wait_kind} ns={ns:d}"
					" other_pid={other_pid:d} other_comm={other_comm:text}"),
	FORM("xprt_wait", "xprt_wait_served", XID_TEXT " uid={uid:u} dev={dev:u} fileid={fileid:u}"
					" device={device:text} export={export:text} path={path:text}"),
	FORM("sched", "sched_switch",	"prev_comm={prev_comm:text} prev_pid={prev_pid:d}"
					" prev_prio={prev_prio:d} prev_state={prev_state:task_state}"
					" ==> next_comm={next_comm:text} next_pid={next_pid:d}"),
	FORM("sched", "sched_switch",	"{prev_comm}:{prev_pid:d} [{prev_prio:d}] {prev_state:task_state}"
					" ==> {next_comm}:{next_pid:d} [{next_prio:d}]"),
	WAKE_FORMS("sched_waking"),
	WAKE_FORMS("sched_wakeup"),
	FORM("lock", "contention_begin", "{lock_addr:pointer} (flags={flags:lock_flags})"),
	FORM("lock", "contention_end",	"{lock_addr:pointer} (ret={ret:d})"),
	FORM("sunrpc", "cache_entry_upcall", "cache={name} entry={h:pointer}"),
	BLOCK_FORM("block_bio_queue"),
	BLOCK_FORM("block_bio_complete"),
	BLOCK_FORM("block_rq_complete"),
	FORM("ext4", "ext4_sync_file_enter", "dev {major:u},{minor:u} {:text}"),
	XFS_FORM("xfs_file_fsync"),
	XFS_FORM("xfs_log_force"),
	XFS_FORM("xfs_log_grant_sleep"),

	{ 0 },
};
/* clang-format on */

const struct layer waits_layer = { rules, NULL, patterns };

/* The event gives an IPv4 address in its IPv6 form too. */
const char *retransmission_peer(const struct step *step)
{
	const struct field *field = event_type_field(step->event->type, "daddr_v6");
	struct span bytes = field ? field_bytes(field, step->event) : (struct span){ 0 };
	char address[INET6_ADDRSTRLEN], port[16];
	struct span host = step->svc.host;

	if (!host.len && bytes.len == sizeof(struct in6_addr))
		host = span_of(inet_ntop(AF_INET6, bytes.ptr, address, sizeof(address)));
	if (span_starts(host, "::ffff:") && span_has(host, "."))
		host = span_from(host, strlen("::ffff:"));
	snprintf(port, sizeof(port), "%u", (u32)step->n.svc.port);
	return peer_from_text(host, span_of(port));
}
