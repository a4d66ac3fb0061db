/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The attributes of requests and calls. JSON, CSV, Perfetto, the HTML report, --by and
 * --where all work from the lists here. To add an attribute, add a row at
 * the end of its list, and document it in docs/reference/json.md.
 */
#ifndef MODEL_ATTRIBUTE_H
#define MODEL_ATTRIBUTE_H

#include "decode/rules.h"
#include "model/call.h"
#include "model/request.h"

enum attribute_type {
	TYPE_TEXT,
	TYPE_NUMBER,
	TYPE_UNSIGNED, /* all 64 bits count */
	TYPE_BYTES,
	TYPE_HEX, /* 32 bits */
	TYPE_DEVICE, /* the kernel's dev_t */
	TYPE_STATUS, /* an error if it is negative */
	TYPE_DURATION, /* nanoseconds */
	TYPE_TIME, /* on the trace's clock */
	TYPE_FLAG,
};

#define IN_RECORDS BIT(0) /* JSON and CSV have it */
#define IN_PERFETTO BIT(1)
#define IS_KEY BIT(2) /* it works in --by and --where */
#define ANY_CASE BIT(3) /* --where ignores upper and lower case */
#define OF_CONNECTIONS BIT(4) /* connections have it too, and --where applies to them */
#define RARE BIT(5) /* JSON has it only where it is known, and for a flag, set */
#define NOT_IN_JSON BIT(6) /* JSON has it in an object of its own */

#define LISTED (IN_RECORDS | IS_KEY)
#define SHOWN (LISTED | IN_PERFETTO)

/*
 * A row is (ID, name, type, value, flags, more members of struct attribute).
 *
 * The value of a STORED row is a member of the request, which attributes_init()
 * sets to "not known". That of a DERIVED row is any expression.
 */
