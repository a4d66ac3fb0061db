// SPDX-License-Identifier: GPL-2.0
/*
 * The programs of the BPF source. They are one translation unit, because
 * linking BPF objects would need bpftool.
 */
#include "app_call.c"
#include "app_entry.c"
#include "app_request.c"
#include "conn.c"
#include "light.c"
#include "rdma.c"
#include "request.c"
#include "wait.c"

char LICENSE[] SEC("license") = "GPL";
