/* SPDX-License-Identifier: GPL-2.0 */
/* The BPF programs in the kernel, and the memory that they share with the reader. */
#ifndef SOURCE_BPF_PROGRAMS_H
#define SOURCE_BPF_PROGRAMS_H

#include "kmod/shared/bpf_records.h"
#include "source/bpf/rings.h"
#include "util/error.h"

/* The sets of programs: see kmod/bpf/program.h. */
#define SET_REQUEST BIT(0)
#define SET_STATE BIT(1)
#define SET_CONN BIT(2)
#define SET_RDMA BIT(3)
#define SET_WC BIT(4)
#define SET_LIGHT BIT(5)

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

/* Zeroed, it holds nothing. */
struct programs {
	struct programs_config config;
	struct bpf_object *object;
	struct links sunrpc_links;
	struct links rdma_links;
	u64 rdma_instance; /* the rpcrdma that @rdma_links are in; see host_module_instance() */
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

/* Attach to rpcrdma if that has been loaded, or loaded again, since. */
void programs_follow_rdma(struct programs *programs, struct error *notice);

/* How many runs of the programs the kernel has skipped since the last call. */
u64 programs_new_misses(struct programs *programs);

#endif
