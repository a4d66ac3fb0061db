/* SPDX-License-Identifier: GPL-2.0 */
/* An incident holds the numbers behind a finding. It outlives the samples that it is made of. */
#ifndef ANALYSIS_EXPLAIN_INCIDENT_H
#define ANALYSIS_EXPLAIN_INCIDENT_H

#include "analysis/explain/sample.h"
#include "model/finding.h"

#define MAX_COUNTED_CALLS 8

/* Some requests, and what they have in common. A zeroed one is empty. */
struct request_set {
	u64 count;
	u64 failed;
	u64 unfinished;
	u64 replies;
	s64 trip_ns; /* the round trips of those with a reply */
	s64 time_ns;
	s64 waited_ns; /* by applications, where their calls are known; otherwise the same */
	struct sample worst;
	s64 worst_ns;
	bool has_chosen;
	bool mixed_procs;
	bool mixed_tasks;
	bool mixed_files;
	bool mixed_owners;

	/* The calls that waited for them. */
	struct calls {
		struct caller worst;
		s64 worst_ns;
		s64 waited_ns;
		u64 ids[MAX_COUNTED_CALLS];
		u32 count; /* one more than @ids holds, if there are more */
		bool mixed_names;
		bool mixed_pids;
		bool mixed_comms;
		bool mixed_paths;
	} calls;

	u32 xids[FINDING_MAX_EXAMPLES];
	s64 xid_ns[FINDING_MAX_EXAMPLES];
	u32 nr_xids;
};

/* @ns is the part of the request's time that counts for the set. */
void request_set_add(struct request_set *set, const struct sample *s, s64 ns);

/* An incident that lasts this long is always worth reporting. */
#define NOTICEABLE (100 * NS_PER_MS)

#define MAX_NAMED_FILES 3
#define MAX_SUMS 8
#define MAX_PEAKS 2

struct incident {
	struct incident *next;
	struct peer *peer;
	enum kind kind;
	s64 variant; /* the rule's own; only incidents of one kind and variant merge */
	s64 start;
	s64 end;
	s64 covered; /* how much of that span some request was affected */
	u64 episodes; /* more than 1 if it stands for several that lie apart */
	bool always_reported; /* however brief */
	bool permanent; /* it holds for the whole trace, as a long path does */
	bool causes_nothing;
	bool is_note; /* nothing is broken */
	struct request_set requests;

	/* The rule's own. A merge adds the sums, and keeps the larger peaks. */
	s64 sums[MAX_SUMS];
	s64 peaks[MAX_PEAKS];
	bool borrows_detail; /* it is a copy, made for a report while the trace goes on */
	void *detail; /* from malloc(); a merge keeps the one that goes with the worst request */

	/* Set when the trace has ended. */
	struct incident *cause;
	struct incident *merged_into; /* the incident whose finding includes this one */
	char *files; /* the names of its first few inputs, if the trace has several */
	u32 nr_inputs;
	const struct incident *hidden_cause; /* a cause that has no finding of its own */
	bool hidden;
	bool wanted; /* it, or something that it causes, is about what the filters chose */
	bool has_effects;
	s64 total_cost; /* the time that it and its effects took */
	s64 id;
};

#define MAX_LOSS_CPUS 4

/* All that is known of the trace so far, apart from the current batch. */
struct analysis {
	struct map peers_by_name;
	struct map classes;
	struct map retries; /* by thread; see passes/retries.c */
	char **input_names; /* there may be none */
	u32 nr_input_names;
	struct peer **peers;
	size_t nr_peers;
	size_t nr_incidents;
	s64 base_ns; /* the first input's first event */
	const char *mounts[TRACE_MAX_MOUNTS]; /* the first input's */
	size_t nr_mounts;
	bool has_exact_calls; /* from the module or BPF, so reads and writes have calls too */
	bool timed;
	u32 first_input; /* of those with requests, if there are any */
	bool several_inputs; /* have requests, not counting servers that are joined to them */
	bool connections_chosen; /* the filters pass connections, not only requests */
	struct request_set partial; /* the requests that have lost events */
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
		bool from_probes; /* a gap has no CPU and no length, as when a probe missed calls */
	} losses;
};

/* Both return NULL once there are too many. */
struct peer *peer_find(struct analysis *analysis, const struct operation *op, bool is_server);
struct request_class *class_find(const struct sample *s, const struct request *req);
const char *without_port_0(const char *address);
void analysis_clear(struct analysis *analysis);

/* @size bytes, zeroed at first, that the rule of @kind keeps for @peer. */
void *rule_state(struct peer *peer, enum kind kind, size_t size);

void incident_init(struct incident *inc, struct peer *peer, enum kind kind, s64 variant);

/* @s lost @ns to it, from @from on. Add samples roughly in order of time. */
void incident_add(struct incident *inc, const struct sample *s, s64 from, s64 ns);
void incident_cover(struct incident *inc, s64 from, s64 to);

/*
 * Puts a copy on its peer's list, as part of the previous one if that is within
 * @reach. The list takes over @inc->detail.
 */
void incident_file(struct incident *inc, s64 reach);
void incident_merge(struct incident *into, struct incident *from);
void incident_free(struct incident *inc);
void incidents_free(struct incident *next); /* a whole list */

/* Too brief to matter, for as long as its peer was watched. */
bool incident_is_minor(const struct incident *inc);

static inline bool incident_is(const struct incident *inc, u64 kinds)
{
	return kinds >> inc->kind & 1;
}

static inline s64 incident_overlap(const struct incident *inc, s64 from, s64 to)
{
	return MIN(inc->end, to) - MAX(inc->start, from);
}

static inline void incident_sum(struct incident *inc, int sum, s64 value)
{
	inc->sums[sum] = time_add(inc->sums[sum], value);
}

static inline void incident_peak(struct incident *inc, int peak, s64 value)
{
	inc->peaks[peak] = MAX(inc->peaks[peak], value);
}

static inline s64 incident_mean(const struct incident *inc, int sum, int count)
{
	return inc->sums[count] ? inc->sums[sum] / inc->sums[count] : NONE;
}

static inline s64 mean_trip(const struct incident *inc)
{
	return inc->requests.replies ? inc->requests.trip_ns / (s64)inc->requests.replies : NONE;
}

#endif
