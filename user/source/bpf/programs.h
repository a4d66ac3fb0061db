/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF programs in the kernel, and the memory that they share with the reader. */
#ifndef SOURCE_BPF_PROGRAMS_H
#define SOURCE_BPF_PROGRAMS_H

#include "kmod/shared/bpf_records.h"
#include "source/bpf/rings.h"
#include "util/error.h"

/* The sets of programs. A program's name begins with its set's, in lower case. */
#define SET_REQUEST BIT(0) /* a request's records, except for its begin */
#define SET_BEGIN BIT(1)
#define SET_OWNED BIT(2) /* in place of SET_BEGIN: with the request's call and owner */
#define SET_STATE BIT(3) /* where there are no request records */
#define SET_LIGHT BIT(4)
#define SET_CONN BIT(5)
#define SET_RDMA BIT(6) /* in rpcrdma, as is the next */
#define SET_WC BIT(7) /* completions */
#define SET_APP BIT(8)
#define SET_FAULT BIT(9)
#define SET_NFS BIT(10) /* in nfs */
#define SET_WAIT BIT(11)
#define SET_NFSD BIT(12) /* in nfsd */

struct programs_config {
	unsigned int sets; /* SET_* */
	u32 nr_cpus;
	u32 nr_rings;
	size_t ring_size; /* of each: a power of two pages */
};

struct links {
	struct bpf_link **at;
	size_t count;
};

/* A module that can be loaded and unloaded during a trace. */
struct followed {
	struct links links;
	u64 instance; /* the one that @links are in; see host_module_instance() */
};

#define NR_FOLLOWED 3

/* Zeroed, it holds nothing. */
struct programs {
	struct programs_config config;
	struct bpf_object *object;
	struct links links; /* to sunrpc and the kernel itself */
	struct followed followed[NR_FOLLOWED];
	bool tracepoints_preempted; /* see kmod/bpf/program.h */
	u64 misses; /* that have been reported */
	struct rings rings;
	struct xprt_bpf_shared *shared;
	struct xprt_bpf_cpu *cpus;
	struct xprt_bpf_held *held;
	struct xprt_bpf_sum *sums;
};

/* The compiled object. */
struct span programs_image(void);

/* They record nothing until shared->on is set. @notice says what will be missing. */
int programs_attach(struct programs *programs, const struct programs_config *config,
		    struct error *notice, struct error *err);
void programs_remove(struct programs *programs);

/* Attach to each module that has been loaded, or loaded again, since. */
void programs_follow_modules(struct programs *programs, struct error *notice);

/* How many runs of the programs the kernel has skipped since the last call. */
u64 programs_new_misses(struct programs *programs);

#endif
