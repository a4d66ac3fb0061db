#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# bpf-parallel.sh read: --source bpf under 16 parallel readers.
# bpf-parallel.sh connect: the same while 16 transports connect at once.  It needs --pair.

. lib.sh

readonly READERS=16 BLOCKS=32

# in_parallel COMMAND...
in_parallel() {
	local pids=() pid

	for _ in $(busybox seq $READERS); do
		"$@" &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do
		wait "$pid"
	done
}

# start_bpf NAME ARGUMENT...
start_bpf() {
	start_reader "$@" --format json --source bpf
	await_reader "$1"
}

# read_in_parallel PROTO
read_in_parallel() {
	nfs-mount 3 "$1"
	await_idle
	start_bpf "$1"
	start_counting
	in_parallel read_file 4k $BLOCKS
	await_idle
	print_counts >"$1.counts"
	stop_reader "$1"
	nfs-umount
}

# No answer comes until all the attempts have begun.
connect_in_parallel() {
	nfs-mount 3 rdma "nconnect=$READERS"
	in_parallel read_file 4k 1
	start_bpf reconnect events
	on-server nfs-server restart
	wait-for sh -c "[ \$(busybox grep -c xprt_op_close reconnect.out) -ge $READERS ]"
	netem loss 100%
	in_parallel read_file 4k 1 &
	wait-for sh -c "[ \$(busybox grep -c xprt_conn_start reconnect.out) -ge $READERS ]"
	netem off
	wait $!
	stop_reader reconnect
}

write_file 4k $BLOCKS
nfs-umount
if [ "$1" = read ]; then
	read_in_parallel rdma
	read_in_parallel tcp
else
	connect_in_parallel
fi
