// SPDX-License-Identifier: GPL-2.0
#include "analysis/explain/rules/common/server_wait.h"

static bool belongs(const struct sample *s, enum server_wait wait)
{
	if (!s->has_server || s->server.wait != wait || s->server.wait_ns <= 0 ||
	    s->server.wait_ns < (s->phases[PHASE_SERVER] +
				 (wait == SERVER_WAIT_CPU ? s->phases[PHASE_SERVER_QUEUE] : 0)) /
					2)
		return false;
	if (s->unfinished)
		return wait_stands_out(s, s->server.wait_ns);

	/* A request that mostly waited for a thread, or on the network, has another cause. */
	return s->server.wait_ns >= s->trip / 4 &&
	       (sample_is_slow(s) || peer_has_slow_path(s->peer));
}

void find_server_waits(const struct peer_batch *batch, enum kind kind, enum server_wait wait)
{
	for (size_t i = 0; i < batch->by_sending.count; i++) {
		const struct sample *s = batch->by_sending.at[i];
		struct incident inc;

		if (!belongs(s, wait))
			continue;

		/* Each disk is a cause of its own. */
		incident_init(&inc, batch->peer, kind,
			      wait == SERVER_WAIT_DISK ? (s64)(uintptr_t)s->server.device : 0);
		request_set_add(&inc.requests, s, s->server.wait_ns);
		incident_cover(&inc, s->sent, sample_reply_time(s));
		incident_file(&inc, MAX(inc.covered, s->run_end - s->end));
	}
}

struct phrase phrase_culprit(const struct incident *inc)
{
	const struct server_times *server = &inc->requests.worst.server;

	if (!server->culprit_comm && !server->culprit_pid)
		return (struct phrase){ "" };
	return phrase_process(
		&(struct caller){ .comm = server->culprit_comm, .pid = server->culprit_pid }, true);
}

struct phrase phrase_export(const struct incident *inc)
{
	const char *export = inc->requests.worst.server.export;

	return export ? phrase_format(" under %.200s", export) : (struct phrase){ "" };
}

void describe_server_wait(struct finding *f, const struct incident *inc, const char *what)
{
	const struct request_set *set = &inc->requests;
	const struct server_times *server = &set->worst.server;
	bool has_culprit = server->wait == SERVER_WAIT_LOCK || server->wait == SERVER_WAIT_CPU;

	say(f, "For %s, nfsd%s%s waited %s%s for %s", REQUESTS(set), inc->peer->label ? " on " : "",
	    inc->peer->label ? inc->peer->label : "",
	    set->worst.unfinished ? "at least " : UP_TO(set), DURATION(set->worst_ns), what);
	cite_text(f, "device",
		  server->wait == SERVER_WAIT_CPU || server->wait == SERVER_WAIT_UPCALL ?
			  NULL :
			  server->device);
	cite_text(f, "export", server->export);
	cite_text(f, "culprit", has_culprit ? phrase_culprit(inc).text : NULL);
	cite_number(f, "thread", nfsd_thread_of(&set->worst));
}