/* clang-format off */
#define REQUEST_ATTRIBUTES(STORED, DERIVED) \
	DERIVED(ID, "id", NUMBER, req->op.id, LISTED | OF_CONNECTIONS) \
	DERIVED(INPUT, "input", NUMBER, req->op.input, LISTED | OF_CONNECTIONS) \
	DERIVED(SIDE, "side", TEXT, req->side == SIDE_CLIENT ? "client" : "server", LISTED) \
	STORED(CLIENT, "client", NUMBER, req->client, LISTED) \
	STORED(TASK, "task", NUMBER, req->task, LISTED) \
	STORED(XID, "xid", HEX, req->xid, SHOWN | ANY_CASE) \
	DERIVED(TRANSPORT, "transport", TEXT, transport_name(req->op.transport), \
		LISTED | OF_CONNECTIONS | ANY_CASE) \
	DERIVED(XPRT, "xprt", NUMBER, req->op.xprt, LISTED | OF_CONNECTIONS, .label = "xprt") \
	DERIVED(GENERATION, "generation", NUMBER, req->op.generation, LISTED | OF_CONNECTIONS) \
	DERIVED(PEER, "peer", TEXT, req->op.peer, LISTED | OF_CONNECTIONS | ANY_CASE, \
		.label = "peer") \
	DERIVED(HOST, "host", TEXT, peer_host(req->op.peer), IS_KEY | OF_CONNECTIONS | ANY_CASE) \
	STORED(PROGRAM, "program", TEXT, req->program, SHOWN | ANY_CASE) \
	STORED(VERSION, "version", NUMBER, req->version, SHOWN) \
	STORED(PROC, "proc", TEXT, req->proc, LISTED | ANY_CASE) \
	DERIVED(COMM, "comm", TEXT, *req->comm ? req->comm : NULL, SHOWN) \
	STORED(PID, "pid", NUMBER, req->pid, SHOWN, .label = "pid") \
	STORED(FILEID, "fileid", UNSIGNED, req->fileid, SHOWN, .groups = GROUP_NFS, \
	       .key_name = "file", .label = "file") \
	STORED(OFFSET, "offset", NUMBER, req->offset, SHOWN, .groups = GROUP_NFS, \
	       .label = "offset") \
	STORED(COUNT, "count", BYTES, req->count, SHOWN, .groups = GROUP_NFS, \
	       .key_name = "io_size") \
	STORED(BYTES_SENT, "bytes_sent", BYTES, req->bytes_sent, SHOWN, \
	       .key_name = "sent_size", .label = "sent") \
	STORED(BYTES_RECEIVED, "bytes_received", BYTES, req->bytes_received, SHOWN, \
	       .key_name = "received_size", .label = "received") \
	STORED(STATUS, "status", STATUS, req->status, SHOWN | ANY_CASE) \
	STORED(ATTEMPTS, "attempts", NUMBER, req->attempts, SHOWN) \
	STORED(RESTARTS, "restarts", NUMBER, req->restarts, SHOWN) \
	STORED(SEND_ACK, "send_ack_ns", DURATION, req->send_ack_ns, IN_RECORDS) \
	STORED(CONNECTION, "connection", NUMBER, req->connection, SHOWN) \
	DERIVED(STATE, "state", TEXT, state_name(operation_state(&req->op)), IS_KEY) \
	STORED(DEV, "dev", DEVICE, req->dev, SHOWN, .groups = GROUP_NFS, .label = "device") \
	STORED(FHANDLE, "fhandle", HEX, req->fhandle, SHOWN | ANY_CASE, .groups = GROUP_NFS, \
	       .label = "file handle") \
	STORED(OPS, "ops", TEXT, req->ops, SHOWN | ANY_CASE, .label = "operations") \
	STORED(FAILED_OP, "failed_op", TEXT, req->failed_op, SHOWN | ANY_CASE, \
	       .groups = GROUP_NFS, .label = "failed operation") \
	STORED(NFS_STATUS, "nfs_status", STATUS, req->nfs_status, SHOWN | ANY_CASE, \
	       .groups = GROUP_NFS, .label = "NFS status") \
	DERIVED(FAILURE, "failure", TEXT, req->failure ? failure_name(req->failure) : NULL, \
		SHOWN | RARE, .groups = GROUP_RPC, .label = "failure") \
	STORED(RESTART_STATUS, "restart_status", STATUS, req->restart_status, \
	       SHOWN | RARE | ANY_CASE, .label = "restarted after") \
	STORED(FAILED_SENDS, "failed_sends", NUMBER, req->failed_sends, SHOWN | RARE, \
	       .label = "failed sends") \
	STORED(SEND_STATUS, "send_status", STATUS, req->send_status, SHOWN | RARE | ANY_CASE, \
	       .label = "send error") \
	STORED(WAIT_QUEUE, "wait_queue", TEXT, req->wait_queue, SHOWN | RARE | ANY_CASE, \
	       .groups = GROUP_RPC, .label = "wait queue") \
	STORED(WAIT_QUEUE_NS, "wait_queue_ns", DURATION, req->wait_queue_ns, \
	       IN_RECORDS | IN_PERFETTO | RARE, .label = "time on that queue") \
	STORED(UPCALL_NS, "upcall_ns", DURATION, req->upcall_ns, \
	       IN_RECORDS | IN_PERFETTO | RARE, .label = "time in upcalls") \
	STORED(PRIOR_WAIT, "prior_wait", TEXT, req->prior_wait, SHOWN | RARE, \
	       .groups = GROUP_NFS, .label = "waited before it for") \
	STORED(PRIOR_WAIT_NS, "prior_wait_ns", DURATION, req->prior_wait_ns, \
	       IN_RECORDS | IN_PERFETTO | RARE, .label = "time of that wait") \
	DERIVED(CALL, "call", NUMBER, req->op.parent ? (s64)req->op.parent : NONE, SHOWN, \
		.groups = GROUP_APP) \
	STORED(OWNER_PID, "owner_pid", NUMBER, req->owner.pid, SHOWN, .groups = GROUP_APP, \
	       .label = "for pid") \
	STORED(OWNER_COMM, "owner_comm", TEXT, req->owner.comm, SHOWN, .groups = GROUP_APP, \
	       .label = "for process") \
	STORED(UID, "uid", NUMBER, req->owner.uid, SHOWN, .groups = GROUP_APP, .label = "uid") \
	STORED(CGROUP, "cgroup", TEXT, req->owner.cgroup, SHOWN, .groups = GROUP_APP, \
	       .label = "cgroup") \
	STORED(MOUNT, "mount", TEXT, req->owner.mount, SHOWN, .groups = GROUP_APP, \
	       .label = "mount") \
	STORED(PATH, "path", TEXT, req->owner.path, SHOWN, .groups = GROUP_APP, .label = "path") \
	STORED(RETRANSMISSIONS, "retransmissions", NUMBER, req->retransmissions, SHOWN | RARE, \
	       .groups = GROUP_WAIT, .label = "TCP retransmissions") \
	STORED(RDMA_RETRIES, "rdma_retries", NUMBER, req->rdma_retries, SHOWN | RARE, \
	       .groups = GROUP_WAIT, .label = "RDMA retries")

/*
 * What the server saw, if req->server is not NULL. JSON has these in the object
 * "server". Everywhere else their names begin with "server_".
 */
