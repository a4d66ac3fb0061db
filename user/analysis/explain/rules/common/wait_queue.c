// SPDX-License-Identifier: GPL-2.0
/* The kernel's wait queues that have no phase of their own, and what a wait on each means. */
#include "analysis/explain/rules/common/wait_queue.h"

#include "analysis/explain/rules/common/slow_wait.h"

struct queue {
	const char *prefix; /* of its name */
	enum kind kind;
	const char *what;
	const char *advice;
};

/* The first that matches counts. */
static const struct queue queues[] = {
	{ "RPCSEC_GSS upcall", KIND_CLIENT_UPCALL, "rpc.gssd to get a Kerberos context",
	  "On the client, check that rpc.gssd runs, and read its log for a slow KDC, slow DNS or an expired ticket." },
	{ "upcall", KIND_CLIENT_UPCALL, "the client's id mapper or rpc.gssd",
	  "On the client, check that nfsidmap and rpc.gssd answer, and that their lookups in LDAP, DNS and Kerberos are quick." },
	{ "NFS client", KIND_STATE_RECOVERY, "the client to recover its NFSv4 state",
	  "Read both kernel logs for a restart of the server, an expired lease or revoked state." },
	{ "Seqid_waitqueue", KIND_CLIENT_QUEUE,
	  "an earlier OPEN, CLOSE or lock of the same owner, since those go one at a time",
	  "List the slow OPEN, CLOSE and LOCK requests before it with trace-reader --slower-than, or open the files as more than one user." },
	{ "stateid", KIND_CLIENT_QUEUE,
	  "the reply to an earlier OPEN of the same file, which was needed to update its stateid",
	  "Look for an OPEN of that file whose reply was lost or interrupted, and check the server for gaps in its stateid sequence numbers." },
	{ "NFS UOC", KIND_CLIENT_QUEUE,
	  "the file's reads and writes to finish before it could be unlocked",
	  "List the slow READ and WRITE requests at that time with trace-reader --slower-than." },
	{ "pNFS", KIND_CLIENT_QUEUE, "a pNFS layout to be returned",
	  "Check the metadata server and the data servers for a layout recall, or for I/O that does not finish." },
	{ "", KIND_CLIENT_QUEUE, "its turn on a wait queue of the client",
	  "While it happens, read /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks to see the tasks ahead of it." },
};

static const struct queue *queue_of(const struct sample *s)
{
	const struct queue *queue = queues;

	while (strncmp(s->wait_name, queue->prefix, strlen(queue->prefix)) != 0)
		queue++;
	return queue;
}

static void add(struct incident *inc, const struct sample *s)
{
	if (queue_of(s) == &queues[inc->variant - FIRST_QUEUE_VARIANT])
		incident_add(inc, s, s->start, s->wait_ns);
}

void find_queue_waits(const struct peer_batch *batch, enum kind kind)
{
	for (size_t i = 0; i < ARRAY_SIZE(queues); i++)
		if (queues[i].kind == kind)
			find_slow_waits(batch, kind, FIRST_QUEUE_VARIANT + (s64)i,
					MEASURE_NAMED_WAIT, add);
}

void describe_queue_wait(struct finding *f, const struct incident *inc)
{
	const struct request_set *set = &inc->requests;
	const struct queue *queue = queue_of(&set->worst);

	say(f, "%s waited %s%s for %s", REQUESTS(set),
	    set->worst.unfinished ? "at least " : UP_TO(set), DURATION(set->worst_ns), queue->what);
	if (!*queue->prefix)
		say(f, ", \"%s\"", set->worst.wait_name);
	say(f, ".");
	cite_text(f, "queue", set->worst.wait_name);
}

void advise_queue_wait(struct finding *f, const struct incident *inc)
{
	if (inc->cause)
		advise_cause_first(f, inc, "record again to see if this wait remains");
	else
		advise(f, "%s", queue_of(&inc->requests.worst)->advice);
}
