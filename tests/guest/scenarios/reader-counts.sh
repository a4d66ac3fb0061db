#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# On each kind of mount, let three live readers watch one workload: with the
# module's events, with the stock ones, and with both.  The kernel keeps its own
# accounts meanwhile.

. lib.sh

workload() {
	local i jobs=()

	for i in 1 2 3; do
		busybox dd if=/dev/zero of="/mnt/file$i" bs=100k count=4 conv=fsync status=none &
		jobs+=($!)
	done
	wait "${jobs[@]}"
	write_file 3000 10
	write_file 1M 1
	read_file 4k 20
	read_file 1M 1
	busybox mkdir /mnt/dir
	busybox mv /mnt/file1 /mnt/dir
	busybox ls -l /mnt/dir >/dev/null
	[ ! -e /mnt/missing ]
	busybox rm -r /mnt/dir /mnt/file2 /mnt/file3 /mnt/data
}

start_readers() {
	start_reader "$1-op" --format json --group op
	start_reader "$1-stock" --format json --group rpc,rdma,nfs
	start_reader "$1-both" --format json --group op,conn,rpc,rdma,nfs
	await_reader "$1"-{op,stock,both}
}

stop_readers() {
	local events

	for events in op stock both; do
		stop_reader "$1-$events"
	done
}

# watch NAME MOUNT_ARGUMENT...
watch() {
	local name=$1

	nfs-mount "${@:2}"
	await_idle
	start_readers "$name"
	: >"$TRACING/trace"
	start_counting

	workload
	await_idle

	print_counts >"$name.counts"
	busybox cat /tmp/mountstats >"$name.before"
	busybox cat /proc/self/mountstats >"$name.after"
	busybox cat "$TRACING/trace" >"$name.latency"
	busybox grep -l "^dst_port=20*49$" /sys/kernel/sunrpc/*/*/xprt-*/xprt_info >"$name.sysfs"
	stop_readers "$name"
	nfs-umount
}

echo 1 >"$TRACING/events/sunrpc/rpc_stats_latency/enable"
watch v3-tcp 3 tcp nconnect=4
watch v3-rdma 3 rdma
watch v4-rdma 4.2 rdma

start_readers dawdle
busybox insmod "$KMODS/rpc_exercise.ko" action=dawdle "address=$SERVER" port=2049
stop_readers dawdle
