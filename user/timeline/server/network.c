// SPDX-License-Identifier: GPL-2.0
/* Remembers a machine's recent TCP retransmissions and RDMA retries, on clients too. */
#include "decode/server_names.h"
#include "timeline/server/state.h"
#include "util/alloc.h"

/* Other programs retransmit too. Past this many peers, all are forgotten. */
#define MAX_PEERS 4096
#define LOG_SIZE 256

/* A ring. What comes within a millisecond shares an entry. */
struct retry_log {
	u64 count;
	struct {
		s64 ts;
		s64 retries;
	} at[LOG_SIZE];
};

/* RDMA counters belong to a port and not to a peer, so their log is that of the peer NULL. */
static void add(struct server *server, const char *peer, s64 ts, s64 retries)
{
	struct retry_log *log = map_get(&server->retry_logs, (uintptr_t)peer);

	if (!log) {
		if (server->retry_logs.count == MAX_PEERS)
			map_clear(&server->retry_logs, free);
		log = xcalloc(1, sizeof(*log));
		map_put(&server->retry_logs, (uintptr_t)peer, log);
	}
	if (!log->count || ts - log->at[(log->count - 1) % LOG_SIZE].ts >= NS_PER_MS) {
		log->at[log->count % LOG_SIZE].ts = ts;
		log->at[log->count++ % LOG_SIZE].retries = 0;
	}
	log->at[(log->count - 1) % LOG_SIZE].retries += retries;
}

void server_network_step(struct server *server, const struct step *step)
{
	const char *peer = step->kind == STEP_NET_RETRANSMIT ? retransmission_peer(step) : NULL;

	if (peer)
		add(server, peer, step->ts, 1);
	else if (step->kind == STEP_NET_RETRIES)
		add(server, NULL, step->ts, step->n.count);
}

bool server_has_retries(const struct server *server)
{
	return server->retry_logs.count;
}

s64 server_count_retries(const struct server *server, const char *peer, s64 from, s64 until)
{
	const struct retry_log *log = map_get(&server->retry_logs, (uintptr_t)peer);
	s64 sum = 0;

	for (u64 back = 1; log && back <= MIN(log->count, LOG_SIZE); back++) {
		u64 i = (log->count - back) % LOG_SIZE;

		if (log->at[i].ts < from)
			break;
		if (log->at[i].ts <= until)
			sum += log->at[i].retries;
	}
	return sum;
}