#define SERVER_ATTRIBUTES(DERIVED) \
	DERIVED(SERVER_INPUT, "input", NUMBER, view->input, LISTED) \
	DERIVED(SERVER_CLIENT, "client", TEXT, view->client, LISTED | ANY_CASE) \
	DERIVED(SERVER_COMM, "comm", TEXT, *view->comm ? view->comm : NULL, SHOWN) \
	DERIVED(SERVER_PID, "pid", NUMBER, view->pid, SHOWN, .label = "server thread") \
	DERIVED(SERVER_ARRIVED, "arrived_ns", TIME, view->arrived, IN_RECORDS) \
	DERIVED(SERVER_TAKEN, "taken_ns", TIME, view->taken, IN_RECORDS) \
	DERIVED(SERVER_FINISHED, "finished_ns", TIME, view->finished, IN_RECORDS) \
	DERIVED(SERVER_THREADS, "threads", NUMBER, view->threads, LISTED) \
	DERIVED(SERVER_DROPPED, "dropped", FLAG, view->dropped, LISTED | RARE) \
	DERIVED(SERVER_MAIN_OP, "main_op", TEXT, view->main_op, SHOWN | ANY_CASE) \
	DERIVED(SERVER_EXPORT, "export", TEXT, view->export, SHOWN, .groups = GROUP_WAIT, \
		.label = "export") \
	DERIVED(SERVER_DEVICE, "device", TEXT, view->device, SHOWN, .groups = GROUP_WAIT, \
		.label = "server's disk") \
	DERIVED(SERVER_CULPRIT_PID, "culprit_pid", NUMBER, WITH_WAITS(view->culprit_pid), \
		SHOWN | RARE, .groups = GROUP_WAIT, .label = "server held up by pid") \
	DERIVED(SERVER_CULPRIT_COMM, "culprit_comm", TEXT, \
		view->has_waits ? view->culprit_comm : NULL, SHOWN | RARE, .groups = GROUP_WAIT, \
		.label = "server held up by") \
	DERIVED(SERVER_LAST_WAIT, "last_wait", TEXT, \
		view->has_waits && view->finished == NONE ? server_wait_name(view->last_wait) : NULL, \
		SHOWN | RARE, .groups = GROUP_WAIT, .label = "server last seen in") \
	DERIVED(SERVER_QUEUE_CPU, "queue_cpu_ns", DURATION, \
		view->queue_cpu_ns ? WITH_WAITS(view->queue_cpu_ns) : NONE, \
		IN_RECORDS | IN_PERFETTO | RARE, .label = "queued for a CPU") \
	WAIT_ROW(DERIVED, RUNNING, "running") \
	WAIT_ROW(DERIVED, CPU, "cpu") \
	WAIT_ROW(DERIVED, DISK, "disk") \
	WAIT_ROW(DERIVED, JOURNAL, "journal") \
	WAIT_ROW(DERIVED, FROZEN, "frozen") \
	WAIT_ROW(DERIVED, LOCK, "lock") \
	WAIT_ROW(DERIVED, UPCALL, "upcall") \
	WAIT_ROW(DERIVED, OTHER, "other")

#define WITH_WAITS(number) (view->has_waits ? (number) : NONE)
#define WAIT_ROW(ROW, id, name) \
	ROW(SERVER_IN_##id, name "_ns", DURATION, WITH_WAITS(view->waits[SERVER_WAIT_##id]), \
	    IN_RECORDS | IN_PERFETTO | NOT_IN_JSON, .label = "server: " name)

/*
 * An OWN row is an attribute that only calls have. A SHARED row is a call's value
 * for an attribute of requests, and its flags say where calls show it.
 */
