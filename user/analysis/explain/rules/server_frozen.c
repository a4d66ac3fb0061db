// SPDX-License-Identifier: GPL-2.0
/* Requests for which nfsd waited until a frozen filesystem was thawed. */
#include "analysis/explain/rules/common/server_wait.h"

static void find(const struct peer_batch *batch, enum kind kind)
{
	find_server_waits(batch, kind, SERVER_WAIT_FROZEN);
}

static void describe(struct finding *f, const struct incident *inc)
{
	describe_server_wait(f, inc,
			     PHRASE("the filesystem%s, which was frozen", phrase_export(inc).text));
	say(f, ".");
}

static void next_step(struct finding *f, const struct incident *inc UNUSED)
{
	advise(f,
	       "Find what froze it on the server: a snapshot, a backup or fsfreeze. fsfreeze --unfreeze thaws it.");
}

const struct rule server_frozen_rule = {
	.name = "server_frozen",
	.find = find,
	.describe = describe,
	.next_step = next_step,
};
