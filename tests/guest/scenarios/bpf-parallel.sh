#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --source bpf under 16 parallel readers, and while 16 transports connect at once.

. lib.sh

readonly READERS=16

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

# start_bpf NAME ARGUMENT...: under emulation, loading takes longer than await_reader waits.
start_bpf() {
	start_reader "$@" --format json --source bpf
	until [ -s "$1.err" ]; do
		busybox sleep 0.2
	done
	await_reader "$1"
}

# read_in_parallel PROTO
read_in_parallel() {
	nfs-mount 3 "$1"
	await_idle
	start_bpf "$1"
	start_counting
	in_parallel read_file 4k 64
	await_idle
	print_counts >"$1.counts"
	stop_reader "$1"
	nfs-umount
}

# The delay keeps every attempt open until all have begun.
connect_in_parallel() {
	nfs-mount 3 rdma "nconnect=$READERS"
	in_parallel read_file 4k 1
	start_bpf reconnect events
	on-server nfs-server restart
	netem delay 200ms
	in_parallel read_file 4k 1
	netem off
	stop_reader reconnect
}

write_file 4k 64
nfs-umount
read_in_parallel rdma
read_in_parallel tcp
connect_in_parallel
