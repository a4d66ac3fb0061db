/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The rules. A find function turns samples into incidents. It gets one peer's
 * share of a batch, in order of time. A describe function words an incident.
 */
#ifndef ANALYSIS_EXPLAIN_RULES_H
#define ANALYSIS_EXPLAIN_RULES_H

#include "analysis/explain/incident.h"

/* slow.c */
void find_slow_trips(struct ledger *ledger, struct peer *peer, struct samples samples);
void describe_slow_trips(struct finding *f, const struct incident *inc);

/* threads.c: @stays are the batch's requests that any server saw, whoever sent them. */
struct pools;
struct pools *pools_create(struct samples stays);
void pools_destroy(struct pools *pools);
void find_busy_threads(struct ledger *ledger, struct peer *peer, struct samples samples,
		       struct pools *pools);
void describe_busy_threads(struct finding *f, const struct incident *inc);

/* limits.c */
void find_full_limits(struct ledger *ledger, struct peer *peer, struct samples samples);
void describe_full_limit(struct finding *f, const struct incident *inc);

/* client.c */
void find_slow_client(struct ledger *ledger, struct peer *peer, struct samples samples);
void describe_slow_client(struct finding *f, const struct incident *inc);

/* outage.c follows a peer's connections, and outage_words.c describes what it found. */
void outage_connected(struct ledger *ledger, struct peer *peer, const struct connection *conn);
void outage_connection(struct ledger *ledger, struct peer *peer, const struct connection *conn);
void find_outage_victims(struct ledger *ledger, struct peer *peer, struct samples samples);
void outages_finish(struct ledger *ledger, struct peer *peer);
void describe_outage(struct finding *f, const struct incident *inc);

/* stuck.c */
void find_stuck(struct ledger *ledger, struct peer *peer, struct samples samples);
void describe_stuck(struct finding *f, const struct incident *inc);

/* loops.c */
void find_loops(struct ledger *ledger, struct peer *peer, struct samples samples);
void describe_loop(struct finding *f, const struct incident *inc);

/* errors.c */
void find_errors(struct ledger *ledger, struct peer *peer, struct samples samples);
void describe_errors(struct finding *f, const struct incident *inc);

/* losses.c */
#define MAX_LOSS_CPUS 4

struct losses {
	u64 gaps;
	u64 uncounted; /* gaps */
	s64 events;
	s64 from; /* NONE if either end is open */
	s64 until;
	struct {
		s32 cpu;
		s64 events; /* NONE unless each of its gaps was counted */
	} cpus[MAX_LOSS_CPUS];
	u32 nr_cpus;
	bool more_cpus;
	struct crowd partial;
};

void losses_add(struct losses *losses, const struct loss *loss);
void describe_losses(struct finding *f, const struct losses *losses, bool timed);

/* report.c: gives @sink the findings, and returns how many. */
u64 report_findings(struct sink *sink, struct ledger *ledger, struct peers *peers,
		    const struct losses *losses, bool timed);

/* causes.c: sets each incident's cause, and sorts them with the gravest first. */
void link_causes(struct incident **incidents, size_t count);

#endif