#define CALL_ATTRIBUTES(OWN, SHARED) \
	SHARED(ID, "id", NUMBER, call->op.id, LISTED) \
	SHARED(INPUT, "input", NUMBER, call->op.input, LISTED) \
	OWN(OP, "op", TEXT, call->name, LISTED | ANY_CASE, .groups = GROUP_APP) \
	SHARED(PID, "pid", NUMBER, call->owner.pid, SHOWN) \
	SHARED(COMM, "comm", TEXT, call->owner.comm, SHOWN) \
	OWN(THREAD, "thread", NUMBER, call->thread, SHOWN, .label = "thread") \
	SHARED(UID, "uid", NUMBER, call->owner.uid, SHOWN) \
	SHARED(CGROUP, "cgroup", TEXT, call->owner.cgroup, SHOWN) \
	SHARED(MOUNT, "mount", TEXT, call->owner.mount, SHOWN) \
	SHARED(PATH, "path", TEXT, call->owner.path, SHOWN) \
	SHARED(DEV, "dev", DEVICE, call->dev, SHOWN) \
	SHARED(FILEID, "fileid", UNSIGNED, call->fileid, SHOWN) \
	SHARED(PEER, "peer", TEXT, call->op.peer, SHOWN) \
	SHARED(STATUS, "status", STATUS, call->status, SHOWN) \
	OWN(REQUESTS, "requests", NUMBER, call->requests, SHOWN, .key_name = "request_count", \
	    .label = "requests") \
	OWN(RETRY_STATUS, "retry_status", STATUS, call->retry_status, SHOWN | RARE | ANY_CASE, \
	    .label = "tried again after") \
	OWN(HOLDER_PID, "holder_pid", NUMBER, call->holder_pid, SHOWN | RARE, \
	    .label = "held by pid") \
	OWN(HOLDER_COMM, "holder_comm", TEXT, call->holder_comm, SHOWN | RARE, \
	    .label = "held by") \
	OWN(SLEEPS_IN, "sleeps_in", TEXT, call->sleeps_in, SHOWN | RARE, .label = "sleeps in") \
	OWN(INFERRED, "inferred", FLAG, call->inferred, LISTED | RARE) \
	SHARED(CALL, "call", NUMBER, call->op.id, IS_KEY) \
	SHARED(OWNER_PID, "owner_pid", NUMBER, call->owner.pid, IS_KEY) \
	SHARED(OWNER_COMM, "owner_comm", TEXT, call->owner.comm, IS_KEY) \
	SHARED(HOST, "host", TEXT, peer_host(call->op.peer), IS_KEY) \
	SHARED(STATE, "state", TEXT, state_name(operation_state(&call->op)), IS_KEY)

#define NO_ROW(...)
#define ATTRIBUTE_ID(id, ...) ATTR_##id,
enum attribute_id {
	REQUEST_ATTRIBUTES(ATTRIBUTE_ID, ATTRIBUTE_ID)
	SERVER_ATTRIBUTES(ATTRIBUTE_ID)
	CALL_ATTRIBUTES(ATTRIBUTE_ID, NO_ROW)
	NR_ATTRIBUTES,
};
/* clang-format on */

/* Requests have those before ATTR_OP. */
#define NR_REQUEST_ATTRIBUTES ATTR_OP

struct attribute {
	const char *name;
	enum attribute_type type;
	unsigned int flags;
	unsigned int groups; /* of events, which give it; 0 if every trace does */
	/* Its name in statistics, where that differs: they have a "count" of their own. */
	const char *key_name;
	const char *label; /* in the HTML report; NULL to leave it out */
};

extern const struct attribute attributes[NR_ATTRIBUTES];

/* A text or a number. The other is NULL or NONE, and so are both if the value is not known. */
struct attribute_value {
	const char *text;
	s64 number;
};

static inline struct attribute_value text_value(const char *text)
{
	return (struct attribute_value){ text, NONE };
}

static inline struct attribute_value number_value(s64 number)
{
	return (struct attribute_value){ NULL, number };
}

#define ATTRIBUTE_VALUE(x) \
	_Generic((x), char * : text_value, const char * : text_value, default : number_value)(x)

void attributes_init(struct request *req);

/* A text is valid as long as @req is. */
struct attribute_value attribute_get(const struct request *req, enum attribute_id id);

/* The same for any kind of operation. One that the kind lacks is not known. */
struct attribute_value operation_attribute(const struct operation *op, enum attribute_id id);

/* The attribute's flags for operations of @kind; 0 if they do not have it. */
unsigned int attribute_flags(enum attribute_id id, enum operation_kind kind);

/* By its name or its key name. NR_ATTRIBUTES if there is none. */
enum attribute_id attribute_by_name(struct span name);
const char *attribute_key_name(enum attribute_id id);

#define ATTRIBUTE_TEXT_SIZE 24
#define KERNEL_MINOR_BITS 20

/* Whether the values are strings in JSON. */
static inline bool attribute_is_text(enum attribute_type type)
{
	return type == TYPE_TEXT || type == TYPE_HEX || type == TYPE_DEVICE;
}

/* @value's text, or its number written into @buf. NULL if it is not known. */
const char *attribute_format(enum attribute_id id, struct attribute_value value,
			     char buf[ATTRIBUTE_TEXT_SIZE]);

/* @peer without its port, and without the brackets of an IPv6 address. */
const char *peer_host(const char *peer);

#endif
