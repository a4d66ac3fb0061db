// SPDX-License-Identifier: GPL-2.0
/*
 * The programs of the BPF source. They are one translation unit, because
 * linking BPF objects would need bpftool.
 *
 * A program's name tells the loader when it is needed: "request_" for request
 * records, "state_" in their place, "conn_" always, and "rdma_" once rpcrdma is
 * loaded. A section with a question mark is one that some kernels lack.
 *
 * The verifier takes any argument of a module's tracepoint for one that can be
 * NULL, so the programs test some that never are.
 */
#include "conn.c"
#include "rdma.c"
#include "request.c"

char LICENSE[] SEC("license") = "GPL";
