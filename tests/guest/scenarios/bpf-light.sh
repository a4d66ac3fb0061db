#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# stats --light beside the full events, under parallel I/O, errors and one slow request.

. lib.sh

workload() {
	local i jobs=()

	for i in 1 2 3 4; do
		read_file 4k 64 &
		jobs+=($!)
	done
	wait "${jobs[@]}"
	for i in 1 2 3; do
		[ ! -e "/mnt/missing$i" ]
	done
	export-fs freeze
	busybox mkdir /mnt/slow &
	wait-for sh -c 'busybox grep -qs "MKDIR.*xprt_pending" /sys/kernel/debug/sunrpc/rpc_clnt/*/tasks'
	sleep 0.5
	export-fs thaw
	wait $!
}

write_file 4k 64
await_idle
start_reader light stats --light --format json
start_reader paused stats --light --format json --interval 200ms
start_reader full stats --source bpf --format json
await_reader light paused full

# Its entries must then go through the rings.
kill -STOP "${readers[paused]}"
start_counting
workload
await_idle
print_counts >counts
kill -CONT "${readers[paused]}"
for name in light paused full; do
	stop_reader $name
done
