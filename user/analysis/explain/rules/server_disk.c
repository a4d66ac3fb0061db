// SPDX-License-Identifier: GPL-2.0
/* Requests for which nfsd waited on a disk, or on the filesystem's journal. */
#include "analysis/explain/rules/common/server_wait.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_server_waits(batch, kind, SERVER_WAIT_DISK);
}

static void describe(struct finding *f, const struct incident *inc)
{
	const struct sample *worst = &inc->requests.worst;
	const char *device = worst->server.device;

	describe_server_wait(f, inc,
			     PHRASE("the disk%s%.64s%s", device ? " " : "", device ? device : "",
				    phrase_export(inc).text));
	if (worst->server.mostly_journal)
		say(f, ", mostly through the filesystem's journal");
	if (worst->usual != NONE && worst->usual <= worst->trip / 2)
		say(f, ". Such a request usually takes %s in all", DURATION(worst->usual));
	say(f, ".");
}

static void next_step(struct finding *f, const struct incident *inc)
{
	const char *device = inc->requests.worst.server.device;

	advise(f,
	       "On the server, watch %.64s with iostat -x, and read the kernel log for its errors.",
	       device ? device : "the exported disk");
}

const struct rule server_disk_rule = {
	.name = "server_disk",
	.find = find,
	.describe = describe,
	.next_step = next_step,
};
