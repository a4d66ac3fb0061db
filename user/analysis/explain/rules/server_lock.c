// SPDX-License-Identifier: GPL-2.0
/* Requests for which nfsd waited on a lock in the server's kernel, such as a directory's. */
#include "analysis/explain/rules/common/server_wait.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_server_waits(batch, kind, SERVER_WAIT_LOCK);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_server_wait(f, inc,
			     PHRASE("the lock of a file or directory%s", phrase_export(inc).text));
	if (*phrase_culprit(inc).text)
		say(f, ", which %s held", phrase_culprit(inc).text);
	say(f, ".");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const char *holder = inc->requests.worst.server.culprit_comm;

	if (holder && !strcmp(holder, "nfsd"))
		advise(f,
		       "Spread the work over more files or directories: another request held the lock.");
	else
		advise(f, "On the server, find what %s does with that file or directory.",
		       *phrase_culprit(inc).text ? phrase_culprit(inc).text : "another process");
}

const struct rule server_lock_rule = {
	.name = "server_lock",
	.find = find,
	.describe = describe,
	.next_step = next_step,
};
