#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# --source perf beside --source ftrace, with rings that wrap and rings that
# overflow, and what it says when it cannot run.

. lib.sh

compare_sources() {
	local name

	start_reader ftrace --format json --source ftrace --group op,conn,rpc,rdma,nfs
	start_reader perf --format json --source perf --group op,conn,rpc,rdma,nfs
	await_reader ftrace perf
	start_counting
	write_file 3000 10
	write_file 1M 1
	read_file 4k 20
	[ ! -e /mnt/missing ]
	await_idle
	print_counts >counts
	for name in ftrace perf; do
		stop_reader $name
	done
}

# Each step is far smaller than the ring, and is read before the next begins.
wrap_around() {
	local i

	start_reader wrap events --format json --source perf --group op --buffer-size 4K
	await_reader wrap
	for i in {1..30}; do
		taskset 1 busybox stat -f /mnt >/dev/null
		until (($(busybox grep -c xprt_op_free wrap.out) >= i)); do
			sleep 0.02
		done
	done
	stop_reader wrap
}

# The second overflow is followed by no event, so the kernel writes no LOST record for it.
overflow() {
	start_reader lossy events --format json --source perf --group op --buffer-size 4K
	start_reader whole events --format json --source perf --group op
	await_reader lossy whole
	for _ in 1 2; do
		kill -STOP "${readers[lossy]}"
		read_file 4k 60
		kill -CONT "${readers[lossy]}"
		wait-for busybox grep -q '"loss"' lossy.out
	done
	await_idle
	stop_reader lossy
	stop_reader whole
}

print_while_idle_then_lose_a_cpu() {
	start_reader hotplug --format json --source perf
	await_reader hotplug
	ping_mount
	wait-for busybox grep -q FSSTAT hotplug.out
	echo 0 >/sys/devices/system/cpu/cpu1/online
	reap_reader hotplug
	capture one-cpu trace-reader --source perf --duration 100ms
	echo 1 >/sys/devices/system/cpu/cpu1/online
}

refusals() {
	local reader=(trace-reader --source perf --duration 1s)

	capture files prlimit --nofile=12 "${reader[@]}"
	capture privilege setpriv --bounding-set -perfmon,-sys_admin "${reader[@]}"
	capture mlock prlimit --memlock=0 setpriv --bounding-set -ipc_lock "${reader[@]}"
}

await_idle
compare_sources
wrap_around
overflow
print_while_idle_then_lose_a_cpu
refusals
